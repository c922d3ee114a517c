import type { Project, RoutableEvent } from '#domain/projects';
import { UNTRUSTED } from '#pipeline/agent-lock';
import { judgeEvent, type MemoryRecord } from '#pipeline/routing';
import type { Decision, LoggedEvent } from '#platform/events';
import {
  ANSWER_REASON,
  bySelectionOrder,
  claimKey,
  Matcher,
  projectIdsOf,
  RouteSet,
  type Route,
  type RoutingMemory,
} from '#rules';
import type { DifferenceDto } from './backtest.dto.js';

/** A route to replay. One that the draft leaves as it is has applied only since its last edit. */
export interface Replayed {
  route: Route;
  /** By project. Absent for a route that the draft adds or changes. */
  inForceSince?: ReadonlyMap<string, number> | undefined;
}

/** A request that an event made, or would have. */
export interface Firing {
  eventId: number;
  at: Date;
  ref: string;
  title: string;
  routeId: string;
}

export interface ItemFirings {
  real: Firing[];
  draft: Firing[];
}

/** A stranger's request is held, so it counts as no run. */
const firedBy = ({ outcome, reason, routeId }: Decision) =>
  outcome === 'skipped' || reason === UNTRUSTED ? undefined : routeId;

const verdictsOf = ({ candidates = [] }: Decision) =>
  candidates.map(({ routeId, verdict }) => `${routeId} ${verdict}`).join();

/**
 * Decides stored events again. While the draft agrees with what happened to an item, each event is judged with the
 * memory that routing really had. From the first difference on, the item's runs are taken to end at once.
 */
export class Replay {
  events = 0;
  /** The events for which the draft's decision is not the stored one. */
  differing = 0;
  readonly firings = new Map<number | null, ItemFirings>();
  private readonly diverged = new Map<number | null, RoutingMemory>();
  private readonly vanishedEvents = new Set<number>();
  private readonly routeSets = new Map<string, RouteSet>();
  private readonly matchers = new Map<string, Matcher>();

  constructor(
    private readonly routes: Map<string, Replayed>,
    /** The ids of the routes that the draft adds, changes or removes. */
    private readonly edited: Set<string>,
  ) {}

  /** `causeEventId` is the event that started the run whose own change this is. */
  take(project: Project, event: LoggedEvent<RoutableEvent>, causeEventId: number | undefined): void {
    const { itemId, data, id: eventId, createdAt: at } = event;
    const recorded = event.memory as MemoryRecord;
    const real = event.decision!;
    const routes = this.routeSetFor(project, recorded.routesVersion);
    const firings = this.firings.get(itemId) ?? { real: [], draft: [] };
    const fire = (list: Firing[], routeId: string | undefined) => {
      if (!routeId) return;
      list.push({ eventId, at, ref: data.item.ref, title: data.item.title, routeId });
      this.firings.set(itemId, firings);
    };
    this.events++;
    // The answer to a question is shown to no route.
    if (real.outcome === 'dispatched' && real.reason === ANSWER_REASON) return;
    fire(firings.real, firedBy(real));

    // An earlier version of some route decided this event, and that version is no part of the comparison.
    const isHistory = (real.candidates ?? []).some(({ routeId }) => !routes.get(routeId) && !this.edited.has(routeId));
    if (isHistory)
      return fire(
        firings.draft,
        this.edited.has(real.routeId ?? '') && !routes.get(real.routeId ?? '') ? undefined : firedBy(real),
      );

    const memory = this.diverged.get(itemId) ?? recorded;
    const neverHappened = causeEventId !== undefined && this.vanishedEvents.has(causeEventId);
    const { decision, winner, claims, shadowed, drops } = judgeEvent(
      project,
      routes,
      neverHappened ? { ...data, only: [] } : data,
      memory,
    );
    const routeId = firedBy(decision);
    fire(firings.draft, routeId);
    const agrees = routeId === firedBy(real) && decision.routeId === real.routeId;
    if (!agrees) this.differing++;
    if (agrees && !this.diverged.has(itemId) && verdictsOf(decision) === verdictsOf(real)) return;

    if (!routeId && firedBy(real) && !claims.some((claim) => claim.routeId === real.routeId))
      this.vanishedEvents.add(eventId);
    const change = { revision: data.revision, link: data.own?.runId };
    const over = { runIsOver: true, lapsed: false };
    const made =
      winner && routeId
        ? [{ routeId, runId: `draft ${eventId}`, key: claimKey(winner, change), ...change, ...over }]
        : [];
    // A request that was really waiting stands in for its claim from here on.
    const waiting = memory.waiting
      .filter(({ quarantined }) => !quarantined)
      .map((open) => ({ routeId: open.routeId, runId: 'waiting', key: '', revision: '', ...over }));
    const ended = claims.map((claim) => ({ ...claim, runIsOver: true }));
    this.diverged.set(itemId, { claims: [...ended, ...waiting, ...made], shadowed, drops, waiting: [] });
  }

  private routeSetFor({ id }: Project, routesVersion: number): RouteSet {
    const key = `${id} ${routesVersion}`;
    let routes = this.routeSets.get(key);
    if (!routes) {
      const inForce = [...this.routes.values()]
        .filter(
          ({ route, inForceSince }) =>
            route.enabled && projectIdsOf(route).includes(id) && (inForceSince?.get(id) ?? 0) <= routesVersion,
        )
        .map(({ route }) => route);
      routes = new RouteSet(inForce.sort(bySelectionOrder).map((route) => this.matcherOf(route)));
      this.routeSets.set(key, routes);
    }
    return routes;
  }

  private matcherOf(route: Route): Matcher {
    const matcher = this.matchers.get(route.id) ?? new Matcher(route);
    this.matchers.set(route.id, matcher);
    return matcher;
  }
}

export interface AgentNames {
  real(routeId: string): string;
  draft(routeId: string): string;
}

/** Pairs an item's real runs with the draft's: first by event and route, then by route, then by event. */
export function compare({ real, draft }: ItemFirings, agents: AgentNames) {
  const differences: DifferenceDto[] = [];
  let unchanged = 0;
  const runOf = ({ routeId }: Firing, side: keyof AgentNames) => ({ routeId, agent: agents[side](routeId) });
  let [lost, gained] = [real, draft];

  for (const keyOf of [
    (f: Firing) => `${f.eventId} ${f.routeId}`,
    (f: Firing) => f.routeId,
    (f: Firing) => String(f.eventId),
  ]) {
    const waiting = new Map<string, Firing[]>();
    for (const firing of gained.toReversed()) {
      if (!waiting.get(keyOf(firing))?.push(firing)) waiting.set(keyOf(firing), [firing]);
    }
    lost = lost.filter((firing) => {
      const twin = waiting.get(keyOf(firing))?.pop();
      if (!twin) return true;
      const [before, after] = [runOf(firing, 'real'), runOf(twin, 'draft')];
      if (before.routeId === after.routeId && before.agent === after.agent) unchanged++;
      else differences.push({ ...twin, kind: 'changes', before, after });
      return false;
    });
    gained = [...waiting.values()].flat().sort((a, b) => a.eventId - b.eventId);
  }
  for (const firing of lost)
    differences.push({ ...firing, kind: 'vanishes', before: runOf(firing, 'real'), after: null });
  for (const firing of gained)
    differences.push({ ...firing, kind: 'appears', before: null, after: runOf(firing, 'draft') });
  return { unchanged, differences };
}
