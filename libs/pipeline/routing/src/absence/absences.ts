import { Injectable } from '@nestjs/common';
import { hasTracker, type Project } from '#domain/projects';
import { Parking, ROUTE_SERVED, type Instigator } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';

/** A condition on `requests q`. */
const IS_WATCHED = sql`EXISTS (
  SELECT FROM route_projects w WHERE w.org_id = q.org_id AND w.route_id = ${ROUTE_SERVED} AND w.project_id = q.project_id)`;

/**
 * Parks the requests of projects and routes that are away, and unparks those of the ones that are back. Each call does a page
 * of that, and returns whether all is done. A request that it has not reached yet is parked at its turn, so none starts.
 */
@Injectable()
export class Absences {
  constructor(
    private readonly db: Database,
    private readonly parking: Parking,
  ) {}

  /** A project that is back keeps its requests parked until its items are up to date. */
  async followProject(project: Project, by: Instigator): Promise<boolean> {
    const { orgId, id: projectId } = project;
    if (project.removedAt) return this.parking.park(orgId, { projectId }, 'project-removed', by);
    return (
      (await this.parking[awaitsPoll(project) ? 'park' : 'unpark'](orgId, { projectId }, 'project-unpolled', by)) &&
      this.parking.unpark(orgId, { projectId }, 'project-removed', by)
    );
  }

  async followRoutes(orgId: string, ids: string[], by: Instigator): Promise<boolean> {
    const routes = await this.db.sql<{ id: string; enabled: boolean | null }>`
      SELECT wanted.id, r.definition->'enabled' AS enabled
      FROM unnest(${ids}::text[]) wanted (id) LEFT JOIN routes r ON r.org_id = ${orgId} AND r.id = wanted.id`;
    const idsOf = (state: boolean | null) => routes.filter(({ enabled }) => enabled === state).map(({ id }) => id);
    const [on, off, removed] = [idsOf(true), idsOf(false), idsOf(null)];
    // Parking comes first, so that a request whose route is back but off is never unparked in between.
    const changes = [
      ['park', removed, 'route-removed'],
      ['park', off, 'route-disabled'],
      ['park', [...on, ...off], 'route-elsewhere', sql`NOT ${IS_WATCHED}`],
      ['unpark', [...on, ...off], 'route-elsewhere', IS_WATCHED],
      ['unpark', on, 'route-disabled'],
      ['unpark', [...on, ...off], 'route-removed'],
    ] as const;
    for (const [change, routeIds, absence, only] of changes) {
      if (routeIds.length && !(await this.parking[change](orgId, { routeIds, only }, absence, by))) return false;
    }
    return true;
  }
}

/** Whether the project has yet to be polled. Until then, its stored items may be out of date. */
export const awaitsPoll = (project: Project) => hasTracker(project) && !project.lastPolledAt;
