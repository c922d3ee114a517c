import type { ItemChange, ItemWrite, Provenance, StoredItem } from '#domain/projects';
import type { RouteWork } from '#pipeline/routing';
import {
  applyEdits,
  changesBetween,
  editsBetween,
  MARKERS,
  markersOn,
  NO_MEMBERS,
  withoutNames,
  type Item,
  type Membership,
  type Occurrence,
} from '#rules';
import type { Closing } from '../closing/closed-items.js';
import { UNKNOWN_ACTOR, type Doer } from './attribution.js';
import type { Account, Deed } from './inquiry.js';

/** One event to raise, with the item as it stood then. */
export interface Step {
  moment: Pick<StoredItem, 'snapshot' | 'revision'>;
  change: ItemChange;
  provenance: Omit<Provenance, 'cause'>;
}

/** What one fetched item does: the row that it leaves, and the events that led there, in order. */
export interface Plan {
  write: ItemWrite;
  steps: Step[];
  /** Set when the item was closed, and not by the run that works on it. */
  closing?: Closing | undefined;
}

function provenanceOf(doers: Doer[]): Step['provenance'] {
  const actor = [...new Set(doers.flatMap(({ actor }) => actor ?? []))].join(', ') || UNKNOWN_ACTOR;
  // Anything that a person did begins a new chain.
  const causes = doers.flatMap(({ cause }) => cause ?? []);
  const cause = causes.length === doers.length ? causes.sort((a, b) => a.depth - b.depth).at(-1) : undefined;
  return { actor, ...(cause && { causeRunId: cause.id, depth: cause.depth }) };
}

const ownOf = ({ own }: Doer, before: Item) =>
  own && { own: { runId: own.id, routeId: own.routeId, orRoutes: own.orRoutes, before } };

export function survivingRecord(stored: StoredItem | undefined, item: Item) {
  return stored?.marker && markersOn(item.labels).includes(stored.marker.label) ? stored.marker : null;
}

/** The record of our done or failed marker, if the item shows that someone took it off. */
export function removedVerdict(stored: StoredItem, item: Item) {
  const { marker } = stored;
  return marker && marker.label !== MARKERS.inProgress && !survivingRecord(stored, item) ? marker : undefined;
}

/** An old item that we see only now, as when it is reopened. What it has gained since watching began was really added. */
export function lateSteps(moment: Step['moment'], had: Membership, batch: string): Step[] {
  const changes = changesBetween(had, moment.snapshot);
  const gained = Object.values<string[]>({ ...changes }).flat().length > 0;
  return [{ moment, change: { changes: gained ? changes : null }, provenance: { actor: UNKNOWN_ACTOR, batch } }];
}

/** Backlog, which has a `batch`, has no transitions. A new item counts all that it carries as added. */
export function firstSteps(moment: Step['moment'], author: Doer | undefined, batch: string | null): Step[] {
  if (batch || !author) return [{ moment, change: { changes: null }, provenance: { actor: UNKNOWN_ACTOR, batch } }];
  const provenance = provenanceOf([author]);
  const merged: Step[] = moment.snapshot.isMerged
    ? [{ moment, change: { type: 'pr_merged', changes: null }, provenance }]
    : [];
  return [{ moment, change: { changes: changesBetween(NO_MEMBERS, moment.snapshot) }, provenance }, ...merged];
}

/** Within a round, each agent's own deeds come first, then everyone else's as one change, which makes a revision. */
export function changeSteps(stored: StoredItem, item: Item, rounds: Account['rounds']): Step[] {
  const steps: Step[] = [];
  let { revision } = stored;
  let snapshot = applyEdits(item, stored.snapshot, editsBetween(item, stored.snapshot));

  for (const deeds of rounds.flatMap(byParty)) {
    const [first] = deeds as [Deed];
    const before = snapshot;
    snapshot = applyEdits(
      before,
      item,
      deeds.map(({ edit }) => edit),
    );
    if (!first.own) revision++;
    const moment = { snapshot, revision };
    const byStranger = deeds.every(({ actor, trusted }) => actor && !trusted) ? (first.actor ?? undefined) : undefined;
    const change = { changes: changesBetween(before, snapshot), byStranger, ...ownOf(first, before) };
    steps.push({ moment, change, provenance: provenanceOf(deeds) });

    const closing = snapshot.isMerged && !stored.snapshot.isMerged && deeds.find(({ edit }) => edit.field === 'state');
    if (closing)
      steps.push({
        moment,
        change: { type: 'pr_merged', changes: null, ...ownOf(closing, before) },
        provenance: provenanceOf([closing]),
      });
  }

  // Routes that someone else's marker was blocking get another look, though it makes no revision.
  const foreignGone = withoutNames(markersOn(stored.snapshot.labels), [...item.labels, stored.marker?.label ?? '']);
  if (foreignGone.length && revision === stored.revision) {
    steps.push({
      moment: { snapshot: item, revision },
      change: { changes: changesBetween(item, item) },
      provenance: { actor: UNKNOWN_ACTOR },
    });
  }
  return steps;
}

function byParty(deeds: Deed[]): Deed[][] {
  const runIds = [...new Set(deeds.flatMap(({ own }) => own?.id ?? [])), undefined];
  return runIds.map((runId) => deeds.filter(({ own }) => own?.id === runId)).filter((group) => group.length);
}

/** The event of the run whose marker was taken off, to be judged again by its route alone. */
export function rearmStep(
  moment: Step['moment'],
  routeId: string,
  { type, changes, occurrences, revision }: RouteWork,
  actor: string | null | undefined,
): Step {
  const change = { type, changes, rearm: routeId, only: [routeId], ...(occurrences && { occurrences, revision }) };
  return { moment, change, provenance: { actor: actor ?? UNKNOWN_ACTOR } };
}

export function occurrenceStep(
  moment: Step['moment'],
  { type, id, author, body, url, label }: Occurrence,
  doer: Doer,
): Step {
  const { snapshot } = moment;
  // However many checks fail on one commit, they are one change.
  const revision = `${type} ${type === 'check_failed' ? snapshot.headSha : id}`;
  const occurrences = [{ type, id, author, body, url, label, trusted: doer.trusted }];
  return {
    moment,
    change: { type, changes: null, revision, occurrences, ...ownOf(doer, snapshot) },
    provenance: provenanceOf([doer]),
  };
}
