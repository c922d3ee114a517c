import type { RoutableEvent } from '#domain/projects';
import { lastingChanges, mergeChanges, type Item, type ItemText, type MatchInput, type Resumption } from '#rules';

/** What a route's request remembers of the events that made it. */
export interface RouteWork extends Omit<MatchInput, 'item'> {
  kind: 'route';
  revision: string;
  /** The run whose own write made the change. */
  link?: string | undefined;
  wasClosed: boolean;
  /** The item as a caller posted it. This copy is also used at the request's turn. */
  posted?: Item | undefined;
  /** On a stranger's item: the text that a person saw as they commented, released the request or took a marker off. */
  vouchedText?: ItemText | undefined;
  /** The person who asked for this run. It starts whatever the route's clauses, claims and markers say. */
  askedBy?: string | undefined;
  resumes?: Resumption | undefined;
}

export const textOfItem = ({ title, body }: Item): ItemText => ({ title, body });

export function workFor({
  type,
  changes,
  occurrences,
  payload,
  revision,
  own,
  item,
  posted,
  vouchedText,
}: RoutableEvent): RouteWork {
  const subject = { wasClosed: item.isClosed, posted: posted && item, vouchedText };
  return { kind: 'route', type, changes, occurrences, payload, revision, link: own?.runId, ...subject };
}

/** Returns the later work, with the changes and comments of both. */
export function mergeWork(earlier: RouteWork, later: RouteWork): RouteWork {
  const gathered = [...(earlier.occurrences ?? []), ...(later.occurrences ?? [])];
  return {
    ...later,
    changes: mergeChanges(earlier.changes, later.changes),
    occurrences: gathered.length ? [...new Map(gathered.map((entry) => [entry.id, entry])).values()] : undefined,
    vouchedText: later.vouchedText ?? earlier.vouchedText,
    askedBy: later.askedBy ?? earlier.askedBy,
    resumes: later.resumes ?? earlier.resumes,
  };
}

/** The request's match input, as far as it still holds for the item as stored now. */
export function matchInputAtTurn(
  { type, changes, occurrences, payload, posted, askedBy }: RouteWork,
  stored: Item,
): MatchInput {
  const lasting = posted || askedBy ? changes : changes && lastingChanges(changes, stored);
  return { type, item: posted ?? stored, changes: lasting, occurrences, payload };
}
