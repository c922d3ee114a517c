import type { StoredItem } from '#domain/projects';
import { editsBetween, factKey, normalizeName, includesName, NO_MEMBERS, type Edit, type Item } from '#rules';
import type { FetchedItem, HistoryEntry } from '#sources/port';

type ListEdit = Extract<Edit, { name: string }>;

const isAbout = ({ edit }: HistoryEntry, subject: Edit) =>
  edit.field === subject.field &&
  (!('name' in subject) || ('name' in edit && normalizeName(edit.name) === normalizeName(subject.name)));

/** The entry that made this edit, provided that no later entry is about the same field and name. */
export function entryFor(history: readonly HistoryEntry[], edit: Edit): HistoryEntry | undefined {
  const last = history.findLast((entry) => isAbout(entry, edit));
  return last && factKey(last.edit) === factKey(edit) ? last : undefined;
}

/** As `entryFor`, but the history may have run ahead of the item: an edit new since `since` counts even if undone by now. */
export function freshEntryFor(
  history: readonly HistoryEntry[],
  edit: Edit,
  since: Date | null,
): HistoryEntry | undefined {
  const isFresh = (entry: HistoryEntry) => factKey(entry.edit) === factKey(edit) && (!since || entry.at >= since);
  return entryFor(history, edit) ?? history.findLast(isFresh);
}

/** Each label, assignee and reviewer that the item has, as the edit that added it. */
export function membersOf(item: Item): ListEdit[] {
  return editsBetween({ ...item, ...NO_MEMBERS }, item).filter((edit) => 'name' in edit);
}

const secondOf = (time: Date) => Math.floor(time.getTime() / 1000);

/**
 * Whether a history that was fetched together with the item can stand in for one fetched after it. It must reach the item's
 * last update, and have a new entry for each edit. Only a label, assignee or reviewer has an entry that says what it became.
 */
export function keepsUpWith(
  history: readonly HistoryEntry[],
  { item, createdAt, updatedAt }: FetchedItem,
  stored: StoredItem | undefined,
): boolean {
  // A new item has no earlier version, against which an edit of its text would show.
  if (!stored && updatedAt > createdAt) return false;
  const since = stored?.trackerUpdatedAt ?? createdAt;
  const isNew = (entry: HistoryEntry | undefined, time: Date) => !!entry && secondOf(entry.at) >= secondOf(time);
  const edits = stored ? editsBetween(stored.snapshot, item) : membersOf(item);
  return (
    (updatedAt <= since || isNew(history.at(-1), updatedAt)) &&
    edits.every((edit) => 'name' in edit && isNew(entryFor(history, edit), since))
  );
}

export interface Redo {
  undone: ListEdit;
  /** Absent when the tracker records none, as when a review clears its request. */
  undoneBy: HistoryEntry | undefined;
}

/** Finds what both reads show, but was removed and added again between them. The usual case is a review followed by a new request. */
export function redoneSince(stored: StoredItem, item: Item, history: readonly HistoryEntry[]): Redo[] {
  return membersOf(item).flatMap((edit) => {
    const entry = entryFor(history, edit);
    if (!entry || !includesName(stored.snapshot[edit.field], edit.name)) return [];
    const fact = stored.authorship?.facts[factKey(edit)];
    const isNew = fact?.entryId
      ? fact.entryId !== entry.id
      : !fact?.ours && entry.at > (stored.trackerUpdatedAt ?? entry.at);
    const undone = { ...edit, added: false };
    return isNew ? [{ undone, undoneBy: entryFor(history.slice(0, history.indexOf(entry)), undone) }] : [];
  });
}
