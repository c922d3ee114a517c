import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { filteredOut, Items, Projects, type Project, type RoutableEvent, type StoredItem } from '#domain/projects';
import { isParked, LineView, toRequestDto, UNTRUSTED, type WorkRequest } from '#pipeline/agent-lock';
import {
  ItemMemories,
  memoryOf,
  judgeEvent,
  isPostedKey,
  obstacleTo,
  Routes,
  SharedItems,
  type ItemState,
} from '#pipeline/routing';
import { Database } from '#platform/database';
import { EventLog, type LoggedEvent } from '#platform/events';
import {
  accountKeyOf,
  admitsStrangers,
  isChangeTrigger,
  lastingChanges,
  Matcher,
  projectIdsOf,
  RouteSet,
  targetOf,
  triggersOf,
  type Claim,
  type Route,
  type Verdict,
} from '#rules';
import { refFrom } from '#sources/registry';
import { finding } from './advice.js';
import type { ExplanationDto, FindingDto, ItemExplanationDto } from './explain.dto.js';
import { UnseenItems } from './unseen-items.js';

const ITEMS_SHOWN = 50;
const ROUTES_SHOWN = 200;
const EVENTS_CONSULTED = 100;

/** All that is known of one item. */
interface ItemFacts {
  project: Project;
  stored: StoredItem;
  state: ItemState;
  /** Newest first. */
  events: LoggedEvent<RoutableEvent>[];
  drops: LoggedEvent[];
  /** Routing has yet to judge a change of the item, or the item after a save. */
  isUndecided: boolean;
}

/** A port to what became of an item's work after its run. */
export abstract class ItemNotes {
  abstract notesOn(item: StoredItem): Promise<Pick<FindingDto, 'code' | 'reason' | 'advice'>[]>;
}

/** Answers "why did this not fire?" with the functions that decide whether it does. */
@Injectable()
export class Explainer {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly memories: ItemMemories,
    private readonly lines: LineView,
    private readonly agents: Agents,
    private readonly sharedItems: SharedItems,
    private readonly unseen: UnseenItems,
    private readonly itemNotes: ItemNotes,
  ) {}

  async explain(orgId: string, refOrUrl: string, projectId: string | undefined): Promise<ExplanationDto> {
    const ref = refFrom(refOrUrl.trim());
    const items: ItemExplanationDto[] = [];
    const called = await this.items.meantBy(orgId, ref);
    // Repositories on different hosts can have the same name, and then only the URL tells their items apart.
    const atUrl = called.filter(({ snapshot: { url } }) => url && refOrUrl.trim().startsWith(url));
    const keys = new Set((atUrl.length ? atUrl : called).map(({ key }) => key));
    for (const stored of called.filter(({ key }) => keys.has(key))) {
      if (items.length === ITEMS_SHOWN) break;
      // An item that we no longer watch is explained as unseen. One that was only ever posted has no other source.
      const isCurrent = stored.watched || isPostedKey(stored.key);
      const project = isCurrent ? await this.projects.byUid(stored.projectUid) : undefined;
      if (!project || project.id !== (projectId ?? project.id)) continue;
      // A removed project's items are shown only for the sake of their parked requests.
      if (project.removedAt && stored.watched && !(await this.lines.openOn(orgId, [stored.id])).length) continue;
      items.push(await this.explainItem(project, stored));
    }
    if (items.length) return { ref, items, unseen: [] };
    const projects = projectId ? [await this.projects.get(orgId, projectId)] : await this.projects.list(orgId);
    return { ref, items, unseen: await this.unseen.explain(projects, ref) };
  }

  private async explainItem(project: Project, stored: StoredItem): Promise<ItemExplanationDto> {
    const { ref, title, url, state, labels } = stored.snapshot;
    const { orgId, id: projectId, lastError } = project;
    const facts: ItemFacts = {
      project,
      stored,
      // This is read first, so that whatever is decided meanwhile shows in the reads below.
      isUndecided: await this.isUndecided(stored),
      state: (await this.memories.lock([stored.id])).get(stored.id)!,
      events: await this.log.routedOn(stored.id, EVENTS_CONSULTED),
      drops: await this.log.list(
        orgId,
        { projectId, ref, itemIds: [stored.id], type: 'request.dropped' },
        undefined,
        EVENTS_CONSULTED,
      ),
    };
    const all = (await this.routes.list(orgId)).filter(({ definition }) =>
      projectIdsOf(definition).includes(projectId),
    );
    const judged = all.map(({ definition }) => judge(new Matcher(definition), facts));
    const names = new Map(all.map(({ id, definition }) => [id, definition.name]));
    // An id that the server made up tells a reader nothing.
    const withNames = (text: string) => text.replace(/\brt_\w+/g, (id) => names.get(id) ?? id);
    const routes = [];
    for (const one of judged.sort((a, b) => Number(b.matched) - Number(a.matched)).slice(0, ROUTES_SHOWN)) {
      const { route, matched, verdicts } = one;
      routes.push({
        routeId: route.id,
        routeName: route.name,
        matched,
        verdicts,
        obstacles: (await this.obstacles(one, facts)).map((found) => ({ ...found, reason: withNames(found.reason) })),
      });
    }

    const filtered = stored.watched && !project.removedAt && filteredOut(project, stored.snapshot);
    const shownIds = new Set<string | null>(routes.map(({ routeId }) => routeId));
    const routeless = facts.state.open.filter((request) => isParked(request) && !shownIds.has(request.routeId));
    const notes = [
      ...(await this.itemNotes.notesOn(stored)).map((note) => ({ ...note, remedy: null, request: null, paused: null })),
      ...(await this.waitsOf(routeless)),
      lastError && finding('poll-failing', `the item may be out of date, as polling fails: ${lastError}`),
      filtered && finding('filtered', filtered),
      !all.length && finding('no-routes', `no route names the project ${projectId}`),
    ].filter((note) => typeof note === 'object' && note !== null);
    return { projectId, ref, title, url, state, labels, notes, routes, routeCount: all.length };
  }

  private async isUndecided({ id, projectUid }: StoredItem): Promise<boolean> {
    const found = await this.db.sql`
      SELECT FROM events WHERE project_uid = ${projectUid} AND decision IS NULL AND item_id = ${id}
      UNION ALL SELECT FROM save_passes WHERE project_uid = ${projectUid} AND last_item_id >= ${id}`;
    return found.length > 0;
  }

  /** A request that is next in its line waits for nothing. One that was dropped a moment ago says so. */
  private async waitsOf(requests: WorkRequest[]): Promise<FindingDto[]> {
    const found: FindingDto[] = [];
    for (const { orgId, id } of requests) {
      const request = toRequestDto(await this.lines.one(orgId, id));
      const { status, heldFor, waitingFor, reason, routeId, agentProfile } = request;
      if (status === 'started' || waitingFor === 'next') continue;
      const code = (status === 'held' ? heldFor : waitingFor) ?? status;
      found.push(finding(code, `its request is ${status}: ${reason}`, { request, routeId, agentProfile }));
    }
    return found;
  }

  /** For a route that matches, this is empty only if the route has a request that is about to start. */
  private async obstacles(judged: Judged, facts: ItemFacts): Promise<FindingDto[]> {
    const { route, matcher, event, now, matched } = judged;
    const { project, stored, state } = facts;
    const { orgId } = project;
    const open = state.open.filter(({ routeId }) => routeId === route.id);
    const found = await this.waitsOf(open);

    const claim = state.claims.findLast(({ routeId }) => routeId === route.id);
    if (!matched) return claim ? [...found, hasRun(claim)] : found;

    if (open.length) found.push(...(await this.doubtsAtTurn(open, route, facts)));
    else {
      const { decision, candidates } = judgeEvent(project, new RouteSet([matcher]), now, memoryOf(state));
      if (decision.reason === 'filtered') return [finding('filtered', decision.detail)];
      // A transition cannot be judged again, so the decision stored at the time counts beside today's.
      const then = matcher.needsTransition ? candidateIn(event, route) : undefined;
      const [today] = candidates;
      const blocked = [today, then].find(
        (candidate) => candidate && !['selected', 'already-waiting'].includes(candidate.verdict),
      );
      if (blocked) return [finding(blocked.verdict, blocked.detail)];
      found.push(whyNoRequest(judged, facts, claim));
      if (today?.stranger) found.push(finding(UNTRUSTED, today.stranger));
    }

    const agentRef = targetOf(route);
    const agentProfile = agentRef.profile ?? (await this.agents.profileOfLogin(orgId, accountKeyOf(agentRef)));
    const subject = { agentProfile, routeId: route.id };
    const ahead = await this.lines.obstaclesFor(orgId, {
      ...subject,
      itemId: stored.id,
      type: now.type,
      depth: open[0]?.depth,
    });
    const isNew = ({ code }: { code: string }) => !found.some((earlier) => earlier.code === code);
    return [...found, ...ahead.filter(isNew).map(({ code, reason }) => finding(code, reason, subject))];
  }

  /** What the check at a request's turn would find, if that turn came now. */
  private async doubtsAtTurn(
    open: ItemState['open'],
    route: Route,
    { project, stored }: ItemFacts,
  ): Promise<FindingDto[]> {
    const found: FindingDto[] = [];
    for (const { orgId, id, work } of open.filter((request) => !isParked(request))) {
      const lapse =
        obstacleTo(route, project, stored, work) ??
        (work.askedBy ? undefined : await this.sharedItems.takenElsewhere(route, stored));
      if (!lapse) continue;
      const request = toRequestDto(await this.lines.one(orgId, id));
      found.push(finding('lapsed', `its request will be dropped at its turn: ${lapse}`, { request }));
    }
    const isUnvetted = open.some(
      ({ status, work, deferredFor }) => status === 'waiting' && !work.posted && !deferredFor,
    );
    if (isUnvetted && !stored.authorship && admitsStrangers({ item: stored.snapshot }))
      found.push(finding('deferred', 'who triggered it is looked up at its turn, and a stranger would have it held'));
    return found;
  }
}

const hasRun = ({ runId }: Claim) => finding('duplicate', `it has already run, as ${runId}`);

const candidateIn = (event: Judged['event'], route: Route) =>
  event?.decision?.candidates?.find(({ routeId }) => routeId === route.id);

/** Only an event makes a request. So a route that matches, is free to fire and has no request will not run by itself. */
function whyNoRequest(
  { route, matcher, event }: Judged,
  { drops, isUndecided }: ItemFacts,
  claim: Claim | undefined,
): FindingDto {
  if (isUndecided) return finding('undecided', 'a change or a save has yet to be judged');
  const drop = drops.find(({ id, decision }) => decision?.routeId === route.id && id > (event?.id ?? 0));
  if (drop) return finding('dropped', `its request was dropped: ${drop.decision?.detail}`);
  if (matcher.needsTransition && event && !candidateIn(event, route))
    return finding('too-early', 'the change came before the route applied as it is now');
  return claim
    ? hasRun(claim)
    : finding('not-triggered', 'nothing has triggered the route since it became free to fire');
}

type Judged = ReturnType<typeof judge>;

/** Matches the route against the item as it is now, with the latest event that matched, or else the latest of its type. */
function judge(matcher: Matcher, { stored, events }: ItemFacts) {
  const { route } = matcher;
  const wanted = route.trigger.type;
  const ofType = events.filter(({ type }) => type === wanted);
  const event = ofType.find(({ data }) => matcher.matches(data)) ?? ofType[0];
  const { posted, changes = null, occurrences, payload, own } = event?.data ?? {};
  const item = posted && event ? event.data.item : stored.snapshot;
  const raised = triggersOf(item);
  const type = isChangeTrigger(wanted) && !posted && !raised.includes(wanted) ? raised[0] : wanted;
  const revision = isChangeTrigger(type) && !posted ? String(stored.revision) : (event?.data.revision ?? '');
  const now: RoutableEvent = {
    type,
    item,
    revision,
    occurrences,
    payload,
    posted,
    marker: stored.marker,
    authorship: stored.authorship ?? undefined,
    changes: posted ? changes : changes && lastingChanges(changes, item),
    own: matcher.needsTransition ? own : undefined,
  };
  const neverHappened: Verdict = {
    clause: 'trigger.type',
    expected: wanted,
    actual: 'no such event yet',
    passed: false,
  };
  const verdicts = matcher.verdicts(now);
  if (!event && !isChangeTrigger(wanted)) verdicts[0] = neverHappened;
  return { route, matcher, event, now, verdicts, matched: verdicts.every(({ passed }) => passed) };
}
