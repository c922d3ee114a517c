import { useState } from 'react';
import type { Parallax } from '#sdk';
import { capitalised } from '#wording';
import { hasStatus } from '../api/query-client.js';
import { useAction } from '../api/use-action.js';
import { Notice } from '../ui/notice.js';
import { ConflictNotice, type Edit, type Versioned } from './conflict.js';
import { throwIfProblems } from './form.js';
import { differences, rebased } from './paths.js';

interface VersionedEditOptions<Saved, Draft> {
  /** The noun for the document, such as "route". */
  what: string;
  /** The API's last answer. */
  latest: Saved;
  isDeleted: boolean;
  read: (saved: Saved) => Versioned<Draft>;
  replace: (api: Parallax, draft: Draft, version: number) => Promise<Saved>;
  restore: (api: Parallax, draft: Draft) => Promise<Saved>;
}

/** A deleted thing comes back under its own id. Another id is refused, since it would silently be put back. */
export function underId<Draft extends { id?: string | undefined }>(id: string, draft: Draft) {
  throwIfProblems((draft.id ?? id) === id ? [] : [{ path: 'id', message: `must stay "${id}" to restore it` }]);
  return { ...draft, id };
}

/** Follows what is saved until the first edit. From then on, a save names the version that the edit began from. */
export function useVersionedEdit<Saved, Draft>(options: VersionedEditOptions<Saved, Draft>) {
  const { what, latest, isDeleted, read, replace, restore } = options;
  const [seen, setSeen] = useState({ latest, saved: read(latest) });
  if (seen.latest !== latest) setSeen({ latest, saved: read(latest) });
  const { saved } = seen;
  const [begun, setEdit] = useState<Edit<Draft>>();
  const isEdited = !!begun && (!!begun.hasUnreadableText || differences(begun.base.document, begun.draft).length > 0);
  // Right after our own save, `latest` is still the version before it.
  const current =
    begun && (isEdited || begun.base.version >= saved.version) ? begun : { base: saved, draft: saved.document };

  const save = useAction(
    (api, draft: Draft) => (isDeleted ? restore(api, draft) : replace(api, draft, current.base.version)),
    {
      done: `${capitalised(what)} saved`,
      showsError: true,
      // What was typed while it was being saved is kept.
      onSuccess: (answer, sent) => {
        const base = read(answer);
        setEdit((now) => ({ base, draft: rebased(sent, now?.draft ?? sent, base.document) }));
      },
    },
  );
  const hasConflict = isEdited && saved.version > current.base.version;
  const editor = {
    verb: isDeleted ? 'Restore' : 'Save',
    draft: current.draft,
    isEdited: isEdited || isDeleted,
    onChange: (change: (draft: Draft) => Draft) =>
      setEdit((now) => ({
        base: current.base,
        draft: change(now && now.base === current.base ? now.draft : current.draft),
      })),
    onUnreadableText: () => setEdit({ ...current, hasUnreadableText: true }),
    save: hasStatus(save.error, 409) && hasConflict ? { ...save, error: null } : save,
  };
  const notices = (
    <>
      {isDeleted && (
        <Notice tone="bad" title={`Someone has deleted this ${what}`}>
          Restoring it saves what you see here.
        </Notice>
      )}
      {hasConflict && (
        <ConflictNotice
          what={`this ${what}`}
          edit={current}
          theirs={saved}
          onResolve={(resolved) => (setEdit(resolved), save.reset())}
        />
      )}
    </>
  );
  return { editor, notices };
}
