import { useState } from 'react';
import { useLocation } from 'react-router';
import type { Parallax } from '#sdk';
import { capitalised } from '#wording';
import { useReadOnly } from '../api/session.js';
import { useAction } from '../api/use-action.js';
import { useNavigateIfStillHere } from '../ui/redirect.js';
import { NOTHING_TO_LOSE } from './leave-warning.js';

/**
 * Holds the draft of a new route or workflow. `editor` is undefined until there is a draft, which comes from `start` or
 * from "Duplicate". `create` saves it and returns the address of its page.
 */
export function useNewDocument<Draft>(what: string, create: (api: Parallax, draft: Draft) => Promise<string>) {
  const navigate = useNavigateIfStillHere();
  const readOnly = useReadOnly();
  const [draft, start] = useState((useLocation().state as { copy?: Draft } | null)?.copy);
  const save = useAction(create, {
    done: `${capitalised(what)} created`,
    showsError: true,
    onSuccess: (path) => navigate(path, { replace: true, state: NOTHING_TO_LOSE }),
  });
  const onChange = (change: (draft: Draft) => Draft) => start((now) => now && change(now));
  const labels = { title: `New ${what}`, verb: `Create ${what}` };
  return { start, editor: draft && { ...labels, isEdited: true, draft, readOnly, save, onChange } };
}
