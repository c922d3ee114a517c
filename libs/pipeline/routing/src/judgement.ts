import { filteredOut, type Project, type RoutableEvent } from '#domain/projects';
import { UNTRUSTED } from '#pipeline/agent-lock';
import type { Decision } from '#platform/events';
import { ALREADY_WAITING, selectRoute, type RoutingMemory, type RouteSet, type Selection } from '#rules';

const CANDIDATES_KEPT = 50;

/** `winner` is set only when a new request is to be made. */
export type Judgement = Selection & { decision: Decision };

/** Decides one event. It changes nothing, so the router, explain and backtest can all call it. */
export function judgeEvent(project: Project, routes: RouteSet, event: RoutableEvent, memory: RoutingMemory): Judgement {
  return judgeAfterFilters(event.posted ? undefined : filteredOut(project, event.item), routes, event, memory);
}

/** `filtered` says why the project's filters keep the item out, if they do. */
export function judgeAfterFilters(
  filtered: string | undefined,
  routes: RouteSet,
  event: RoutableEvent,
  memory: RoutingMemory,
): Judgement {
  const selection = selectRoute(routes, filtered ? { ...event, only: [] } : event, memory);
  if (filtered) return { ...selection, decision: { outcome: 'skipped', reason: 'filtered', detail: filtered } };

  const { winner } = selection;
  const chosen = selection.candidates.find(({ verdict }) => verdict === 'selected');
  // A per-change route competes again for each change, and then merges into the request that it already has.
  const merges = memory.waiting.some(
    ({ routeId, quarantined }) =>
      routeId === winner?.id && (quarantined ? !!chosen?.stranger : !chosen?.stranger || !event.occurrences),
  );
  if (chosen && merges) Object.assign(chosen, ALREADY_WAITING);

  const candidates = selection.candidates.slice(0, CANDIDATES_KEPT);
  if (winner && !merges) {
    const made = { routeId: winner.id, candidates };
    const held = (reason: string, detail: string): Decision => ({ outcome: 'held', reason, detail, ...made });
    if (chosen?.stranger) return { ...selection, decision: held(UNTRUSTED, chosen.stranger) };
    if (winner.execution.requireApproval)
      return { ...selection, decision: held('approval', `route "${winner.name}" requires approval`) };
    return {
      ...selection,
      decision: { outcome: 'dispatched', detail: `route "${winner.name}" made a request`, ...made },
    };
  }
  const first = chosen ?? candidates[0];
  const why = first ? { reason: first.verdict, detail: first.detail, routeId: first.routeId, candidates } : NO_ROUTE;
  return { ...selection, winner: undefined, decision: { outcome: 'skipped', ...why } };
}

const NO_ROUTE = { reason: 'no-route', detail: 'no route matches' };
