import { Injectable } from '@nestjs/common';
import { hasTracker, type Project } from '#domain/projects';
import { Parking, ROUTE_SERVED, type Instigator } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';

/** A condition on `requests q`. In this form Postgres reads the routes once, and not again for each request. */
const isWatched = (orgId: string) =>
  sql`((${ROUTE_SERVED}, q.project_id) IN (SELECT route_id, project_id FROM route_projects WHERE org_id = ${orgId})) IS TRUE`;

/** Does a page of one kind of change, and returns whether that was the last. */
export type PagedChange = () => Promise<boolean>;

/**
 * Parks the requests of projects and routes that are away, and unparks those of the ones that are back. It works a page
 * at a time. A request that it has not reached yet is parked at its turn, so none starts.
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

  /** The changes that make requests follow these routes. Their number and their order are always the same. */
  async changesFor(orgId: string, ids: string[], by: Instigator): Promise<PagedChange[]> {
    const routes = await this.db.sql<{ id: string; enabled: boolean | null }>`
      SELECT wanted.id, r.definition->'enabled' AS enabled
      FROM unnest(${ids}::text[]) wanted (id) LEFT JOIN routes r ON r.org_id = ${orgId} AND r.id = wanted.id`;
    const idsOf = (state: boolean | null) => routes.filter(({ enabled }) => enabled === state).map(({ id }) => id);
    const [on, off, removed] = [idsOf(true), idsOf(false), idsOf(null)];
    // Parking comes first, so that a request whose route is back but off is never unparked in between.
    const changes = [
      ['park', removed, 'route-removed'],
      ['park', off, 'route-disabled'],
      ['park', [...on, ...off], 'route-elsewhere', sql`NOT (${isWatched(orgId)})`],
      ['unpark', [...on, ...off], 'route-elsewhere', isWatched(orgId)],
      ['unpark', on, 'route-disabled'],
      ['unpark', [...on, ...off], 'route-removed'],
    ] as const;
    return changes.map(
      ([change, routeIds, absence, only]) =>
        async () =>
          !routeIds.length || this.parking[change](orgId, { routeIds, only }, absence, by),
    );
  }
}

/** Whether the project has yet to be polled. Until then, its stored items may be out of date. */
export const awaitsPoll = (project: Project) => hasTracker(project) && !project.lastPolledAt;
