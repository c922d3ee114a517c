import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { filteredOut, Items, Projects, type Project, type RoutableEvent, type StoredItem } from '#domain/projects';
import { isParked, LineView, UNTRUSTED, type WorkRequest } from '#pipeline/agent-lock';
import { ItemMemories, memoryOf, judgeEvent, isPostedKey, Routes, type ItemState } from '#pipeline/routing';
import { EventLog, type LoggedEvent } from '#platform/events';
import {
  accountKeyOf,
  isChangeTrigger,
  lastingChanges,
  Matcher,
  projectIdsOf,
  RouteSet,
  targetOf,
  triggersOf,
  type Verdict,
} from '#rules';
import { refFrom } from '#sources/registry';
import { finding } from './advice.js';
import type { ExplanationDto, FindingDto, ItemExplanationDto } from './explain.dto.js';
import { UnseenItems } from './unseen-items.js';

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
}

/** A port to what became of an item's work after its run. */
export abstract class ItemNotes {
  abstract notesOn(item: StoredItem): Promise<FindingDto[]>;
}

/** Answers "why did this not fire?" with the functions that decide whether it does. */
@Injectable()
export class Explainer {
  constructor(
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly memories: ItemMemories,
    private readonly lines: LineView,
    private readonly agents: Agents,
    private readonly unseen: UnseenItems,
    private readonly itemNotes: ItemNotes,
  ) {}

  async explain(orgId: string, refOrUrl: string, projectId: string | undefined): Promise<ExplanationDto> {
    const ref = refFrom(refOrUrl.trim());
    const items: ItemExplanationDto[] = [];
    const called = await this.items.byRef(orgId, ref);
    // Repositories on different hosts can have the same name, and then only the URL tells their items apart.
    const atUrl = called.filter(({ snapshot: { url } }) => url && refOrUrl.trim().startsWith(url));
    const keys = new Set((atUrl.length ? atUrl : called).map(({ key }) => key));
    for (const stored of called.filter(({ key }) => keys.has(key))) {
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
    const routes = [];
    for (const one of judged.sort((a, b) => Number(b.matched) - Number(a.matched)).slice(0, ROUTES_SHOWN)) {
      const { route, matched, verdicts } = one;
      routes.push({
        routeId: route.id,
        routeName: route.name,
        matched,
        verdicts,
        obstacles: await this.obstacles(one, facts),
      });
    }

    const filtered = stored.watched && !project.removedAt && filteredOut(project, stored.snapshot);
    const shownIds = new Set<string | null>(routes.map(({ routeId }) => routeId));
    const routeless = facts.state.open.filter((request) => isParked(request) && !shownIds.has(request.routeId));
    const notes = [
      ...(await this.itemNotes.notesOn(stored)),
      ...(await this.waitsOf(routeless)),
      lastError && finding('poll-failing', `the item may be out of date, as polling fails: ${lastError}`),
      filtered && finding('filtered', filtered),
      !all.length && finding('no-routes', `no route names the project ${projectId}`),
    ].filter((note) => typeof note === 'object' && note !== null);
    return { projectId, ref, title, url, state, labels, notes, routes, routeCount: all.length };
  }

  private async waitsOf(requests: WorkRequest[]): Promise<FindingDto[]> {
    const found: FindingDto[] = [];
    for (const { orgId, id, holdCode, status } of requests) {
      const { wait } = await this.lines.one(orgId, id);
      if (wait?.code === 'parked') found.push(finding('parked', `request ${id} is parked: ${wait.reason}`));
      else if (wait) found.push(finding(holdCode ?? wait.code, `request ${id} is ${status}: ${wait.reason}`));
    }
    return found;
  }

  private async obstacles({ route, matcher, event, now, matched }: Judged, facts: ItemFacts): Promise<FindingDto[]> {
    const { project, stored, state, drops } = facts;
    const { orgId } = project;
    const open = state.open.filter(({ routeId }) => routeId === route.id);
    const found = await this.waitsOf(open);

    const claim = state.claims.findLast(({ routeId }) => routeId === route.id);
    if (!matched) return claim ? [...found, finding('duplicate', `it has already run, as ${claim.runId}`)] : found;

    // A transition cannot be judged again, so the decision stored at the time counts beside today's.
    const then = matcher.needsTransition
      ? event?.decision?.candidates?.find(({ routeId }) => routeId === route.id)
      : undefined;
    const [today] = judgeEvent(project, new RouteSet([matcher]), now, memoryOf(state)).candidates;
    const blocked = [today, then].find(
      (candidate) => candidate && !['selected', 'already-waiting'].includes(candidate.verdict),
    );
    const drop = drops.find(({ id, decision }) => decision?.routeId === route.id && id > (event?.id ?? 0));
    if (!open.length) {
      if (blocked) return [finding(blocked.verdict, blocked.detail)];
      if (drop)
        found.push(finding('dropped', `request ${drop.decision?.requestId} was dropped: ${drop.decision?.detail}`));
      else if (matcher.needsTransition && event?.decision && !then && !claim && event.decision.reason !== 'filtered')
        found.push(finding('too-early', 'the change came before the route applied as it is now'));
      if (today?.stranger) found.push(finding(UNTRUSTED, today.stranger));
    }

    const agentRef = targetOf(route);
    const agentProfile = agentRef.profile ?? (await this.agents.profileOfLogin(orgId, accountKeyOf(agentRef)));
    const ahead = await this.lines.obstaclesFor(orgId, {
      agentProfile,
      routeId: route.id,
      itemId: stored.id,
      type: now.type,
    });
    const isNew = ({ code }: { code: string }) => !found.some((earlier) => earlier.code === code);
    return [...found, ...ahead.filter(isNew).map(({ code, reason }) => finding(code, reason))];
  }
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
