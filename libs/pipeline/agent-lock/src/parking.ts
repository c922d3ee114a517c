import { Injectable, Logger } from '@nestjs/common';
import { chunks, Database, sql, type Sql } from '#platform/database';
import { PARALLAX } from '#platform/events';
import { LONGEST_ABSENCE_DAYS } from '#rules';
import { ROUTE_SERVED } from './request-conditions.js';
import type { Absence, WorkRequest } from './request.entity.js';
import { IS_OPEN, IS_STILL_OPEN, Requests, REQUESTS_AT_A_TIME, type Instigator } from './requests.js';

/** `only` is a further condition on `requests q`. */
type Which = { id: string } | { routeIds: readonly string[]; only?: Sql | undefined } | { projectId: string };

const LACKS: Record<Absence, string> = {
  'project-removed': 'its project was removed',
  'project-unpolled': 'its project has not been polled since it was saved',
  'route-removed': 'its route was removed',
  'route-disabled': 'its route is switched off',
  'route-elsewhere': 'its route no longer watches its project',
};

const EXPIRY = { actor: PARALLAX, cause: 'expiry' };

export const isParked = ({ status, parkedAt }: Pick<WorkRequest, 'status' | 'parkedAt'>) =>
  !!parkedAt && (status === 'waiting' || status === 'held');

export const describeAbsences = (absences: Absence[]) => absences.map((absence) => LACKS[absence]).join(', and ');

/** Sets requests aside while their project or route is away. They keep their place, their hold and what triggered them. */
@Injectable()
export class Parking {
  private readonly logger = new Logger(Parking.name);

  constructor(
    private readonly db: Database,
    private readonly requests: Requests,
  ) {}

  /** Parks a page of the requests, and returns whether that was the last. */
  async park(orgId: string, which: Which, absence: Absence, by: Instigator): Promise<boolean> {
    const fits = sql`${conditionOf(which)} AND ${concernedBy(absence, which)} AND ${absence} <> ALL(parked_for)`;
    const ids = 'id' in which ? [which.id] : await this.requests.idsInLine(orgId, fits, REQUESTS_AT_A_TIME);
    if (!ids.length) return true;
    const parked = await this.requests.move(
      sql`parked_for = parked_for || ${absence}::text, parked_at = coalesce(parked_at, now())`,
      sql`id = ANY(${ids}) AND ${IS_STILL_OPEN} AND ${fits}`,
      'request.parked',
      LACKS[absence],
      by,
    );
    if (parked.length && absence !== 'project-unpolled')
      this.db.afterCommit(() => this.logger.warn(`parked ${parked.length} request(s): ${LACKS[absence]}`));
    return ids.length < REQUESTS_AT_A_TIME;
  }

  /** Ends this absence for a page of the requests, and returns whether that was the last. A request with no other absence is unparked. */
  unpark(orgId: string, which: Which, absence: Absence, by: Instigator): Promise<boolean> {
    const fits = sql`${conditionOf(which)} AND ${absence} = ANY(parked_for)`;
    return this.db.transaction(async () => {
      let ids = await this.requests.idsInLine(orgId, fits, REQUESTS_AT_A_TIME);
      if (ids.length < REQUESTS_AT_A_TIME) {
        // The last page waits for a request that is having its turn, which may be about to park it.
        await this.db.sql`
          SELECT count(*) FROM (
            SELECT FROM requests q WHERE org_id = ${orgId} AND status = 'waiting' AND parked_at IS NULL AND ${conditionOf(which)}
            FOR NO KEY UPDATE) locked`;
        ids = await this.requests.idsInLine(orgId, fits, REQUESTS_AT_A_TIME);
      }
      if (!ids.length) return true;
      const freed = await this.requests.move(
        sql`parked_for = '{}', parked_at = NULL`,
        sql`id = ANY(${ids}) AND ${IS_STILL_OPEN} AND parked_for = ARRAY[${absence}::text]`,
        'request.unparked',
        'its project and its route are back',
        by,
      );
      await this.db.sql`
        UPDATE requests SET parked_for = array_remove(parked_for, ${absence}) WHERE id = ANY(${ids}) AND ${absence} = ANY(parked_for)`;
      this.requests.wake(freed);
      return ids.length < REQUESTS_AT_A_TIME;
    });
  }

  /** Drops long-parked requests, which would otherwise pile up and keep their items' history from being pruned. */
  async dropExpired(): Promise<void> {
    const expired = await this.db.sql<{ orgId: string; ids: string[] }>`
      SELECT org_id, array_agg(id) AS ids FROM requests
      WHERE ${IS_OPEN} AND parked_at < now() - make_interval(days => ${LONGEST_ABSENCE_DAYS}) GROUP BY 1`;
    for (const { orgId, ids: all } of expired) {
      for (const ids of chunks(all, REQUESTS_AT_A_TIME))
        await this.requests.drop(orgId, { ids }, `it was parked for ${LONGEST_ABSENCE_DAYS} days`, EXPIRY);
    }
  }
}

function conditionOf(which: Which): Sql {
  if ('id' in which) return sql`id = ${which.id}`;
  if ('projectId' in which) return sql`project_id = ${which.projectId}`;
  return sql`${ROUTE_SERVED} = ANY(${which.routeIds}) AND ${which.only ?? sql`true`}`;
}

function concernedBy(absence: Absence, which: Which): Sql {
  // A workflow that has begun goes on without its route, so its steps are parked only by their own turn.
  if ('routeIds' in which) return sql`route_id IS NOT NULL`;
  // Only a route's work on a tracker's item depends on what a poll finds.
  if (absence === 'project-unpolled') return sql`${ROUTE_SERVED} IS NOT NULL AND work->'posted' IS NULL`;
  return sql`true`;
}
