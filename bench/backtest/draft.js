import { serverConfig } from '../contenders/parallax-config.js';
import { countEvents, UNROUTED_LABEL } from './history.js';

/** Gives the first route to another agent, adds a route, and turns off the second, if there is one. */
export function draftRoutes(world) {
  const [first, second] = serverConfig(world).routes;
  return [
    { ...first, target: { agentRef: { profile: 'newcomer' } } },
    { ...first, id: 'bugs', name: 'bugs', match: { labelsAdded: { any: [UNROUTED_LABEL] } } },
    ...(second ? [{ ...second, enabled: false }] : []),
  ];
}

/** What that draft must come to, counted from the stored rows without any replay. */
export async function expectedRuns({ agents: [first, second] }, databaseUrl, since) {
  const count = (condition) => countEvents(databaseUrl, since, condition);
  const dispatched = `decision->>'outcome' = 'dispatched'`;
  const runsOf = (routeId) => count(`${dispatched} AND decision->>'routeId' = '${routeId}'`);
  const change = await runsOf(first);
  const vanish = second ? await runsOf(second) : 0;
  const appear = await count(`data->'changes'->'labelsAdded' ? '${UNROUTED_LABEL}'`);
  if (!change || !appear || (second && !vanish)) throw new Error('The history lacks events that the draft affects.');
  return { unchanged: (await count(dispatched)) - change - vanish, appear, vanish, change };
}
