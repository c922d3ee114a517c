import type { Route } from './route-schema.js';

export interface Rename {
  from: Route;
  to: Route;
}

type Fingerprint = (route: Route) => unknown;

const triggerOf = ({ trigger: { projectId, ...trigger } }: Route) => trigger;

const allButName: Fingerprint = (route) => {
  const { id, name, enabled, trigger, ...rest } = route;
  return [triggerOf(route), rest];
};
const name: Fingerprint = (route) => [route.name, triggerOf(route)];
const triggerAndTarget: Fingerprint = (route) => [triggerOf(route), route.match, route.target];

/**
 * Pairs each route that is new to one project with the route that it replaces there, whatever other projects either has.
 * A route that left in the same save may also have been edited. One that left earlier must be the same in all but its name.
 * An ambiguous pair is not a rename.
 */
export function findRenames(added: Route[], removedNow: Route[], removedEarlier: Route[]): Rename[] {
  const renames: Rename[] = [];
  const paired = new Set<Route>();
  const rounds: [Route[], Fingerprint][] = [
    [removedNow, allButName],
    [removedNow, name],
    [removedNow, triggerAndTarget],
    [removedEarlier, allButName],
  ];
  for (const [removed, fingerprint] of rounds) {
    if (!removed.length) continue;
    const groups = new Map<string, { from: Route[]; to: Route[] }>();
    const groupOf = (route: Route) => {
      const key = JSON.stringify(fingerprint(route), withSortedKeys);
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
