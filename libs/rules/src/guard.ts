import type { Item } from './item.js';
import { MARKERS, markersOn, type MarkerRecord } from './markers.js';
import type { Route } from './route/route-schema.js';

/** The record that a route has run for an item. It is created with the run, and never expires. */
export interface Claim {
  routeId: string;
  runId: string;
  /** A route has one claim for each item and key. The key is empty unless the route fires per change. */
  key: string;
  revision: string;
  runIsOver: boolean;
  /** A `while-matched` item stopped matching while the run was still going. */
  lapsed: boolean;
}

/** Identifies one change of an item. A run's own write keeps the revision, so `link` names the run that made it. */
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

const obeysMarkers = ({ guard }: Route) => guard.refire === 'once' && guard.markers;

/** A marker that we have no record of writing, and that keeps this route from firing. */
export function foreignMarker(route: Route, item: Item, record: MarkerRecord | null): string | undefined {
  // `bd` copies a parent's labels to each new child, so a marker there says nothing of the child.
  if (item.parent) return undefined;
  const foreign = markersOn(item.labels).filter((label) => label !== record?.label);
  return foreign.find((label) => label === MARKERS.inProgress || obeysMarkers(route));
}

/** A foreign marker, or the route's own done or failed marker. Our in-progress marker only makes the request wait. */
export function blockingMarker(route: Route, item: Item, record: MarkerRecord | null): string | undefined {
  const isOwnVerdict = record?.routeId === route.id && record.label !== MARKERS.inProgress;
  return isOwnVerdict && obeysMarkers(route) ? record.label : foreignMarker(route, item, record);
}
