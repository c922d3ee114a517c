import type { Route } from './route-schema.js';

export interface Rename {
  from: Route;
  to: Route;
}

type Likeness = (route: Route) => unknown;

const allButName: Likeness = ({ id, name, enabled, ...rest }) => rest;
const name: Likeness = (route) => [route.name, route.trigger];
const whenAndWho: Likeness = ({ trigger, match, target }) => [trigger, match, target];

/**
 * Pairs new routes with the removed ones that they continue under another id. One that goes in the same save may also
 * have been edited. One that went earlier must be the same in all but its name. A doubtful pair is no rename.
 */
export function findRenames(added: Route[], removedNow: Route[], removedEarlier: Route[]): Rename[] {
  const renames: Rename[] = [];
  const paired = new Set<Route>();
  const rounds: [Route[], Likeness][] = [
    [removedNow, allButName],
    [removedNow, name],
    [removedNow, whenAndWho],
    [removedEarlier, allButName],
  ];
  for (const [removed, likeness] of rounds) {
    if (!removed.length) continue;
    const groups = new Map<string, { from: Route[]; to: Route[] }>();
    const groupOf = (route: Route) => {
      const key = JSON.stringify(likeness(route), withSortedKeys);
      const group = groups.get(key) ?? { from: [], to: [] };
      groups.set(key, group);
      return group;
    };
    for (const route of removed) if (!paired.has(route)) groupOf(route).from.push(route);
    for (const route of added) if (!paired.has(route)) groupOf(route).to.push(route);
    for (const group of groups.values()) {
      const [[from, otherFrom], [to, otherTo]] = [group.from, group.to];
      if (!from || !to || otherFrom || otherTo) continue;
      renames.push({ from, to });
      paired.add(from).add(to);
    }
  }
  return renames;
}

/** A stored route's keys come back in another order than a parsed one's. */
function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
