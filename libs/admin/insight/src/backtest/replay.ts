import type { Project, RoutableEvent } from '#domain/projects';
import { UNTRUSTED } from '#pipeline/agent-lock';
import { judgeAfterFilters, type MemoryRecord } from '#pipeline/routing';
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

/** A route to replay. One whose decisions the draft does not touch has applied only since its last edit. */
export interface Replayed {
  route: Route;
  /** By project. Absent for a route that the draft adds or changes. */
  inForceSince?: ReadonlyMap<string, number> | undefined;
}

/** A run that an event started, or would have. */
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

/** The route that the event made a request for. A stranger's request does not count, since it blocks no other. */
const firedBy = ({ outcome, reason, routeId }: Decision) =>
  outcome === 'skipped' || reason === UNTRUSTED ? undefined : routeId;

/**
 * The route of the run that the draft's decision leads to. A request that was really made ends as it really did, unless the draft
 * lifts what held it. Any other is taken to run, unless it is a stranger's.
 */
function draftRunOf(draft: Decision, real: Decision, realRun: string | undefined): string | undefined {
  if (draft.outcome === 'skipped') return undefined;
  if (real.outcome === 'skipped' || draft.routeId !== real.routeId) return firedBy(draft);
  if (draft.reason === real.reason) return realRun;
  const isHoldLifted = real.reason === UNTRUSTED || real.reason === 'approval';
  return firedBy(draft) && (isHoldLifted ? draft.routeId : realRun);
}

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

  /** `ran` is whether the event's request became a run. `causeEventId` is the event that started the run whose own change this is. */
  take(project: Project, event: LoggedEvent<RoutableEvent>, ran: boolean, causeEventId: number | undefined): void {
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
    const realRun = ran ? real.routeId : undefined;
    fire(firings.real, realRun);

    // An earlier version of some route decided this event, and that version is no part of the comparison.
    const isHistory = (real.candidates ?? []).some(({ routeId }) => !routes.get(routeId) && !this.edited.has(routeId));
    if (isHistory)
      return fire(
        firings.draft,
        this.edited.has(real.routeId ?? '') && !routes.get(real.routeId ?? '') ? undefined : realRun,
      );

    const memory = this.diverged.get(itemId) ?? recorded;
    const neverHappened = causeEventId !== undefined && this.vanishedEvents.has(causeEventId);
    const { decision, winner, claims, shadowed, drops } = judgeAfterFilters(
      // The project's filters are no part of the draft, so they apply as they did then.
      real.reason === 'filtered' ? real.detail : undefined,
      routes,
      neverHappened ? { ...data, only: [] } : data,
      memory,
    );
    // Where no edited route has a part, the event ends as it did, also if a save's pass had kept some routes from it.
    const hasPart = [real, decision].some(({ candidates }) =>
      candidates?.some(({ routeId }) => this.edited.has(routeId)),
    );
    if (!hasPart && !neverHappened && !this.diverged.has(itemId)) return fire(firings.draft, realRun);

    const routeId = firedBy(decision);
    const draftRun = draftRunOf(decision, real, realRun);
    fire(firings.draft, draftRun);
    const agrees = routeId === firedBy(real) && decision.routeId === real.routeId;
    if (!agrees) this.differing++;
    if (agrees && !this.diverged.has(itemId) && verdictsOf(decision) === verdictsOf(real)) return;

    if (!draftRun && realRun && !claims.some((claim) => claim.routeId === real.routeId))
      this.vanishedEvents.add(eventId);
    const change = { revision: data.revision, link: data.own?.runId };
    const over = { runIsOver: true, lapsed: false };
    const made =
      winner && (routeId ?? draftRun)
        ? [{ routeId: winner.id, runId: `draft ${eventId}`, key: claimKey(winner, change), ...change, ...over }]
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
