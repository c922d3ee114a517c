import type { ItemChange, ItemWrite, Provenance, StoredItem } from '#domain/projects';
import type { RouteWork } from '#pipeline/routing';
import {
  applyEdits,
  changesBetween,
  editsBetween,
  factKey,
  MARKERS,
  markersOn,
  NO_MEMBERS,
  replacedValues,
  withoutNames,
  type Authorship,
  type Item,
  type Membership,
  type Occurrence,
} from '#rules';
import type { Closing } from '../closing/closed-items.js';
import { UNKNOWN_ACTOR, type ChangeAuthor } from './attribution.js';
import { membersOf } from './history.js';
import type { AttributedEdit, Attribution } from './history-attribution.js';

/** One event to raise, with the item as it stood then. */
export interface PlannedEvent {
  moment: Pick<StoredItem, 'snapshot' | 'revision'>;
  change: ItemChange;
  provenance: Omit<Provenance, 'cause'>;
}

/** What to store for one fetched item: its new row, and the events that led to it, in order. */
export interface ItemPlan {
  write: ItemWrite;
  events: PlannedEvent[];
  /** Set when the item was closed, and not by the run that works on it. */
  closing?: Closing | undefined;
}

function provenanceOf(authors: ChangeAuthor[]): PlannedEvent['provenance'] {
  const actor = [...new Set(authors.flatMap(({ actor }) => actor ?? []))].join(', ') || UNKNOWN_ACTOR;
  // Anything that a person did begins a new chain.
  const causes = authors.flatMap(({ cause }) => cause ?? []);
  const cause = causes.length === authors.length ? causes.sort((a, b) => a.depth - b.depth).at(-1) : undefined;
  return { actor, ...(cause && { causeRunId: cause.id, depth: cause.depth }) };
}

/** Names those who added the labels, assignees and reviewers that the item has beyond `had`, if the history shows any. */
function addersOf(item: Item, had: Membership, { author, facts }: Authorship): string | undefined {
  const earlier = new Set(membersOf({ ...item, ...had }).map(factKey));
  const added = membersOf(item)
    .map(factKey)
    .filter((key) => !earlier.has(key));
  return [...new Set(added.flatMap((key) => (facts[key] ?? author).by ?? []))].join(', ') || undefined;
}

const ownOf = ({ own }: ChangeAuthor, before: Item) =>
  own && { own: { runId: own.id, routeId: own.routeId, orRoutes: own.orRoutes, before } };

export function survivingMarker(stored: StoredItem | undefined, item: Item) {
  return stored?.marker && markersOn(item.labels).includes(stored.marker.label) ? stored.marker : null;
}

/** The record of our done or failed marker, if the item shows that someone took it off. */
export function removedResultMarker(stored: StoredItem, item: Item) {
  const { marker } = stored;
  return marker && marker.label !== MARKERS.inProgress && !survivingMarker(stored, item) ? marker : undefined;
}

/** For an old item that is first seen now, as when it is reopened. Only what it gained since watching began counts as added. */
export function eventsOfOldItem(
  moment: PlannedEvent['moment'],
  had: Membership,
  authorship: Authorship | null,
  batch: string,
): PlannedEvent[] {
  const changes = changesBetween(had, moment.snapshot);
  const gained = Object.values<string[]>({ ...changes }).flat().length > 0;
  const actor = (authorship && addersOf(moment.snapshot, had, authorship)) ?? UNKNOWN_ACTOR;
  return [{ moment, change: { changes: gained ? changes : null }, provenance: { actor, batch } }];
}

/** An item of the backlog, which has a `batch`, has no changes. For a new item, all that it carries counts as added. */
export function eventsOfNewItem(
  moment: PlannedEvent['moment'],
  author: ChangeAuthor | undefined,
  batch: string | null,
  authorship?: Authorship,
): PlannedEvent[] {
  if (batch || !author) return [{ moment, change: { changes: null }, provenance: { actor: UNKNOWN_ACTOR, batch } }];
  const provenance = provenanceOf([author]);
  // The event is shown as its changes, so it names whoever made those. That need not be who opened the item.
  const actor = (authorship && addersOf(moment.snapshot, NO_MEMBERS, authorship)) ?? provenance.actor;
  const merged: PlannedEvent[] = moment.snapshot.isMerged
    ? [{ moment, change: { type: 'pr_merged', changes: null }, provenance }]
    : [];
  return [
    { moment, change: { changes: changesBetween(NO_MEMBERS, moment.snapshot) }, provenance: { ...provenance, actor } },
    ...merged,
  ];
}

/** Within a round, each run's own edits come first. Everyone else's follow as one change, which makes a revision. */
export function eventsOfChange(stored: StoredItem, item: Item, rounds: Attribution['rounds']): PlannedEvent[] {
  const events: PlannedEvent[] = [];
  let { revision } = stored;
  let snapshot = applyEdits(item, stored.snapshot, editsBetween(item, stored.snapshot));

  for (const edits of rounds.flatMap(groupByRun)) {
    const [first] = edits as [AttributedEdit];
    const before = snapshot;
    snapshot = applyEdits(
      before,
      item,
      edits.map(({ edit }) => edit),
    );
    if (!first.own) revision++;
    const moment = { snapshot, revision };
    const byStranger = edits.every(({ actor, trusted }) => actor && !trusted) ? (first.actor ?? undefined) : undefined;
    const change = {
      changes: changesBetween(before, snapshot),
      replaced: replacedValues(before, snapshot),
      byStranger,
      ...ownOf(first, before),
    };
    events.push({ moment, change, provenance: provenanceOf(edits) });

    const closing = snapshot.isMerged && !stored.snapshot.isMerged && edits.find(({ edit }) => edit.field === 'state');
    if (closing)
      events.push({
        moment,
        change: { type: 'pr_merged', changes: null, ...ownOf(closing, before) },
        provenance: provenanceOf([closing]),
      });
  }

  // Removing someone else's marker makes no revision, but the routes that it blocked must be judged again.
  const foreignGone = withoutNames(markersOn(stored.snapshot.labels), [...item.labels, stored.marker?.label ?? '']);
  if (foreignGone.length && revision === stored.revision) {
    events.push({
      moment: { snapshot: item, revision },
      change: { changes: changesBetween(item, item) },
      provenance: { actor: UNKNOWN_ACTOR },
    });
  }
  return events;
}

function groupByRun(edits: AttributedEdit[]): AttributedEdit[][] {
  const runIds = [...new Set(edits.flatMap(({ own }) => own?.id ?? [])), undefined];
  return runIds.map((runId) => edits.filter(({ own }) => own?.id === runId)).filter((group) => group.length);
}

/** Repeats the event of the run whose marker was taken off. Only that run's route judges it. */
export function rearmEvent(
  moment: PlannedEvent['moment'],
  routeId: string,
  { type, changes, occurrences, revision }: RouteWork,
  actor: string | null | undefined,
): PlannedEvent {
  const change = { type, changes, rearm: routeId, only: [routeId], ...(occurrences && { occurrences, revision }) };
  return { moment, change, provenance: { actor: actor ?? UNKNOWN_ACTOR } };
}

export function occurrenceEvent(
  moment: PlannedEvent['moment'],
  { type, id, author, body, url, label, isBot }: Occurrence,
  changeAuthor: ChangeAuthor,
): PlannedEvent {
  const { snapshot } = moment;
  // However many checks fail on one commit, they are one change.
  const revision = `${type} ${type === 'check_failed' ? snapshot.headSha : id}`;
  const occurrences = [{ type, id, author, body, url, label, isBot, trusted: changeAuthor.trusted }];
  return {
    moment,
    change: { type, changes: null, revision, occurrences, ...ownOf(changeAuthor, snapshot) },
    provenance: provenanceOf([changeAuthor]),
  };
}
