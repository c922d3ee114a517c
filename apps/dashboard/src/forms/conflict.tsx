import { Button } from '@mantine/core';
import { useState } from 'react';
import { isStaleCopy, type Parallax } from '#sdk';
import { Notice } from '../ui/notice.js';
import { differences, rebased } from './paths.js';

export interface Versioned<Draft> {
  version: number;
  document: Draft;
}

export interface Edit<Draft> {
  /** What was saved when the edit began. */
  base: Versioned<Draft>;
  draft: Draft;
  /** The YAML view holds typed text that cannot be read, so `draft` lacks it. */
  hasUnreadableText?: boolean;
}

interface ConflictProps<Draft> {
  /** Names what was edited, such as "this route". */
  what: string;
  edit: { base: { document: Draft }; draft: Draft; hasUnreadableText?: boolean };
  theirs: Versioned<Draft>;
  onResolve: (edit?: Edit<Draft>) => void;
}

export function ConflictNotice<Draft>({ what, edit, theirs, onResolve }: ConflictProps<Draft>) {
  const { base, draft, hasUnreadableText } = edit;
  const changedIn = (document: Draft) => differences(base.document, document).map((path) => path.join('.'));
  const changed = changedIn(theirs.document);
  const contested = changedIn(draft).filter((path) => changed.includes(path));
  const actions = (
    <>
      <Button size="xs" variant="default" onClick={() => onResolve(undefined)}>
        Discard mine
      </Button>
      <Button
        size="xs"
        variant="default"
        disabled={hasUnreadableText}
        onClick={() => onResolve({ base: theirs, draft: rebased(base.document, draft, theirs.document) })}
      >
        Apply mine on top
      </Button>
    </>
  );
  return (
    <Notice tone="bad" title={`Someone else has edited ${what}`} actions={actions}>
      They changed {changed.join(', ') || 'nothing that this form shows'}.{' '}
      {contested.length > 0 && `Applying yours replaces their ${contested.join(', ')}. `}
      {hasUnreadableText && 'To apply yours, first correct the YAML. '}
      Your edits cannot be saved until you choose.
    </Notice>
  );
}

/** Scrolls the notice into view, since a long dialog is at its Save button when the conflict appears. */
const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: 'center' });

export interface StoredCopy<Draft> {
  /** Names what is edited, such as "this project". */
  what: string;
  /** The version that the form opens with. */
  version: number | undefined;
  /** Reads what is stored now. */
  reread: (api: Parallax, draft: Draft) => Promise<Versioned<Draft>>;
}

/**
 * Handles edit conflicts for a dialog, whose saves name the version that it opened with. When the server refuses that
 * version, the typed text stays, and `notice` says what the other edit changed and offers a choice.
 */
export function useEditConflict<Draft>(
  stored: StoredCopy<Draft> | undefined,
  draft: Draft,
  setDraft: (draft: Draft) => void,
) {
  const [base, setBase] = useState({ version: stored?.version, document: draft });
  const [theirs, setTheirs] = useState<Versioned<Draft>>();

  async function watch<Result>(api: Parallax, saving: Promise<Result>): Promise<Result> {
    try {
      return await saving;
    } catch (error) {
      // A thing that was deleted cannot be read again. The form then shows the refusal, which says so.
      if (stored && isStaleCopy(error)) setTheirs(await stored.reread(api, draft).catch(() => undefined));
      throw error;
    }
  }

  const notice = (onResolved: () => void) =>
    stored &&
    theirs && (
      <div ref={reveal}>
        <ConflictNotice
          what={stored.what}
          edit={{ base, draft }}
          theirs={theirs}
          onResolve={(resolved) => {
            setBase(theirs);
            setDraft(resolved?.draft ?? theirs.document);
            setTheirs(undefined);
            onResolved();
          }}
        />
      </div>
    );
  return { base, hasConflict: !!theirs, watch, notice };
}
