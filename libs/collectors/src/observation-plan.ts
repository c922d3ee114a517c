import type { ItemChange, ItemWrite, Provenance, StoredItem } from '#projects';
import { applyEdits, changesBetween, MARKERS, markersOn, NO_MEMBERS, withoutNames, type Item } from '#rules';
import type { RunTrigger } from '#runs';
import type { Sighting } from '#trackers';
import { UNKNOWN_ACTOR, type Contribution } from './attribution.js';

type Moment = Pick<StoredItem, 'snapshot' | 'revision' | 'marker'>;

/** What one sighting does: the row that it leaves, and the changes that led there, in order. */
export interface Plan {
  write: ItemWrite;
  steps: { moment: Moment; change: ItemChange; provenance: Omit<Provenance, 'cause'> }[];
}

const writeOf = ({ key, updatedAt }: Sighting, moment: Moment): ItemWrite => ({
  ...{ key, watched: true, trackerUpdatedAt: updatedAt },
  ...moment,
});

/** `earlier` is the row of an item that we had stopped watching. Backlog, in `backlogBatch`, has no transitions. */
export function planFirstSighting(
  sighting: Sighting,
  earlier: StoredItem | undefined,
  backlogBatch: string | null,
): Plan {
  const { item } = sighting;
  const moment = { snapshot: item, revision: earlier?.revision ?? 1, marker: survivingRecord(earlier, item) };
  const change = { changes: backlogBatch ? null : changesBetween(NO_MEMBERS, item) };
  const provenance = { actor: (!backlogBatch && item.author) || UNKNOWN_ACTOR, batch: backlogBatch };
  return { write: writeOf(sighting, moment), steps: [{ moment, change, provenance }] };
}

function survivingRecord(stored: StoredItem | undefined, item: Item) {
  return stored?.marker && markersOn(item.labels).includes(stored.marker.label) ? stored.marker : null;
}

/** The record of our done or failed marker, if the sighting shows that someone took it off. */
export function removedVerdict(stored: StoredItem, item: Item) {
  const { marker } = stored;
  return marker && marker.label !== MARKERS.inProgress && !survivingRecord(stored, item) ? marker : undefined;
}

/** `rearmed` is the trigger of the run whose marker was taken off. */
export function planChange(
  stored: StoredItem,
  sighting: Sighting,
  contributions: Contribution[],
  rearmed?: RunTrigger,
): Plan {
  const { item } = sighting;
  const steps: Plan['steps'] = [];
  let moment: Moment = { snapshot: stored.snapshot, revision: stored.revision, marker: stored.marker };
  const finalMarker = survivingRecord(stored, item);

  for (const { edits, actor, own, suspect } of contributions) {
    const before = moment.snapshot;
    moment = own
      ? { ...moment, snapshot: applyEdits(before, item, edits) }
      : { snapshot: item, revision: moment.revision + 1, marker: finalMarker };
    const cause = own ?? suspect;
    steps.push({
      moment,
      change: {
        changes: changesBetween(before, moment.snapshot),
        ...(own && { own: { runId: own.id, routeId: own.routeId, before } }),
      },
      provenance: { actor, ...(cause && { causeRunId: cause.id, depth: cause.depth }) },
    });
  }

  const foreignGone = withoutNames(markersOn(moment.snapshot.labels), [...item.labels, stored.marker?.label ?? '']);
  moment = { snapshot: item, revision: moment.revision, marker: finalMarker };
  // Routes that someone else's marker was blocking get another look, though it makes no revision.
  if (foreignGone.length) {
    steps.push({ moment, change: { changes: changesBetween(item, item) }, provenance: { actor: UNKNOWN_ACTOR } });
  }
  const verdict = removedVerdict(stored, item);
  if (verdict && rearmed) {
    const change = {
      type: rearmed.type,
      changes: rearmed.changes ?? null,
      rearm: verdict.routeId,
      only: [verdict.routeId],
    };
    steps.push({ moment, change, provenance: { actor: UNKNOWN_ACTOR } });
  }
  return { write: writeOf(sighting, moment), steps };
}

/** The sighting with these labels left as we have them stored. */
export function overlookLabels(sighting: Sighting, stored: StoredItem, labels: readonly string[]): Sighting {
  const kept = withoutNames(stored.snapshot.labels, withoutNames(stored.snapshot.labels, labels));
  return { ...sighting, item: { ...sighting.item, labels: [...withoutNames(sighting.item.labels, labels), ...kept] } };
}

/** Lists are compared as sets: a tracker's order of labels is its own affair. */
export function isSameItem(a: Item, b: Item): boolean {
  return (Object.keys(b) as (keyof Item)[]).every((field) => {
    const [left, right] = [a[field], b[field]];
    if (!Array.isArray(left) || !Array.isArray(right)) return left === right;
    return left.length === right.length && left.every((name) => right.includes(name));
  });
}
