import { Injectable } from '@nestjs/common';
import { Items, type Project, type Writer } from '#domain/projects';
import { Runs } from '#domain/runs';
import { Budgets, Pauses, Requests } from '#pipeline/agent-lock';
import { EventLog } from '#platform/events';
import { findRenames, type Rename, type Route } from '#rules';
import { Claims } from '../claims.js';
import { MissedTriggers, type ReturningRoute } from './missed-triggers.js';
import { RemovedRoutes } from './removed-routes.js';

/** Lets a new route continue from a removed one: the route that had its id, or the route that it renames. */
@Injectable()
export class RouteReturns {
  constructor(
    private readonly log: EventLog,
    private readonly removedRoutes: RemovedRoutes,
    private readonly missed: MissedTriggers,
    private readonly claims: Claims,
    private readonly items: Items,
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly pauses: Pauses,
    private readonly budgets: Budgets,
  ) {}

  /** `added` are stored, and `removedIds` went in the same save. The caller holds the projects' locks. */
  async resume(writer: Writer, projects: Project[], added: Route[], removedIds: string[]): Promise<void> {
    if (!added.length) return;
    const { orgId } = writer;
    const [addedIds, justRemoved] = [new Set(added.map(({ id }) => id)), new Set(removedIds)];
    const removed = await this.removedRoutes.of(
      orgId,
      projects.map(({ id }) => id),
    );
    const removedById = new Map(removed.map((route) => [route.id, route]));
    const unmatched = removed.filter(({ id }) => !addedIds.has(id)).map(({ definition }) => definition);
    const renames = findRenames(
      added.filter(({ id }) => !removedById.has(id)),
      unmatched.filter(({ id }) => justRemoved.has(id)),
      unmatched.filter(({ id }) => !justRemoved.has(id)),
    );
    const formerIds = new Map(renames.map(({ from, to }) => [to.id, from.id]));

    for (const project of projects) {
      const isHere = ({ trigger }: Route) => trigger.projectId === project.id;
      for (const rename of renames.filter(({ to }) => isHere(to))) await this.rename(writer, project, rename);
      const returning = added.filter(isHere).flatMap((route): ReturningRoute[] => {
        const former = removedById.get(formerIds.get(route.id) ?? route.id);
        return former && isHere(former.definition) ? [{ route, removed: former }] : [];
      });
      for (const { route, removed } of returning) await this.removedRoutes.restore(orgId, route.id, removed);
      await this.missed.raise(
        project,
        returning.filter(({ removed }) => !justRemoved.has(removed.id)),
      );
    }
    await this.removedRoutes.forget(orgId, [...addedIds, ...formerIds.values()]);
  }

  /** Moves everything that is stored under a route's id to the new id. */
  private async rename(writer: Writer, project: Project, { from, to }: Rename): Promise<void> {
    const { orgId, actor, owner } = writer;
    await this.runs.renameRoute(orgId, from.id, to.id);
    await this.items.renameRoute(project.uid, from.id, to.id);
    await this.claims.renameRoute(project.uid, from.id, to.id);
    await this.requests.renameRoute(orgId, from.id, to.id);
    await this.pauses.renameRoute(orgId, from.id, to.id);
    await this.budgets.renameRoute(writer, from.id, to.id);
    await this.log.note(
      { orgId, type: 'route.renamed', projectId: project.id, actor, cause: owner },
      `route "${from.name}" (${from.id}) goes on as "${to.name}" (${to.id})`,
    );
  }
}
