import { changesBetween, NO_MEMBERS, triggersOf, type RouteSet } from '#rules';
import { isSameItem } from '../observation/comparison.js';
import { removedResultMarker } from '../observation/observation-plan.js';
import type { Sighting } from '../observation/observer.js';
import { awaitsHiddenChanges, type Listening } from '../observation/occurrences.js';

/** A poll's items are read in this order. */
export const URGENCIES = [
  /** Some route matches the change, or a result's marker was taken off. */
  'wanted',
  /** The item was closed, which may stop a run, or it may have a comment or review that some route waits for. */
  'possible',
  'unwanted',
  'unchanged',
] as const;
export type Urgency = (typeof URGENCIES)[number];

/** Judges by what the list shows. It decides only the order, so a wrong guess loses nothing. */
export function urgencyOf(sighting: Sighting, routes: RouteSet, listening: Listening): Urgency {
  if (sighting.isIgnored || sighting.isInDoubt) return 'unchanged';
  const { item, updatedAt } = sighting.fetched;
  const stored = sighting.row?.watched ? sighting.row : undefined;
  if (stored && isSameItem(stored.snapshot, item)) {
    if (updatedAt <= (stored.trackerUpdatedAt ?? 0)) return 'unchanged';
    return awaitsHiddenChanges(listening) ? 'possible' : 'unwanted';
  }

  const changes = changesBetween(stored?.snapshot ?? NO_MEMBERS, item);
  const isMatched = triggersOf(item).some((type) => {
    const matchInput = { type, item, changes };
    return routes.couldMatch(matchInput).some((matcher) => matcher.matches(matchInput));
  });
  if (isMatched || (stored && removedResultMarker(stored, item))) return 'wanted';
  return item.isClosed && stored && !stored.snapshot.isClosed ? 'possible' : 'unwanted';
}
