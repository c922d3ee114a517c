import { Injectable } from '@nestjs/common';
import { Items, Projects, type RoutableEvent, type StoredItem } from '#domain/projects';
import { Runs } from '#domain/runs';
import { Requests, UNTRUSTED, type WorkRequest } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { EventLog, type Decision } from '#platform/events';
import { conflict } from '#platform/http';
import { isChangeTrigger, isOccurrenceTrigger, Matcher, targetOf, type Route } from '#rules';
import { refFrom } from '#sources/registry';
import { RouteRenames } from '../absence/route-renames.js';
import { workFor, type RouteWork } from '../route-work.js';
import { Routes } from '../routes/routes.js';
import { isHeldAsUntrusted } from '../trust-check.js';

const EVENTS_CONSULTED = 100;

/** Runs a route on an item because a person asks, whether or not it has run there, and whichever marker the item has. */
@Injectable()
export class Reruns {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly routes: Routes,
    private readonly requests: Requests,
    private readonly runs: Runs,
    private readonly renames: RouteRenames,
  ) {}

  /** Returns the request's id. Asking again while that request is open returns the same one. */
  ask(orgId: string, routeId: string, refOrUrl: string, actor: string): Promise<string> {
    return this.db.transaction(async () => {
      const ref = refFrom(refOrUrl.trim());
      const found = await this.routes.itemOf(orgId, (await this.routes.get(orgId, routeId)).definition, ref);
      const { projectId } = found.snapshot;
      const project = await this.projects.lockById(orgId, projectId);
      // Read again under the project's lock, which every change to the route takes.
      const route = (await this.routes.get(orgId, routeId)).definition;
      if (!route.enabled)
        throw conflict('route_unavailable', `The route "${routeId}" is switched off. Enable it first.`);
      await this.renames.catchUpWithHistory(orgId, projectId, found.id);
      const item = await this.items.lock(found.id);

      const earlier = await this.requests.latestOf<RouteWork>(orgId, item.id, routeId);
      const run = earlier?.runId ? await this.runs.get(orgId, earlier.runId) : undefined;
      if (run && !run.endedAt) throw conflict('already_running', `The route is running on ${ref} now, as ${run.id}.`);
      const work = { ...(await this.workOn(item, route, earlier)), askedBy: actor };
      if (!work.posted && project.removedAt)
        throw conflict('project_removed', `The project "${projectId}" was removed. Put it back first.`);
      if (!work.posted && !item.watched) throw conflict('item_gone', `${ref} is gone, or no longer watched.`);

      await this.items.forgetDrop(item, routeId);
      // A stranger's text that was cleared for the earlier run is cleared for this one. Any other is vetted as usual.
      const isCleared = !!run && !run.trigger.byStranger;
      const open = (await this.requests.openFor<RouteWork>([item.id])).find(
        (request) => request.routeId === routeId && !(isCleared && isHeldAsUntrusted(request)),
      );
      if (!open) return this.add(item, route, work, isCleared);
      const asked: RouteWork = { ...open.work, askedBy: actor };
      await this.requests.update({ ...open, work: asked });
      return open.id;
    });
  }

  /** Reuses what the route last worked on or matched on the item, so that a comment or a payload reaches the prompt again. */
  private async workOn(
    item: StoredItem,
    route: Route,
    earlier: WorkRequest<RouteWork> | undefined,
  ): Promise<RouteWork> {
    const { type } = route.trigger;
    const matchInput = earlier?.work.type === type ? earlier.work : await this.lastMatch(item, route);
    if (!matchInput && isOccurrenceTrigger(type))
      throw conflict(
        'never_triggered',
        `The route answers a ${type} event, and ${item.snapshot.ref} has had none for it.`,
      );
    const revision = String(item.revision);
    return {
      ...(matchInput ?? { kind: 'route', type, changes: null, revision }),
      ...(isChangeTrigger(type) && !matchInput?.posted && { revision }),
      link: undefined,
      resumes: undefined,
      wasClosed: item.snapshot.isClosed,
    };
  }

  private async lastMatch(item: StoredItem, route: Route): Promise<RouteWork | undefined> {
    const matcher = new Matcher(route);
    const events = await this.log.routedOn<RoutableEvent>(item.id, EVENTS_CONSULTED);
    const event = events.find(({ data }) => matcher.matches(data));
    return event && workFor(event.data);
  }

  private async add(item: StoredItem, route: Route, work: RouteWork & { askedBy: string }, isCleared: boolean) {
    const { ref, title } = work.posted ?? item.snapshot;
    const about = { orgId: item.orgId, projectId: item.snapshot.projectId, itemId: item.id, ref };
    const { id } = await this.requests.add({
      ...about,
      itemKey: item.key,
      routeId: route.id,
      priority: route.priority,
      target: targetOf(route),
      waived: isCleared ? [UNTRUSTED] : [],
      title,
      work,
    });
    const detail = `${work.askedBy} asked for a run of route "${route.name}"`;
    const decision: Decision = { outcome: 'dispatched', detail, routeId: route.id, requestId: id };
    await this.log.append([{ ...about, type: 'request.made', actor: work.askedBy, cause: 'api', decision }]);
    return id;
  }
}
