import type { SeenOccurrences } from '#domain/projects';
import type { Occurrence, TriggerType } from '#rules';
import type { FetchedOccurrence, Interests } from '#sources/port';

/** Maps each trigger type to the time since which some route has waited for it. */
export type Listening = ReadonlyMap<TriggerType, Date>;

const OCCURRENCE_TYPES: Occurrence['type'][] = ['comment', 'pr_review', 'check_failed'];

/** A tracker may show a comment, review or check this long after a later one. */
const OVERLAP_MS = 10 * 60_000;

export function interestsOf(listening: Listening): Interests {
  return new Set(OCCURRENCE_TYPES.filter((type) => listening.has(type)));
}

/** Whether some route waits for what can happen without changing anything that the item shows. */
export const awaitsHiddenChanges = (listening: Listening) =>
  interestsOf(listening).size > 0 || listening.has('pr_review_requested');

const idOf = ({ type, id }: Occurrence) => `${type} ${id}`;

/** Returns the occurrences that have no event yet, and the record that keeps them from getting a second one. */
export function newOccurrences(
  seen: FetchedOccurrence[],
  { since, ids }: SeenOccurrences,
  listening: Listening,
): { news: FetchedOccurrence[]; heard: SeenOccurrences } {
  const news = seen.filter((entry) => {
    const listenedFrom = listening.get(entry.type)?.getTime() ?? Infinity;
    return entry.at.getTime() >= Math.max(since, listenedFrom) && !(idOf(entry) in ids);
  });
  const all = [...Object.entries(ids), ...news.map((entry): [string, number] => [idOf(entry), entry.at.getTime()])];
  const from = all.reduce((latest, [, at]) => Math.max(latest, at - OVERLAP_MS), since);
  return { news, heard: { since: from, ids: Object.fromEntries(all.filter(([, at]) => at >= from)) } };
}
