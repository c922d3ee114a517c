import type { Authorship } from './authorship.js';
import { isBead } from './beads.js';
import { ageDrop, type Drop } from './drops.js';
import { blockingMarker, findClaim, foreignMarker, type Claim } from './guard.js';
import { toChanges, type Item } from './item.js';
import type { MarkerRecord } from './markers.js';
import { MatcherIndex } from './matching/matcher-index.js';
import { isChangeTrigger, type Matcher, type MatchInput } from './matching/matcher.js';
import type { Route, TriggerType } from './route/route-schema.js';
import { admitsStrangers, describeStranger, triggeringAction } from './trust.js';

/** Everything about one change of an item that routing needs, as it stood at that moment. */
export interface ItemEvent extends MatchInput {
  revision: string;
  marker: MarkerRecord | null;
  /**
   * Set when a run made the change: our own write, or the agent under its declared login.
   * `orRoutes` are those of the agent's other recent runs on the item, any of which may really have made it.
   */
  own?: { runId: string; routeId: string | null; orRoutes?: string[] | undefined; before: Item } | undefined;
  /** Absent while it is not yet known, as for backlog, and for what a caller posted. */
  authorship?: Authorship | undefined;
  /** Set when only people without a role made this change. */
  byStranger?: string | undefined;
  /** A caller posted it, so its item is the caller's word and not the tracker's. */
  posted?: true;
  /** Judge these routes alone. */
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
  /** Why whoever satisfied the route may not fire it. */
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

  constructor(readonly matchers: readonly Matcher[]) {
    this.byId = new Map(matchers.map((matcher) => [matcher.route.id, matcher]));
  }

  get(routeId: string): Matcher | undefined {
    return this.byId.get(routeId);
  }

  /** Every route that matches, and few others, in selection order. */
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
  const claims = memory.claims.flatMap((claim) => ageClaim(claim, routes.get(claim.routeId), event));
  const shadowed = new Set(memory.shadowed.filter((routeId) => routes.get(routeId)?.holds(event.item) ?? true));
  const { waiting } = memory;
  const drops = (memory.drops ?? []).flatMap((drop) => {
    const matcher = routes.get(drop.routeId);
    const isStrangers = !!matcher && !!strangerBehind(matcher.route, event, { claims, waiting });
    return ageDrop(drop, matcher, event, isStrangers);
  });
  const standing = { claims, shadowed, waiting, drops };
  const candidates: Candidate[] = [];
  const free: { matcher: Matcher; candidate: Candidate }[] = [];

  for (const matcher of routes.couldMatch(event)) {
    const { route } = matcher;
    if ((event.only && !event.only.includes(route.id)) || !matcher.matches(event)) continue;
    const stranger = strangerBehind(route, event, standing);
    const obstacle = findObstacle(matcher, event, standing, !!stranger);
    const candidate: Candidate = { routeId: route.id, ...(obstacle ?? SELECTED), stranger };
    candidates.push(candidate);
    if (!obstacle) free.push({ matcher, candidate });
    // A stretch of matching that the route began by itself must not be fired by the next unrelated edit.
    const unclaimed = route.guard.refire === 'while-matched' && !findClaim(route, event, claims);
    if (event.own?.routeId === route.id && unclaimed && !matcher.needsTransition) shadowed.add(route.id);
  }

  // A stranger's match would only be held, so it must not swallow one that can run.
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

/** The claim as it stands after the event; nothing, once released. */
function ageClaim(claim: Claim, matcher: Matcher | undefined, event: ItemEvent): Claim[] {
  if (event.rearm === claim.routeId) return [];
  // Closing a bead ends the work on it, so whoever reopens it asks for the work again.
  if (isBead(event.item) && event.item.isClosed && matcher?.route.trigger.type === 'ticket') return [];
  if (matcher?.route.guard.refire !== 'while-matched') return [claim];
  if (!matcher.holds(event.item)) return claim.runIsOver ? [] : [{ ...claim, lapsed: true }];
  // A transition matches for one event only, so its stretch is over by the next.
  const isMomentary = matcher.needsTransition && isChangeTrigger(matcher.route.trigger.type);
  if (!claim.lapsed && !isMomentary) return [claim];
  // Asking for a review again is a new round even while the last one is winding up; other flapping in mid-run is not.
  const newStretch = claim.runIsOver || matcher.route.trigger.type === 'pr_review_requested';
  return newStretch && event.own?.routeId !== claim.routeId ? [] : [{ ...claim, lapsed: false }];
}

type Standing = Omit<RoutingMemory, 'shadowed'> & { shadowed: Set<string> };

function strangerBehind(
  route: Route,
  event: ItemEvent,
  { claims, waiting }: Pick<RoutingMemory, 'claims' | 'waiting'>,
): string | undefined {
  // Only someone with a role can take a marker off.
  if (route.guard.trust === 'anyone' || !event.authorship || !admitsStrangers(event) || event.rearm) return undefined;
  const { trusted, by } = triggeringAction(route, event, event.authorship);
  if (!trusted) return describeStranger(by);
  // A maintainer's label allows one run, and not another for each of a stranger's later edits or reopenings.
  const hasFired = [...claims, ...waiting].some(({ routeId }) => routeId === route.id);
  const isRepeat = route.guard.refire === 'while-matched' || (route.guard.refire === 'per-change' && hasFired);
  return isRepeat && event.byStranger ? describeStranger(event.byStranger) : undefined;
}

function findObstacle(
  matcher: Matcher,
  event: ItemEvent,
  { claims, shadowed, waiting, drops }: Standing,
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
  // A waiting request stands in for the claim, so a busy agent never changes which route wins.
  const standsIn = waiting.some(({ routeId, quarantined }) => routeId === route.id && (byStranger || !quarantined));
  if (standsIn && route.guard.refire !== 'per-change') {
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
