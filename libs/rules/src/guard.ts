import type { Item } from './item.js';
import { MARKERS, markersOn, type MarkerRecord } from './markers.js';
import type { Route } from './route/route-schema.js';

/** A route's word that it has run for an item. Made with the run, and never expires. */
export interface Claim {
  routeId: string;
  runId: string;
  /** What must be unique for the route and item: empty, unless the route fires per change. */
  key: string;
  revision: string;
  runIsOver: boolean;
  /** A `while-matched` item stopped matching while the run was still going. */
  lapsed: boolean;
}

/** Which change of an item is meant. `link` is the run whose own write made it, which leaves the revision alone. */
export interface ChangeIdentity {
  revision: string;
  link?: string | undefined;
}

export function claimKey(route: Route, { revision, link }: ChangeIdentity): string {
  if (route.guard.refire !== 'per-change') return '';
  return link ? `${revision} after ${link}` : revision;
}

export function findClaim(route: Route, change: ChangeIdentity, claims: readonly Claim[]): Claim | undefined {
  const own = claims.filter(({ routeId }) => routeId === route.id);
  if (route.guard.refire !== 'per-change') return own[0];
  const key = claimKey(route, change);
  return own.find((claim) => (change.link ? claim.key === key : claim.revision === change.revision));
}

/** The marker label on the item that keeps this route from firing, if any. */
export function blockingMarker(route: Route, item: Item, record: MarkerRecord | null): string | undefined {
  const heedsMarkers = route.guard.refire === 'once' && route.guard.markers;
  return markersOn(item.labels).find((label) => {
    const ours = record?.label === label;
    // Our own in-progress marker means the item is in flight: the request waits instead.
    if (label === MARKERS.inProgress) return !ours;
    return heedsMarkers && (!ours || record.routeId === route.id);
  });
}
