import { useMemo, useSyncExternalStore } from 'react';
import { useSession } from '../api/session.js';

const PREFIX = 'parallax.draft ';

const inMemory = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export interface KeptDraft<Draft> {
  read: () => Draft | undefined;
  /** Undefined discards the draft. */
  write: (draft: Draft | undefined) => void;
}

function keptDraft<Draft>(key: string, survivesReload: boolean): KeptDraft<Draft> {
  const read = () => {
    const stored = inMemory.has(key) ? null : sessionStorage.getItem(key);
    if (stored) inMemory.set(key, JSON.parse(stored));
    return inMemory.get(key) as Draft | undefined;
  };
  const write = (draft: Draft | undefined) => {
    inMemory.set(key, draft);
    sessionStorage.removeItem(key);
    try {
      if (survivesReload && draft !== undefined) sessionStorage.setItem(key, JSON.stringify(draft));
    } catch {
      // The browser's storage is full, so this draft lasts only until a reload.
    }
    listeners.forEach((listener) => listener());
  };
  return { read, write };
}

/**
 * The place where this tab keeps one unsent draft for whoever is signed in. A draft that `survivesReload` is written
 * to the browser's storage, so it must hold no secret.
 */
export function useKeptDraft<Draft>(name: string, survivesReload: boolean): KeptDraft<Draft> {
  const key = `${PREFIX}${useSession().me.key.id} ${name}`;
  return useMemo(() => keptDraft(key, survivesReload), [key, survivesReload]);
}

/** The present value of a kept draft. The component is drawn again when it changes. */
export const useDraftValue = <Draft>({ read }: KeptDraft<Draft>) => useSyncExternalStore(subscribe, read);

/** The state of a text box whose text outlasts leaving the page and reloading it. `name` says what the text is for. */
export function useDraftText(name: string) {
  const kept = useKeptDraft<string>(name, true);
  const { read, write } = kept;
  const text = useDraftValue(kept) ?? '';
  const setText = (next: string | ((now: string) => string)) =>
    write((typeof next === 'string' ? next : next(read() ?? '')) || undefined);
  /** Takes out what was sent, and keeps what was typed while it was on its way. */
  const removeSent = (sent: string) =>
    setText((now) => (now.startsWith(sent) ? now.slice(sent.length).trimStart() : now));
  return { draftName: name, text, setText, removeSent };
}

export function forgetDrafts(): void {
  inMemory.clear();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
