import { Button } from '@mantine/core';
import type { Parallax } from '#sdk';
import { pathInWords } from '#wording';
import { ACTS } from '../ui/click-guard.js';
import { Notice } from '../ui/notice.js';
import { useForm } from './form.js';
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
  /** Says what the form calls the field at a path. */
  nameOf?: (path: string) => string;
}

export function ConflictNotice<Draft>({ what, edit, theirs, onResolve, nameOf = pathInWords }: ConflictProps<Draft>) {
  const { base, draft, hasUnreadableText } = edit;
  const changedIn = (document: Draft) => differences(base.document, document).map((path) => path.join('.'));
  const changed = changedIn(theirs.document);
  const contested = changedIn(draft).filter((path) => changed.includes(path));
  const actions = (
    <>
      <Button {...ACTS} size="xs" variant="default" onClick={() => onResolve(undefined)}>
        Discard mine
      </Button>
      <Button
        {...ACTS}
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
      They changed {changed.map(nameOf).join(', ') || 'nothing that this form shows'}.{' '}
      {contested.length > 0 && `Applying yours replaces their ${contested.map(nameOf).join(', ')}. `}
      {hasUnreadableText && 'To apply yours, first correct the YAML. '}
      Your edits cannot be saved until you choose.
    </Notice>
  );
}

/** A long dialog is at its Save button when the conflict appears, so the notice takes the focus and scrolls into view. */
const reveal = (element: HTMLElement | null) => void element?.querySelector<HTMLElement>('[role=alert]')?.focus();

/** A `ConflictNotice` inside a form, which names each field by its label. */
export function ConflictInForm<Draft>(props: ConflictProps<Draft>) {
  const { fields } = useForm();
  const nameOf = (path: string) => {
    const label = fields.find(({ name }) => name === path)?.label;
    return label ? `“${label}”` : pathInWords(path);
  };
  return (
    <div ref={reveal}>
      <ConflictNotice {...props} nameOf={nameOf} />
    </div>
  );
}

export interface StoredCopy<Draft> {
  /** Names what is edited, such as "this project". */
  what: string;
  /** The version that the form opens with. */
  version: number | undefined;
  /** Reads what is stored now. */
  reread: (api: Parallax, draft: Draft) => Promise<Versioned<Draft>>;
}
