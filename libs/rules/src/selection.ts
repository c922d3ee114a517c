import type { Authorship } from './authorship.js';
import { isBead } from './beads.js';
import { updateDrop, type Drop } from './drops.js';
import { blockingMarker, findClaim, foreignMarker, type Claim } from './guard.js';
import { toChanges, type Item } from './item.js';
import type { MarkerRecord } from './markers.js';
import { MatcherIndex } from './matching/matcher-index.js';
import { isChangeTrigger, type Matcher, type MatchInput } from './matching/matcher.js';
import { normalizeName } from './text.js';
import type { Route, TriggerType } from './route/route-schema.js';
import { admitsStrangers, describeStranger, triggeringAction } from './trust.js';

/** Everything about one change of an item that routing needs, as it stood at that moment. */
export interface ItemEvent extends MatchInput {
  revision: string;
  /** The former values of the fields that this change replaced. `changes` says what it did to the lists. */
  replaced?: Partial<Item> | undefined;
  marker: MarkerRecord | null;
  /**
   * Set when a run made the change: our own write, or the agent under its declared login.
   * `orRoutes` are those of the agent's other recent runs on the item, any of which may really have made it.
   */
  own?: { runId: string; routeId: string | null; orRoutes?: string[] | undefined; before: Item } | undefined;
  /** Absent for a posted event, and while it is not yet known, as for backlog. */
  authorship?: Authorship | undefined;
  /** Set when only people without a role made this change. */
  byStranger?: string | undefined;
  /** A caller posted the event through the API, so the item's fields do not come from the tracker. */
  posted?: true;
  /** When set, only these routes are considered. */
  only?: string[];
  /** Someone took this route's done or failed marker off, which releases its claim. */
  rearm?: string;
}

/** What routing remembers of an item. */
export interface RoutingMemory {
  claims: Claim[];
  shadowed: string[];
  drops?: Drop[] | undefined;
  /** The item's requests that have not had their turn. A quarantined one is a stranger's, held for a person. */
  waiting: { routeId: string; quarantined: boolean }[];
}

export const OBSTACLES = ['own-change', 'duplicate', 'already-waiting', 'dropped', 'marker', 'shadowed'] as const;
export type Obstacle = (typeof OBSTACLES)[number];

export const ALREADY_WAITING = { verdict: 'already-waiting', detail: 'its request is already in the line' } as const;

/** A route whose clauses matched, and what became of it. */
export interface Candidate {
  routeId: string;
  verdict: 'selected' | Obstacle;
  detail: string;
  /** Set when the person who triggered the route may not fire it. It gives the reason. */
  stranger?: string | undefined;
}

export interface Selection {
  winner: Route | undefined;
  /** In selection order. */
  candidates: Candidate[];
  claims: Claim[];
  shadowed: string[];
  drops: Drop[];
}

/** A project's enabled routes, in selection order. */
export class RouteSet {
  private readonly byId: Map<string, Matcher>;
  private readonly indexes = new Map<TriggerType, MatcherIndex>();
  private names: Set<string> | undefined;

  constructor(readonly matchers: readonly Matcher[]) {
    this.byId = new Map(matchers.map((matcher) => [matcher.route.id, matcher]));
  }

  get(routeId: string): Matcher | undefined {
    return this.byId.get(routeId);
  }

  /** Whether some route asks for this label, login or other name. */
  asksFor(name: string): boolean {
    this.names ??= new Set(this.matchers.flatMap((matcher) => matcher.needs().flatMap(({ names }) => names)));
    return this.names.has(normalizeName(name));
  }

  /** Returns every route that matches, and a few that may not, in selection order. */
  couldMatch(matchInput: MatchInput): Matcher[] {
    const { type } = matchInput;
    const index =
      this.indexes.get(type) ?? new MatcherIndex(this.matchers.filter(({ route }) => route.trigger.type === type));
    this.indexes.set(type, index);
    return index.couldMatch(matchInput);
  }
}

/** Picks the one route that an event fires, says why each other match did not, and returns the new memory. */
export function selectRoute(routes: RouteSet, event: ItemEvent, memory: RoutingMemory): Selection {
  const claims = memory.claims.flatMap((claim) => updateClaim(claim, routes.get(claim.routeId), event));
  const shadowed = new Set(memory.shadowed.filter((routeId) => routes.get(routeId)?.holds(event.item) ?? true));
  const { waiting } = memory;
  const drops = (memory.drops ?? []).flatMap((drop) => {
    const matcher = routes.get(drop.routeId);
    const isByStranger = !!matcher && !!strangerReason(matcher.route, event, { claims, waiting });
    return updateDrop(drop, matcher, event, isByStranger);
  });
  const current = { claims, shadowed, waiting, drops };
  const candidates: Candidate[] = [];
  const free: { matcher: Matcher; candidate: Candidate }[] = [];

  for (const matcher of routes.couldMatch(event)) {
    const { route } = matcher;
    if ((event.only && !event.only.includes(route.id)) || !matcher.matches(event)) continue;
    const stranger = strangerReason(route, event, current);
    const obstacle = findObstacle(matcher, event, current, !!stranger);
    const candidate: Candidate = { routeId: route.id, ...(obstacle ?? SELECTED), stranger };
    candidates.push(candidate);
    if (!obstacle) free.push({ matcher, candidate });
    // When a route's own write made the item match, the next unrelated edit must not fire the route.
    const unclaimed = route.guard.refire === 'while-matched' && !findClaim(route, event, claims);
    if (event.own?.routeId === route.id && unclaimed && !matcher.needsTransition) shadowed.add(route.id);
  }

  // A route that a stranger triggered would only be held, so it must not win over one that can run.
  const first = Math.max(
    0,
    free.findIndex(({ candidate }) => !candidate.stranger),
  );
  const winner = free[first]?.matcher.route;
  for (const [index, { matcher, candidate }] of free.entries()) {
    if (index === first) continue;
    Object.assign(candidate, { verdict: 'shadowed', detail: `route ${winner?.id} came first` });
    const isWaiting = memory.waiting.some(({ routeId }) => routeId === candidate.routeId);
    if (index > first && !matcher.needsTransition && !isWaiting) shadowed.add(candidate.routeId);
  }
  return { winner, candidates, claims, shadowed: [...shadowed], drops };
}

const SELECTED = { verdict: 'selected', detail: 'the first matching route that is free to fire' } as const;

/** Updates a claim for the event. Returns an empty list once the claim is released. */
function updateClaim(claim: Claim, matcher: Matcher | undefined, event: ItemEvent): Claim[] {
  if (event.rearm === claim.routeId) return [];
  // Closing a bead ends the work on it, so whoever reopens it asks for the work again.
  if (isBead(event.item) && event.item.isClosed && matcher?.route.trigger.type === 'ticket') return [];
  if (matcher?.route.guard.refire !== 'while-matched') return [claim];
  if (!matcher.holds(event.item)) return claim.runIsOver ? [] : [{ ...claim, lapsed: true }];
  // A transition matches for one event only, so the item has stopped matching by the next.
  const isMomentary = matcher.needsTransition && isChangeTrigger(matcher.route.trigger.type);
  if (!claim.lapsed && !isMomentary) return [claim];
  // A new review request starts a new round even while the last run is ending. Other changes during a run do not.
  const isNewRound = claim.runIsOver || matcher.route.trigger.type === 'pr_review_requested';
  return isNewRound && event.own?.routeId !== claim.routeId ? [] : [{ ...claim, lapsed: false }];
}

type CurrentMemory = Omit<RoutingMemory, 'shadowed'> & { shadowed: Set<string> };

function strangerReason(
  route: Route,
  event: ItemEvent,
  { claims, waiting }: Pick<RoutingMemory, 'claims' | 'waiting'>,
): string | undefined {
  // Only someone with a role can take a marker off.
  if (route.guard.trust === 'anyone' || !event.authorship || !admitsStrangers(event) || event.rearm) return undefined;
  const { trusted, by } = triggeringAction(route, event, event.authorship);
  if (!trusted) return describeStranger(by, event);
  // A maintainer's label allows one run, and not another for each of a stranger's later edits or reopenings.
  const hasFired = [...claims, ...waiting].some(({ routeId }) => routeId === route.id);
  const isRepeat = route.guard.refire === 'while-matched' || (route.guard.refire === 'per-change' && hasFired);
  return isRepeat && event.byStranger ? describeStranger(event.byStranger, event) : undefined;
}

function findObstacle(
  matcher: Matcher,
  event: ItemEvent,
  { claims, shadowed, waiting, drops }: CurrentMemory,
  byStranger: boolean,
): Omit<Candidate, 'routeId'> | undefined {
  const { route } = matcher;
  const { own, item, revision } = event;
  if (own && (own.routeId === route.id || own.orRoutes?.includes(route.id)))
    return { verdict: 'own-change', detail: `its own run ${own.runId} made this change` };
  if (
    own &&
    isChangeTrigger(event.type) &&
    matcher.matches({ type: event.type, item: own.before, changes: toChanges({}) })
  ) {
    return { verdict: 'own-change', detail: `run ${own.runId} made this change, and the route matched before it` };
  }
  const claim = findClaim(route, { revision, link: own?.runId }, claims);
  if (claim) return { verdict: 'duplicate', detail: `it has already run, as ${claim.runId}` };
  // A waiting request counts as a claim, so a busy agent never changes which route wins.
  const isWaiting = waiting.some(({ routeId, quarantined }) => routeId === route.id && (byStranger || !quarantined));
  if (isWaiting && route.guard.refire !== 'per-change') {
    return ALREADY_WAITING;
  }
  const drop = drops?.find(({ routeId }) => routeId === route.id);
  if (drop) return { verdict: 'dropped', detail: `request ${drop.requestId} was dropped by ${drop.by}` };
  // A reopened bead still carries our marker, so there the claim alone says that the route has run.
  const marker = (isBead(item) ? foreignMarker : blockingMarker)(route, item, event.marker);
  if (marker) return { verdict: 'marker', detail: `the item carries ${marker}` };
  if (shadowed.has(route.id) && !matcher.needsTransition) {
    return { verdict: 'shadowed', detail: 'another route came first when it began to match' };
  }
  return undefined;
}
