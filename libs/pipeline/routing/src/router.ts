import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Items, Projects, type Project, type RoutableEvent } from '#domain/projects';
import { Requests, UNTRUSTED, type WorkRequest } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { EventLog, Hook, PARALLAX, type Decision, type LoggedEvent } from '#platform/events';
import { Handles, Queues, Step } from '#platform/queue';
import { targetOf, type Route, type RouteSet } from '#rules';
import { Claims } from './claims.js';
import { ItemMemories, memoryOf, recordOf, type ItemState } from './item-memories.js';
import { judgeEvent } from './judgement.js';
import { matchInputAtTurn, mergeWork, workFor, type RouteWork } from './route-work.js';
import { Routes } from './routes/routes.js';
import { isHeldAsUntrusted } from './trust-check.js';

const EVENTS_AT_A_TIME = 200;

/** If one pass over the backlog makes more requests than this, they are held until a person releases them. */
const LARGEST_UNASKED_BACKLOG = 10;

const ROUTING = { actor: PARALLAX, cause: 'routing' };

type Event = LoggedEvent<RoutableEvent> & { itemId: number };

/** Turns a project's undecided events into decisions and requests, in the order of the log. */
@Injectable()
export class Router {
  /** The final decisions of one transaction, by their events' ids. */
  readonly decided = new Hook<ReadonlyMap<number, Decision>>();

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly claims: Claims,
    private readonly memories: ItemMemories,
    private readonly requests: Requests,
  ) {}

  decidePending(projectUid: string): Promise<Map<number, Decision>> {
    return this.db.transaction(async () => this.decideLocked(await this.projects.lock(projectUid)));
  }

  /** Decides all pending events in the transaction that locked `project`, so a large backlog is held before any of it can start. */
  async decideLocked(project: Project): Promise<Map<number, Decision>> {
    const decisions = new Map<number, Decision>();
    const batches = new Map<string, number[]>();
    for (let more = true; more;) {
      const events = (await this.log.undecided(project.uid, EVENTS_AT_A_TIME)) as Event[];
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
    if (decisions.size) await this.decided.emit(decisions);
    return decisions;
  }

  private async decideAll(project: Project, events: Event[]) {
    if (!events.length) return [];
    const routes = await this.routes.setFor(project);
    const states = await this.memories.lock([...new Set(events.map(({ itemId }) => itemId))]);
    const decided = [];
    for (const event of events) {
      const state = states.get(event.itemId)!;
      const memory = recordOf(memoryOf(state), event.data, project);
      decided.push({
        id: event.id,
        batch: event.batch,
        memory,
        decision: await this.decide(project, routes, event, state),
      });
    }
    await this.log.decide(decided);
    return decided;
  }

  private async decide(project: Project, routes: RouteSet, event: Event, state: ItemState): Promise<Decision> {
    const { data, itemId } = event;
    const selection = judgeEvent(project, routes, data, memoryOf(state));
    await this.claims.update(itemId, state.claims, selection.claims);
    if (!isDeepStrictEqual(state.shadowed, selection.shadowed))
      await this.items.storeShadowed(itemId, selection.shadowed);
    if (!isDeepStrictEqual(state.drops, selection.drops)) await this.items.storeDrops(itemId, selection.drops);
    Object.assign(state, { claims: selection.claims, shadowed: selection.shadowed, drops: selection.drops });

    for (const { routeId, verdict, stranger } of selection.candidates) {
      // A stranger's event never merges into a request that will run without a person's release.
      const open = state.open.find(
        (request) => request.routeId === routeId && isHeldAsUntrusted(request) === !!stranger,
      );
      if (open && verdict === 'already-waiting') await this.merge(open, event);
    }
    if (!data.posted) await this.dropLapsedUntrusted(routes, event, state);
    const { decision, winner } = selection;
    return winner ? { ...decision, requestId: await this.dispatch(winner, decision, event, state) } : decision;
  }

  /** A stranger's request may never have a turn, so taking its label off, or closing the item, must be enough to end it. */
  private async dropLapsedUntrusted(routes: RouteSet, { orgId, data }: Event, state: ItemState): Promise<void> {
    for (const request of state.open.filter(isHeldAsUntrusted)) {
      const matcher = routes.get(request.routeId ?? '');
      // A request whose route is away stays parked, and one that a person asked for need not match.
      if (!matcher || request.work.askedBy || matcher.matches(matchInputAtTurn(request.work, data.item))) continue;
      await this.requests.drop(orgId, request, 'the route no longer matches', ROUTING);
      state.open = state.open.filter((open) => open !== request);
    }
  }

  private async merge(request: WorkRequest<RouteWork>, { data, depth }: Event): Promise<void> {
    const changes = {
      title: data.item.title,
      work: mergeWork(request.work, workFor(data)),
      depth: Math.min(request.depth, depth + 1),
    };
    await this.requests.update(Object.assign(request, changes));
  }

  private async dispatch(
    route: Route,
    { outcome, reason = '', detail }: Decision,
    event: Event,
    state: ItemState,
  ): Promise<string> {
    const { orgId, projectId, itemId, ref, data } = event;
    const replaced = data.occurrences
      ? undefined
      : state.open.find((open) => open.routeId === route.id && isHeldAsUntrusted(open));
    if (replaced) await this.requests.drop(orgId, replaced, 'someone trusted has triggered the route since', ROUTING);

    const request = await this.requests.add({
      orgId,
      projectId,
      itemId,
      itemKey: state.key,
      ref,
      eventId: event.id,
      depth: event.depth + 1,
      routeId: route.id,
      priority: route.priority,
      target: targetOf(route),
      waived: data.rearm ? [UNTRUSTED] : [],
      title: data.item.title,
      work: workFor(data),
    });
    if (outcome === 'held') await this.requests.hold([request.id], { code: reason, reason: detail }, ROUTING);
    const made = outcome === 'held' ? { ...request, status: outcome, holdCode: reason } : request;
    state.open = [...state.open.filter((open) => open !== replaced), made];
    return request.id;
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

/** The key is the project's uid. */
@Handles('route', 4)
export class RouteStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly log: EventLog,
    private readonly router: Router,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const uid of await this.log.projectsWithUndecided()) this.queues.wake('route', uid);
  }

  protected async handle(projectUid: string): Promise<void> {
    await this.router.decidePending(projectUid);
  }
}
