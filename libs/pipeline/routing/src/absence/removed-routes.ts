import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { LONGEST_ABSENCE_DAYS, type Route } from '#rules';
import { columnsOf, type RouteInProject } from '../routes/route-projects.js';
import { ROUTES_BY_PROJECT } from '../schedule-times.js';

/** What one project remembers of a route that was removed, or that stopped watching it. */
export interface RemovedRoute {
  id: string;
  projectId: string;
  definition: Route;
  listeningSince: Date;
  firedAt: Date | null;
  /** The last event that was routed with it. */
  lastEventId: number;
  /** Items with a later stamp have changed since. */
  stamp: number;
}

const IS_RECENT = sql`removed_at > now() - make_interval(days => ${LONGEST_ABSENCE_DAYS})`;

/** Remembers removed routes for a while, so that one that is put back goes on where it left off. Callers hold the routes' lock. */
@Injectable()
export class RemovedRoutes {
  constructor(private readonly db: Database) {}

  /** Call it while the routes are still stored, and their projects are locked. */
  async remember(orgId: string, left: RouteInProject[]): Promise<void> {
    const [projectIds, ids] = columnsOf(left);
    await this.db.sql`DELETE FROM removed_routes WHERE org_id = ${orgId} AND NOT ${IS_RECENT}`;
    await this.db.sql`
      INSERT INTO removed_routes (org_id, project_id, id, definition, listening_since, fired_at, last_event_id, stamp)
      SELECT r.org_id, project_id, id, definition, listening_since, fired_at,
        (SELECT coalesce(max(id), 0) FROM events WHERE org_id = ${orgId}), nextval('stamps')
      FROM ${ROUTES_BY_PROJECT}
      WHERE w.org_id = ${orgId} AND (project_id, route_id) IN (SELECT * FROM unnest(${projectIds}::text[], ${ids}::text[]))`;
  }

  of(orgId: string, projectId: string): Promise<RemovedRoute[]> {
    return this.db
      .sql`SELECT * FROM removed_routes WHERE org_id = ${orgId} AND project_id = ${projectId} AND ${IS_RECENT}`;
  }

  /** Gives the stored route the schedule and the listening time that the removed one had in its project. */
  async restore(orgId: string, route: Route, removed: RemovedRoute): Promise<void> {
    const { projectId, definition, listeningSince, firedAt } = removed;
    const wasListening = definition.enabled && definition.trigger.type === route.trigger.type;
    await this.db.sql`
      UPDATE route_projects SET fired_at = ${firedAt}, listening_since = coalesce(${wasListening ? listeningSince : null}, listening_since)
      WHERE org_id = ${orgId} AND route_id = ${route.id} AND project_id = ${projectId}`;
  }

  async forget(orgId: string, projectId: string, ids: string[]): Promise<void> {
    await this.db
      .sql`DELETE FROM removed_routes WHERE org_id = ${orgId} AND project_id = ${projectId} AND id = ANY(${ids})`;
  }
}
