import { Injectable } from '@nestjs/common';
import { Items } from '#domain/projects';
import { andWhen, Database, sql } from '#platform/database';
import type { WorkRequest } from './request.entity.js';
import { IS_OPEN, Requests, SHOWN_STATUS, type Instigator } from './requests.js';

export interface DropFilter {
  id?: string | undefined;
  status?: 'held' | 'parked' | undefined;
  routeId?: string | undefined;
  projectId?: string | undefined;
}

type Chosen = Pick<WorkRequest, 'id' | 'itemId' | 'routeId'> & { revision: string };

/** Drops requests for a person, and notes it on their items, so that routing does not make the same request again. */
@Injectable()
export class ManualDrops {
  constructor(
    private readonly db: Database,
    private readonly items: Items,
    private readonly requests: Requests,
  ) {}

  /** Returns how many were dropped. */
  drop(orgId: string, { id, status, routeId, projectId }: DropFilter, by: Instigator): Promise<number> {
    const fitting = sql`
      SELECT id, item_id, route_id, work->>'revision' AS revision FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN}
        ${andWhen(id, sql`id = ${id}`)} ${andWhen(status, sql`${SHOWN_STATUS} = ${status}`)}
        ${andWhen(routeId, sql`route_id = ${routeId}`)} ${andWhen(projectId, sql`project_id = ${projectId}`)}`;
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
        await this.items.storeDrops(itemId, drops);
      }
      return this.requests.drop(orgId, { ids: chosen.map(({ id }) => id) }, `dropped by ${by.actor}`, by);
    });
  }
}
