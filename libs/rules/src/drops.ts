import { itemBefore } from './item.js';
import { isChangeTrigger, type Matcher } from './matching/matcher.js';
import type { ItemEvent } from './selection.js';

/** A person dropped this route's request for an item. The route leaves the item alone until it is triggered again. */
export interface Drop {
  routeId: string;
  requestId: string;
  by: string;
  at: string;
  /** The revision that the dropped request was for. */
  revision: string;
  /** The item has stopped matching the route since. */
  lapsed: boolean;
}

/** Updates a drop for the event. Returns an empty list once a trusted person has triggered the route again. */
export function updateDrop(drop: Drop, matcher: Matcher | undefined, event: ItemEvent, isByStranger: boolean): Drop[] {
  if (event.rearm === drop.routeId) return [];
  if (!matcher || (event.only && !event.only.includes(drop.routeId))) return [drop];
  if (!matcher.holds(event.item)) return [{ ...drop, lapsed: true }];
  if (!matcher.matches(event)) return [drop];
  const isTrusted = !event.own && !isByStranger && (!event.byStranger || matcher.route.guard.trust === 'anyone');
  return isTrusted && isFreshTrigger(drop, matcher, event) ? [] : [{ ...drop, lapsed: false }];
}

/** Whether a matching event asks for the route anew, as opposed to showing the item as it already was. */
function isFreshTrigger(drop: Drop, matcher: Matcher, event: ItemEvent): boolean {
  const { type, changes, revision } = event;
  // A posted event is a deliberate trigger, except from a webhook, whose sender may only be repeating a delivery.
  if (event.posted && type !== 'webhook') return true;
  if (revision === drop.revision) return false;
  if (!isChangeTrigger(type)) return true;
  if (!changes) return false;
  if (matcher.needsTransition || matcher.route.guard.refire === 'per-change') return true;
  if (type === 'pr_review_requested' && changes.reviewersAdded.length) return true;
  return drop.lapsed || !matcher.holds(itemBefore(event));
}
