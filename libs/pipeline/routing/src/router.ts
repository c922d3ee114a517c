import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Items, Projects, type Project, type RoutableEvent } from '#domain/projects';
import { draftRequest, Requests, UNTRUSTED, type WorkRequest } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { EventLog, Hook, PARALLAX, type Decision, type LoggedEvent, type NewEvent } from '#platform/events';
import { targetOf, type Route, type RouteSet } from '#rules';
import { RouteRenames } from './absence/route-renames.js';
import { Claims } from './claims.js';
import { ItemMemories, memoryOf, recordOf, type ItemState } from './item-memories.js';
import { judgeEvent } from './judgement.js';
import { Replies } from './replies.js';
import { matchInputAtTurn, mergeWork, workFor, type RouteWork } from './route-work.js';
import { Routes } from './routes/routes.js';
import { SavePasses, withoutBacklog, type SavePass } from './saves/save-passes.js';
import { isHeldAsUntrusted } from './trust-check.js';

const EVENTS_AT_A_TIME = 200;

/** If one pass over the backlog makes more requests than this, they are held until a person releases them. */
export const LARGEST_UNASKED_BACKLOG = 10;

const HELD_AS_BACKLOG = {
  outcome: 'held',
  reason: 'backlog',
  detail: `more than ${LARGEST_UNASKED_BACKLOG} existing items matched at once, so they need a person's release`,
} as const;

const LEFT_TO_BACKLOG: Decision = {
  outcome: 'skipped',
  reason: 'backlog',
  detail: 'the item matched before this change, and is about to be judged as backlog',
};

const ROUTING = { actor: PARALLAX, cause: 'routing' };

/** An event about an item, which is not in the log yet. */
export type RaisedEvent = NewEvent &
  Pick<LoggedEvent<RoutableEvent>, 'projectId' | 'ref' | 'depth' | 'batch' | 'data'> & { itemId: number };

type Event = RaisedEvent & { id: number };

interface Decided {
  id: number;
  decision: Decision;
}

/** What the events that are decided together share. */
interface Page {
  project: Project;
  routes: RouteSet;
  passes: SavePass[];
  isInLargeBacklog(event: Event): boolean;
  /** The requests made so far, which are stored together. */
  drafts: WorkRequest<RouteWork>[];
}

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
    private readonly passes: SavePasses,
    private readonly renames: RouteRenames,
    private readonly replies: Replies,
  ) {}

  decidePending(projectUid: string): Promise<Map<number, Decision>> {
    return this.db.transaction(async () => this.decideLocked(await this.projects.lock(projectUid)));
  }

  /** Decides all pending events in the transaction that locked `project`, so a large backlog is held before any of it can start. */
  async decideLocked(project: Project): Promise<Map<number, Decision>> {
    const decisions = new Map<number, Decision>();
    const batches = new Map<string, Decided[]>();
    const isInLargeBacklog = ({ batch }: Event) => (batches.get(batch ?? '')?.length ?? 0) > LARGEST_UNASKED_BACKLOG;
    for (let more = true; more;) {
      const events = (await this.log.lockUndecided(project.uid, EVENTS_AT_A_TIME)) as Event[];
      if (!events.length) break;
      more = events.length === EVENTS_AT_A_TIME;
      for (const { batch } of events) {
        if (batch && !batches.has(batch)) batches.set(batch, await this.requestedByEarlierPages(project, batch));
      }
      const { page, decided } = await this.decideAll(project, events, isInLargeBacklog);
      await this.log.decide(decided);
      await this.storeDrafts(page);
      for (const { id, batch, decision } of decided) {
        decisions.set(id, decision);
        if (batch && decision.outcome === 'dispatched') batches.get(batch)?.push({ id, decision });
      }
    }
    for (const requested of batches.values()) {
      if (requested.length > LARGEST_UNASKED_BACKLOG) await this.holdBacklog(requested);
    }
    if (decisions.size) await this.decided.emit(decisions);
    return decisions;
  }

  /** Decides the events and then appends them, so that each is written once. The caller holds the project's and the items' locks. */
  async decideBacklog(project: Project, raised: RaisedEvent[], isLarge: boolean): Promise<void> {
    if (!raised.length) return;
    const ids = await this.log.nextIds(raised.length);
    const events = raised.map((event, index) => ({ ...event, id: ids[index]! }));
    const { page, decided } = await this.decideAll(project, events, () => isLarge);
    await this.storeDrafts(page);
    await this.log.append(events.map((event, index) => ({ ...event, ...decided[index] })));
    await this.decided.emit(new Map(decided.map(({ id, decision }) => [id, decision])));
  }

  private async decideAll(project: Project, events: Event[], isInLargeBacklog: Page['isInLargeBacklog']) {
    const routes = await this.routes.setFor(project);
    const page: Page = {
      project,
      routes,
      passes: await this.passes.judgingItems(project),
      isInLargeBacklog,
      drafts: [],
    };
    const itemIds = [...new Set(events.map(({ itemId }) => itemId))];
    // A rename is unfinished only while its save has a pass.
    if (page.passes.length) await this.renames.catchUp(project.orgId, project.id, itemIds);
    const states = await this.memories.ofLocked(itemIds);
    const decided = [];
    for (const event of events) {
      const state = states.get(event.itemId)!;
      const memory = recordOf(memoryOf(state), event.data, project);
      decided.push({ id: event.id, batch: event.batch, memory, decision: await this.decide(page, event, state) });
    }
    return { page, decided };
  }

  /** A reply that answers an agent's question starts that work again, and no route's besides. */
  private async decide(page: Page, event: Event, state: ItemState): Promise<Decision> {
    if (event.data.type !== 'comment' && event.data.type !== 'message') return this.route(page, event, state);
    const { project } = page;
    let asReply: Decision | undefined;
    if (await this.replies.awaitedSince(project)) {
      await this.storeDrafts(page);
      asReply = await this.replies.take(project, event);
    }
    if (asReply?.outcome === 'dispatched') {
      state.open = await this.requests.openFor([event.itemId]);
      return asReply;
    }
    const routed = await this.route(page, event, state);
    if (routed.reason !== 'no-route') return routed;
    return asReply ?? (await this.replies.addToAnswer(project, event, state.open)) ?? routed;
  }

  private async route(page: Page, event: Event, state: ItemState): Promise<Decision> {
    const { project, routes, passes } = page;
    const { data, itemId } = event;
    const routed = withoutBacklog(data, itemId, routes, passes);
    const selection = judgeEvent(project, routes, routed, memoryOf(state));
    await this.claims.update(itemId, state.claims, selection.claims);
    if (!isDeepStrictEqual(state.shadowed, selection.shadowed))
      await this.items.storeShadowed(itemId, selection.shadowed);
    if (!isDeepStrictEqual(state.drops, selection.drops))
      await this.items.storeDrops([{ id: itemId, drops: selection.drops }]);
    Object.assign(state, { claims: selection.claims, shadowed: selection.shadowed, drops: selection.drops });

    for (const { routeId, verdict, stranger } of selection.candidates) {
      // A stranger's event never merges into a request that will run without a person's release.
      const open = state.open.find(
        (request) => request.routeId === routeId && isHeldAsUntrusted(request) === !!stranger,
      );
      if (open && verdict === 'already-waiting') await this.merge(open, event);
    }
    if (!data.posted) await this.dropLapsedUntrusted(page, event, state);
    const { winner, decision } = selection;
    if (decision.reason === 'no-route' && routed !== data) return LEFT_TO_BACKLOG;
    if (!winner) return decision;
    if (decision.outcome === 'dispatched' && page.isInLargeBacklog(event)) Object.assign(decision, HELD_AS_BACKLOG);
    return { ...decision, requestId: await this.dispatch(page, winner, decision, event, state) };
  }

  /** A stranger's request may never have a turn, so taking its label off, or closing the item, must be enough to end it. */
  private async dropLapsedUntrusted(page: Page, { data }: Event, state: ItemState): Promise<void> {
    for (const request of state.open.filter(isHeldAsUntrusted)) {
      const matcher = page.routes.get(request.routeId ?? '');
      // A request whose route is away stays parked, and one that a person asked for need not match.
      if (!matcher || request.work.askedBy || matcher.matches(matchInputAtTurn(request.work, data.item))) continue;
      await this.drop(page, request, 'the route no longer matches');
      state.open = state.open.filter((open) => open !== request);
    }
  }

  private async merge(request: WorkRequest<RouteWork>, { data, depth }: Event): Promise<void> {
    // On a route that is open to anyone, a stranger's comment can join a request that a person cleared without seeing it.
    const isStrangers =
      !data.rearm && data.occurrences?.some(({ type, trusted }) => type !== 'check_failed' && !trusted);
    if (isStrangers && request.waived.includes(UNTRUSTED)) await this.requests.withdrawWaiver(request, UNTRUSTED);
    const changes = {
      title: data.item.title,
      work: mergeWork(request.work, workFor(data)),
      depth: Math.min(request.depth, depth + 1),
    };
    // A backlog's event mostly repeats what the request already says.
    const stored = { title: request.title, work: request.work, depth: request.depth };
    if (!isDeepStrictEqual(JSON.parse(JSON.stringify(changes)), stored))
      await this.requests.update(Object.assign(request, changes));
  }

  private async dispatch(
    page: Page,
    route: Route,
    { outcome, reason = '', detail }: Decision,
    event: Event,
    state: ItemState,
  ): Promise<string> {
    const { orgId, projectId, itemId, ref, data } = event;
    const replaced = data.occurrences
      ? undefined
      : state.open.find((open) => open.routeId === route.id && isHeldAsUntrusted(open));
    if (replaced) await this.drop(page, replaced, 'someone trusted has triggered the route since');

    const fields = {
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
    };
    const request = draftRequest(fields, outcome === 'held' ? { code: reason, reason: detail } : undefined);
    page.drafts.push(request);
    state.open = [...state.open.filter((open) => open !== replaced), request];
    return request.id;
  }

  /** The request may be one of the page's drafts, so those are stored first. */
  private async drop(page: Page, request: WorkRequest, reason: string): Promise<void> {
    await this.storeDrafts(page);
    await this.requests.drop(request.orgId, request, reason, ROUTING);
  }

  private storeDrafts({ drafts }: Page): Promise<void> {
    return this.requests.store(drafts.splice(0), ROUTING);
  }

  /** A poll is routed page by page, and its pages count as one backlog. */
  private requestedByEarlierPages({ orgId, id }: Project, batch: string): Promise<Decided[]> {
    return this.db.sql`
      SELECT e.id, e.decision FROM requests q JOIN events e ON e.id = q.event_id
      WHERE q.org_id = ${orgId} AND q.project_id = ${id} AND q.status IN ('waiting', 'held') AND e.batch = ${batch}
        AND (e.decision->>'outcome' = 'dispatched' OR e.decision->>'reason' = ${HELD_AS_BACKLOG.reason})
      LIMIT ${LARGEST_UNASKED_BACKLOG + 1}`;
  }

  /** Holds what was dispatched before the backlog was known to be large. */
  private async holdBacklog(requested: Decided[]): Promise<void> {
    const held = requested.filter(({ decision }) => decision.outcome === 'dispatched');
    if (!held.length) return;
    for (const { decision } of held) Object.assign(decision, HELD_AS_BACKLOG);
    await this.requests.hold(
      held.flatMap(({ decision }) => decision.requestId ?? []),
      { code: HELD_AS_BACKLOG.reason, reason: HELD_AS_BACKLOG.detail },
      ROUTING,
    );
    await this.log.decide(held);
  }
}
