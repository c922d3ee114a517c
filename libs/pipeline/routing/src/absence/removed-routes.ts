import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { LONGEST_ABSENCE_DAYS, type Route } from '#rules';

/** What is remembered of a removed route. */
export interface RemovedRoute {
  id: string;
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
  async remember(orgId: string, ids: string[]): Promise<void> {
    await this.db.sql`DELETE FROM removed_routes WHERE org_id = ${orgId} AND NOT ${IS_RECENT}`;
    await this.db.sql`
      INSERT INTO removed_routes (org_id, id, definition, listening_since, fired_at, last_event_id, stamp)
      SELECT org_id, id, definition, listening_since, fired_at,
        (SELECT coalesce(max(id), 0) FROM events WHERE org_id = ${orgId}), nextval('stamps')
      FROM routes WHERE org_id = ${orgId} AND id = ANY(${ids})`;
  }

  of(orgId: string, projectIds: string[]): Promise<RemovedRoute[]> {
    return this.db.sql`
      SELECT * FROM removed_routes
      WHERE org_id = ${orgId} AND ${IS_RECENT} AND definition->'trigger'->>'projectId' = ANY(${projectIds})`;
  }

  /** Gives the stored route `id` the schedule and the listening time of the removed one. */
  async restore(orgId: string, id: string, { definition, listeningSince, firedAt }: RemovedRoute): Promise<void> {
    await this.db.sql`
      UPDATE routes SET fired_at = ${firedAt},
        listening_since = CASE WHEN ${definition.enabled} AND definition->'trigger'->>'type' = ${definition.trigger.type}
          THEN ${listeningSince} ELSE listening_since END
      WHERE org_id = ${orgId} AND id = ${id}`;
  }

  async forget(orgId: string, ids: string[]): Promise<void> {
    await this.db.sql`DELETE FROM removed_routes WHERE org_id = ${orgId} AND id = ANY(${ids})`;
  }
}
