import { Injectable } from '@nestjs/common';
import { Items } from '#domain/projects';
import { andWhen, chunks, Database, sql, type Sql } from '#platform/database';
import type { WorkRequest } from './request.entity.js';
import { IS_STILL_OPEN, Requests, REQUESTS_AT_A_TIME, SHOWN_STATUS, type Instigator } from './requests.js';

export interface DropFilter {
  id?: string | undefined;
  status?: 'held' | 'parked' | undefined;
  routeId?: string | undefined;
  projectId?: string | undefined;
}

type Chosen = Pick<WorkRequest, 'id' | 'itemId' | 'routeId'> & { revision: string };

/** For `requests q`: its route's id, also if a rename has not reached the request yet. */
const PRESENT_ROUTE = sql`coalesce(
  (SELECT to_id FROM route_renames n WHERE n.org_id = q.org_id AND n.project_id = q.project_id AND n.from_id = q.route_id), q.route_id)`;

/** Drops requests for a person, and notes it on their items, so that routing does not make the same request again. */
@Injectable()
export class ManualDrops {
  constructor(
    private readonly db: Database,
    private readonly items: Items,
    private readonly requests: Requests,
  ) {}

  /** Drops what fits now, a page to a transaction, and returns how many. */
  async drop(orgId: string, { id, status, routeId, projectId }: DropFilter, by: Instigator): Promise<number> {
    if (id) return this.dropPage(orgId, sql`org_id = ${orgId} AND id = ${id}`, by);
    const fits = sql`true ${andWhen(status, sql`${SHOWN_STATUS} = ${status}`)}
      ${andWhen(routeId, sql`route_id = ${routeId}`)} ${andWhen(projectId, sql`project_id = ${projectId}`)}`;
    await this.requests.choosingAll.emit({ orgId });
    let dropped = 0;
    for (const ids of chunks(await this.requests.idsInLine(orgId, fits), REQUESTS_AT_A_TIME))
      dropped += await this.dropPage(orgId, sql`id = ANY(${ids}) AND ${fits}`, by);
    return dropped;
  }

  private dropPage(orgId: string, where: Sql, by: Instigator): Promise<number> {
    const fitting = sql`
      SELECT id, item_id, ${PRESENT_ROUTE} AS route_id, work->>'revision' AS revision FROM requests q WHERE ${where} AND ${IS_STILL_OPEN}`;
    return this.db.transaction(async () => {
      // Items are locked before requests, so the requests are read a second time.
      const found = await this.db.sql<Chosen>`${fitting}`;
      const items = await this.items.lockRoutingState(found.flatMap(({ itemId }) => itemId ?? []));
      const chosen = await this.db.sql<Chosen>`${fitting} AND id = ANY(${found.map(({ id }) => id)}) FOR NO KEY UPDATE`;

      const dropsOn = new Map(items.map(({ id, drops }) => [id, drops]));
      const at = new Date().toISOString();
      for (const { id: requestId, itemId, routeId, revision } of chosen) {
        if (!itemId || !routeId) continue;
        const others = (dropsOn.get(itemId) ?? []).filter((drop) => drop.routeId !== routeId);
        const drops = [...others, { routeId, requestId, by: by.actor, at, revision, lapsed: false }];
        dropsOn.set(itemId, drops);
      }
      await this.items.storeDrops([...dropsOn].map(([id, drops]) => ({ id, drops })));
      return this.requests.drop(orgId, { ids: chosen.map(({ id }) => id) }, `dropped by ${by.actor}`, by);
    });
  }
}
