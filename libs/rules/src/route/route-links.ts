import { projectIdsOf } from '#wording';
import { targetAccountOf } from '../accounts.js';
import { withPlainLogins } from '../matching/clause.js';
import { TRANSITION_CLAUSES } from '../matching/event-clauses.js';
import { normalizeName } from '../text.js';
import type { Route, SetClause, TriggerType } from './route-schema.js';

/** The fields that decide whether one route's outcome can start another route. */
export type LinkedRoute = Pick<Route, 'id' | 'name' | 'enabled' | 'trigger' | 'match' | 'target' | 'outcome'>;

/** A change that some outcome makes, and the routes that it could make match. */
export interface Link {
  words: string;
  starts: LinkedRoute[];
}

/** A write raises only these triggers. */
const KIND_OF: Partial<Record<TriggerType, string>> = {
  ticket: 'issue',
  pr_event: 'pull_request',
  pr_review_requested: 'pull_request',
};

/** A `none` clause is met by every other value, so the values are capped to keep the links linear in the routes. */
const MOST_VALUES = 50;

type Change = 'add' | 'remove' | 'state' | 'assignee' | 'reopen';

const wanted = (clause: SetClause = {}) => [...(clause.any ?? []), ...(clause.all ?? [])];
const namesState = ({ match }: LinkedRoute) => Object.values(match.state ?? {}).some((names) => names.length);

function* writesOf(route: LinkedRoute): Generator<[Change, value: string, words: string]> {
  for (const { labels, state, assignee } of [route.outcome, route.outcome.onFailure ?? {}]) {
    for (const label of labels?.add ?? []) yield ['add', label, `adds the label "${label}"`];
    for (const label of labels?.remove ?? []) yield ['remove', label, `removes the label "${label}"`];
    if (state) yield ['state', state, `sets the state "${state}"`];
    // Only a route with a state clause runs on a closed item.
    if (state && normalizeName(state) === 'open' && namesState(route)) yield ['reopen', '', 'reopens the item'];
    if (assignee !== undefined) yield ['assignee', assignee ?? '', assignee ? `assigns "${assignee}"` : 'unassigns'];
  }
}

function changesThatStart(route: LinkedRoute, written: (change: Change) => string[]): [Change, values: string[]][] {
  const { match, target } = route;
  const assignees = withPlainLogins(match.assignees);
  const otherThan = (change: Change, { none = [], ...rest }: SetClause = {}) => {
    const unwanted = new Set(none.map(normalizeName));
    return none.length && !wanted(rest).length ? written(change).filter((value) => !unwanted.has(value)) : [];
  };
  const accounts = [targetAccountOf(target.agentRef)?.id ?? []].flat();
  return [
    ['add', [...wanted(match.labels), ...wanted(match.labelsAdded)]],
    ['remove', [...(match.labels?.none ?? []), ...wanted(match.labelsRemoved)]],
    ['state', [...wanted(match.state), ...otherThan('state', match.state)]],
    ['reopen', namesState(route) ? [] : ['']],
    ['assignee', [...wanted(assignees), ...wanted(withPlainLogins(match.assigneesAdded)), ...accounts]],
    ['assignee', otherThan('assignee', assignees)],
  ];
}

/** Whether the route both writes and can be started by a write, as each route in a circle does. */
export function couldBeInCircle(route: LinkedRoute): boolean {
  return route.enabled && route.trigger.type in KIND_OF && !writesOf(route).next().done;
}

/** Routes that make the same change share one link, so the result grows with the routes and not with their pairs. */
export function linksBetween(routes: readonly LinkedRoute[]): Map<LinkedRoute, Link[]> {
  const linksByChange = new Map<string, Map<string, Link>>();
  const linksFor = ({ trigger }: LinkedRoute, projectId: string, change: Change) => {
    const key = `${change} ${KIND_OF[trigger.type]} ${projectId}`;
    const byValue = linksByChange.get(key) ?? new Map<string, Link>();
    linksByChange.set(key, byValue);
    return byValue;
  };

  const links = new Map<LinkedRoute, Link[]>();
  for (const route of routes.filter(couldBeInCircle)) {
    const made = projectIdsOf(route).flatMap((projectId) =>
      [...writesOf(route)].map(([change, value, words]) => {
        const byValue = linksFor(route, projectId, change);
        const link = byValue.get(normalizeName(value)) ?? { words, starts: [] };
        byValue.set(normalizeName(value), link);
        return link;
      }),
    );
    links.set(route, made);
  }
  for (const route of links.keys()) {
    for (const projectId of projectIdsOf(route)) {
      const written = (change: Change) => {
        const values: string[] = [];
        for (const value of linksFor(route, projectId, change).keys()) if (values.push(value) === MOST_VALUES) break;
        return values;
      };
      for (const [change, values] of changesThatStart(route, written)) {
        const byValue = linksFor(route, projectId, change);
        for (const value of values) byValue.get(normalizeName(value))?.starts.push(route);
      }
    }
  }
  return links;
}

/** Whether any edit of a pull request, even of its description, starts the route again. */
export function firesAtEveryEdit({ trigger, match, guard }: Route): boolean {
  const needsTransition = TRANSITION_CLAUSES.some((clause) => wanted(match[clause]).length > 0);
  return KIND_OF[trigger.type] === 'pull_request' && guard.refire === 'per-change' && !needsTransition;
}
