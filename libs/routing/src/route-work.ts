import type { RoutableEvent } from '#projects';
import { mergeChanges, type Changes, type Item, type TriggerType } from '#rules';

/** What a route's request remembers of the events that made it. */
export interface RouteWork {
  kind: 'route';
  type: TriggerType;
  changes: Changes | null;
  revision: string;
  /** The run whose own write made the change. */
  link?: string | undefined;
  wasClosed: boolean;
  /** The item as a caller posted it. It is taken at their word, at its turn too. */
  posted?: Item | undefined;
}

export function workFor({ type, changes, revision, own, item, posted }: RoutableEvent, earlier?: RouteWork): RouteWork {
  return {
    kind: 'route',
    type,
    changes: mergeChanges(earlier?.changes ?? null, changes),
    revision,
    link: own?.runId,
    wasClosed: item.isClosed,
    posted: posted && item,
  };
}
