import { Injectable } from '@nestjs/common';
import { NeedSource, oldestOf, type NeedsOfKind } from '#admin/insight';
import { Database, sql } from '#platform/database';
import { IS_STUCK, fromOpenBeads } from './tasks.js';

@Injectable()
export class BeadNeeds extends NeedSource {
  constructor(private readonly db: Database) {
    super();
  }

  async find(orgId: string, limit: number): Promise<NeedsOfKind[]> {
    const stuck = sql`
      SELECT snapshot->>'ref' AS id, tracker_updated_at AS since, snapshot->>'title' AS title, p.id AS project_id, i.id AS item_id
      ${fromOpenBeads(orgId, IS_STUCK)}`;
    const { rows, total } = await oldestOf<{ title: string; projectId: string; itemId: number }>(this.db, stuck, limit);
    const needs = rows.map(({ id, title, since, projectId, itemId }) => {
      return {
        id,
        title,
        detail: `The work goes on once the bead ${id} is closed`,
        since,
        projectId,
        about: { itemId },
      };
    });
    return [{ kind: 'stuck_bead', needs, total }];
  }
}
