import { under, type Problem } from '../problems.js';
import { linksBetween, type Link, type LinkedRoute } from './route-links.js';
import type { Route } from './route-schema.js';
import { routeWarnings, type RouteEnvironment } from './route-warnings.js';
import { strongComponents } from './strong-components.js';

export { couldBeInCircle, type LinkedRoute } from './route-links.js';

type Node = LinkedRoute | Link;
type Step = { route: LinkedRoute; link: Link };

const MOST_STEPS_SHOWN = 8;

const isLink = (node: Node): node is Link => 'starts' in node;

/** The shortest path from `start` back to itself. It must pass another route, since a route's own writes never fire it. */
function shortestCircle(start: LinkedRoute, group: Node[], links: Map<LinkedRoute, Link[]>): Step[] {
  const unvisited = new Set(group.filter((node) => node !== start));
  const closing = new Set(group.filter((node) => isLink(node) && node.starts.includes(start)));
  const reachedBy = new Map<LinkedRoute, Step>();
  const frontier = [start];
  for (const route of frontier) {
    for (const link of links.get(route) ?? []) {
      if (route !== start && closing.has(link)) {
        const steps = [{ route, link }];
        for (let step = reachedBy.get(route); step; step = reachedBy.get(step.route)) steps.push(step);
        return steps.reverse();
      }
      if (!unvisited.delete(link)) continue;
      for (const started of link.starts.filter((candidate) => unvisited.delete(candidate))) {
        reachedBy.set(started, { route, link });
        frontier.push(started);
      }
    }
  }
  return [];
}

function describeCircle(start: LinkedRoute, steps: Step[], routesInGroup: number): string {
  const told = steps.slice(0, MOST_STEPS_SHOWN).map(({ route, link }) => `"${route.name}" ${link.words}`);
  const untold = steps.length - told.length;
  const chain = [...told, ...(untold ? [`${untold} more in turn`] : []), `"${start.name}" again`];
  const others = routesInGroup > steps.length ? ` ${routesInGroup} routes are caught up in it.` : '';
  return `routes could trigger each other in a circle: ${chain.join(' → ')}.${others} Only their guards and the cap on a chain's depth would end it`;
}

/**
 * One warning for each group of routes whose outcomes could start one another, under the index of its first route in
 * `routes`. `others` may close a circle, but get no warning. Takes time linear in the size of both.
 */
export function circleWarnings(routes: readonly LinkedRoute[], others: readonly LinkedRoute[] = []): Problem[] {
  const ids = new Set(routes.map(({ id }) => id));
  const links = linksBetween([...routes, ...others.filter(({ id }) => !ids.has(id))]);
  const groups = strongComponents<Node>(routes, (node) => (isLink(node) ? node.starts : (links.get(node) ?? [])));
  const groupOf = new Map(groups.flatMap((group) => group.map((node) => [node, group] as const)));
  const seen = new Set<Node[]>();
  return routes.flatMap((route, index) => {
    const group = groupOf.get(route);
    if (!group || seen.has(group)) return [];
    seen.add(group);
    const size = group.filter((node) => !isLink(node)).length;
    if (size < 2) return [];
    return { path: [index, 'outcome'], message: describeCircle(route, shortestCircle(route, group, links), size) };
  });
}

/** Every warning about a list of routes, by index. */
export function listWarnings(routes: Route[], environment: RouteEnvironment, others: LinkedRoute[] = []): Problem[] {
  const own = routes.flatMap((route, index) => under([index], routeWarnings(route, environment)));
  return [...own, ...circleWarnings(routes, others)];
}
