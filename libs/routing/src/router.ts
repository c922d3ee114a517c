import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Requests, type WorkRequest } from '#agent-lock';
import { Database } from '#database';
import { EventLog, PARALLAX, type Decision, type LoggedEvent } from '#events';
import { filteredOut, Items, Projects, type Project, type RoutableEvent } from '#projects';
import { selectRoute, type Candidate, type Claim, type Route, type RouteSet } from '#rules';
import { Claims } from './claims.js';
import { workFor, type RouteWork } from './route-work.js';
import { Routes } from './routes/routes.js';

const EVENTS_AT_A_TIME = 200;
const CANDIDATES_KEPT = 50;

/** More runs than this from one look at the backlog wait for a person. */
const LARGEST_UNASKED_BACKLOG = 10;

/** Runs that start each other stop here. */
const LONGEST_CHAIN = 5;

const ROUTING = { actor: PARALLAX, cause: 'routing' };

type Event = LoggedEvent<RoutableEvent> & { itemId: number };

interface ItemState {
  key: string;
  shadowed: string[];
  claims: Claim[];
  open: WorkRequest<RouteWork>[];
}

/** Turns a project's undecided events into decisions and requests, in the order of the log. */
@Injectable()
export class Router {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly claims: Claims,
    private readonly requests: Requests,
  ) {}

  /** One transaction, so that a large backlog is held before any of it can start. */
  decidePending(projectUid: string): Promise<Map<number, Decision>> {
    return this.db.transaction(async () => {
      const project = await this.projects.lock(projectUid);
      const decisions = new Map<number, Decision>();
      const batches = new Map<string, number[]>();
      for (let more = true; more;) {
        const events = (await this.log.undecided(projectUid, EVENTS_AT_A_TIME)) as Event[];
        more = events.length === EVENTS_AT_A_TIME;
        for (const { id, batch, decision } of await this.decideAll(project, events)) {
          decisions.set(id, decision);
          if (!batch || decision.outcome !== 'dispatched') continue;
          if (!batches.has(batch)) batches.set(batch, []);
          batches.get(batch)?.push(id);
        }
      }
      for (const ids of batches.values()) {
        if (ids.length > LARGEST_UNASKED_BACKLOG) await this.holdBacklog(ids, decisions);
      }
      return decisions;
    });
  }

  private async decideAll(project: Project, events: Event[]) {
    if (!events.length) return [];
    const routes = await this.routes.setFor(project);
    const states = await this.lockStates([...new Set(events.map(({ itemId }) => itemId))]);
    const decided = [];
    for (const event of events) {
      const decision = await this.decide(project, routes, event, states.get(event.itemId)!);
      decided.push({ id: event.id, batch: event.batch, decision });
    }
    await this.log.decide(decided);
    return decided;
  }

  private async lockStates(itemIds: number[]): Promise<Map<number, ItemState>> {
    const locked = await this.items.lockShadows(itemIds);
    const states = new Map<number | null, ItemState>(
      locked.map(({ id, ...item }) => [id, { ...item, claims: [], open: [] }]),
    );
    for (const claim of await this.claims.on(itemIds)) states.get(claim.itemId)?.claims.push(claim);
    for (const request of await this.requests.openFor<RouteWork>(itemIds))
      states.get(request.itemId)?.open.push(request);
    return states as Map<number, ItemState>;
  }

  private async decide(project: Project, routes: RouteSet, event: Event, state: ItemState): Promise<Decision> {
    const { data, itemId } = event;
    const filtered = data.posted ? undefined : filteredOut(project, data.item);
    const waiting = state.open.flatMap(({ routeId }) => routeId ?? []);
    const selection = selectRoute(routes, filtered ? { ...data, only: [] } : data, { ...state, waiting });

    await this.claims.update(itemId, state.claims, selection.claims);
    if (!isDeepStrictEqual(state.shadowed, selection.shadowed))
      await this.items.storeShadows(itemId, selection.shadowed);
    Object.assign(state, { claims: selection.claims, shadowed: selection.shadowed });
    if (filtered) return { outcome: 'skipped', reason: 'filtered', detail: filtered };

    const repeats = selection.candidates.filter(
      ({ verdict }) => verdict === 'already-waiting' || verdict === 'selected',
    );
    const merged = state.open.filter((request) => repeats.some(({ routeId }) => routeId === request.routeId));
    for (const request of merged) await this.merge(request, event);

    const { winner } = selection;
    const candidates = selection.candidates.slice(0, CANDIDATES_KEPT);
    if (winner && !waiting.includes(winner.id)) return { ...(await this.dispatch(winner, event, state)), candidates };
    const first: Candidate | undefined = winner
      ? { routeId: winner.id, verdict: 'already-waiting', detail: 'its request is already in the line' }
      : candidates[0];
    if (!first) return { outcome: 'skipped', reason: 'no-route', detail: 'no route matches' };
    return { outcome: 'skipped', reason: first.verdict, detail: first.detail, routeId: first.routeId, candidates };
  }

  private async merge(request: WorkRequest<RouteWork>, { data, depth }: Event): Promise<void> {
    const changes = {
      title: data.item.title,
      work: workFor(data, request.work),
      depth: Math.min(request.depth, depth + 1),
    };
    await this.requests.update(Object.assign(request, changes));
  }

  private async dispatch(route: Route, event: Event, state: ItemState): Promise<Decision> {
    const { orgId, projectId, itemId, ref, data } = event;
    const request = await this.requests.add({
      ...{ orgId, projectId, itemId, itemKey: state.key, ref, eventId: event.id, depth: event.depth + 1 },
      ...{ routeId: route.id, priority: route.priority, target: route.target.agentRef },
      title: data.item.title,
      work: workFor(data),
    });
    state.open.push(request);
    const made = { routeId: route.id, requestId: request.id };
    const hold = holdFor(route, request);
    if (!hold) return { outcome: 'dispatched', detail: `route "${route.name}" made a request`, ...made };
    await this.requests.hold([request.id], { code: hold.reason, reason: hold.detail }, ROUTING);
    return { outcome: 'held', ...hold, ...made };
  }

  private async holdBacklog(eventIds: number[], decisions: Map<number, Decision>): Promise<void> {
    const detail = `${eventIds.length} existing items matched at once, and more than ${LARGEST_UNASKED_BACKLOG} need a person's release`;
    const held = eventIds.map((id) => ({
      id,
      decision: Object.assign(decisions.get(id)!, { outcome: 'held', reason: 'backlog', detail }),
    }));
    await this.requests.hold(
      held.flatMap(({ decision }) => decision.requestId ?? []),
      { code: 'backlog', reason: detail },
      ROUTING,
    );
    await this.log.decide(held);
  }
}

function holdFor(route: Route, { depth }: WorkRequest): { reason: string; detail: string } | undefined {
  if (depth > LONGEST_CHAIN) {
    return {
      reason: 'chain-depth',
      detail: `${LONGEST_CHAIN} runs in a row have started each other; this may be a loop`,
    };
  }
  if (route.execution.requireApproval) return { reason: 'approval', detail: `route "${route.name}" requires approval` };
  return undefined;
}
