import type { RoutableEvent } from '#projects';
import { lastingChanges, mergeChanges, type Item, type ItemText, type Occasion } from '#rules';

/** What a route's request remembers of the events that made it. */
export interface RouteWork extends Omit<Occasion, 'item'> {
  kind: 'route';
  revision: string;
  /** The run whose own write made the change. */
  link?: string | undefined;
  wasClosed: boolean;
  /** The item as a caller posted it. It is taken at their word, at its turn too. */
  posted?: Item | undefined;
  /** The text as it stood when a person released the request, or took a marker off. They vouch for no later text. */
  vouchedText?: ItemText | undefined;
}

export const textOfItem = ({ title, body }: Item): ItemText => ({ title, body });

export function workFor(event: RoutableEvent, earlier?: RouteWork): RouteWork {
  const { type, changes, occurrences, payload, revision, own, item, posted, rearm } = event;
  const gathered = [...(earlier?.occurrences ?? []), ...(occurrences ?? [])];
  return {
    ...{ kind: 'route', type, revision, link: own?.runId, payload, wasClosed: item.isClosed, posted: posted && item },
    changes: mergeChanges(earlier?.changes ?? null, changes),
    occurrences: gathered.length ? [...new Map(gathered.map((entry) => [entry.id, entry])).values()] : undefined,
    vouchedText: rearm ? textOfItem(item) : earlier?.vouchedText,
  };
}

/** The request's occasion, as far as it still holds for the item as stored now. */
export function occasionAtTurn({ type, changes, occurrences, payload, posted }: RouteWork, stored: Item): Occasion {
  const lasting = posted ? changes : changes && lastingChanges(changes, stored);
  return { type, item: posted ?? stored, changes: lasting, occurrences, payload };
}
