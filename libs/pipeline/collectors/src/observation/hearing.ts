import type { Heard } from '#domain/projects';
import type { Occurrence, TriggerType } from '#rules';
import type { Interests, FetchedOccurrence } from '#sources/port';

/** By trigger, since when some route has waited for it. */
export type Listening = ReadonlyMap<TriggerType, Date>;

const OCCURRENCE_TYPES: Occurrence['type'][] = ['comment', 'pr_review', 'check_failed'];

/** One may surface a little after a later one. */
const OVERLAP_MS = 10 * 60_000;

export function interestsOf(listening: Listening): Interests {
  return new Set(OCCURRENCE_TYPES.filter((type) => listening.has(type)));
}

/** Whether some route waits for what can happen without changing anything that the item shows. */
export const mindsHiddenChanges = (listening: Listening) =>
  interestsOf(listening).size > 0 || listening.has('pr_review_requested');

const idOf = ({ type, id }: Occurrence) => `${type} ${id}`;

/** Those that are news, and the record that keeps them from being news again. */
export function sift(
  seen: FetchedOccurrence[],
  { since, ids }: Heard,
  listening: Listening,
): { news: FetchedOccurrence[]; heard: Heard } {
  const news = seen.filter((entry) => {
    const listenedFrom = listening.get(entry.type)?.getTime() ?? Infinity;
    return entry.at.getTime() >= Math.max(since, listenedFrom) && !(idOf(entry) in ids);
  });
  const all = [...Object.entries(ids), ...news.map((entry): [string, number] => [idOf(entry), entry.at.getTime()])];
  const from = all.reduce((latest, [, at]) => Math.max(latest, at - OVERLAP_MS), since);
  return { news, heard: { since: from, ids: Object.fromEntries(all.filter(([, at]) => at >= from)) } };
}
