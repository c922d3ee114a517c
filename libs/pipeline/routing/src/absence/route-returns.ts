import { Injectable } from '@nestjs/common';
import type { Project, Writer } from '#domain/projects';
import { findRenames, type Rename, type Route } from '#rules';
import { routesIn, type RouteInProject } from '../routes/route-projects.js';
import { MissedTriggers, type ReturningRoute } from './missed-triggers.js';
import { RemovedRoutes } from './removed-routes.js';
import { RouteRenames } from './route-renames.js';

/** Where the routes of one save begin to watch, and where they stop. */
interface Moves {
  joined: RouteInProject[];
  left: RouteInProject[];
}

/** Lets a route that is new to a project continue from one that left it: the route that had its id, or the route that it renames. */
@Injectable()
export class RouteReturns {
  constructor(
    private readonly removedRoutes: RemovedRoutes,
    private readonly missed: MissedTriggers,
    private readonly renames: RouteRenames,
  ) {}

  /** The save's routes are stored. The caller holds the projects' locks. */
  async resume(writer: Writer, projects: Project[], { joined, left }: Moves): Promise<void> {
    if (!joined.length) return;
    const renames: Rename[] = [];
    for (const project of projects) {
      const added = routesIn(project.id, joined);
      if (added.length) renames.push(...(await this.resumeIn(writer, project, added, routesIn(project.id, left))));
    }
    await this.renames.handOverLimits(writer, renames);
  }

  private async resumeIn(writer: Writer, project: Project, added: Route[], left: Route[]): Promise<Rename[]> {
    const { orgId } = writer;
    const [addedIds, justRemoved] = [new Set(added.map(({ id }) => id)), new Set(left.map(({ id }) => id))];
    const removed = await this.removedRoutes.of(orgId, project.id);
    const removedById = new Map(removed.map((route) => [route.id, route]));
    const unmatched = removed.filter(({ id }) => !addedIds.has(id)).map(({ definition }) => definition);
    const renames = findRenames(
      added.filter(({ id }) => !removedById.has(id)),
      unmatched.filter(({ id }) => justRemoved.has(id)),
      unmatched.filter(({ id }) => !justRemoved.has(id)),
    );
    const formerIds = new Map(renames.map(({ from, to }) => [to.id, from.id]));
    const usedIds = [...addedIds, ...formerIds.values()];

    await this.renames.finishThoseOf(project, usedIds);
    for (const rename of renames) await this.renames.begin(writer, project, rename);
    const returning = added.flatMap((route): ReturningRoute[] => {
      const former = removedById.get(formerIds.get(route.id) ?? route.id);
      return former ? [{ route, removed: former }] : [];
    });
    for (const { route, removed } of returning) await this.removedRoutes.restore(orgId, route, removed);
    await this.missed.raise(
      project,
      returning.filter(({ removed }) => !justRemoved.has(removed.id)),
    );
    await this.removedRoutes.forget(orgId, project.id, usedIds);
    return renames;
  }
}
