import type { Database, Sql } from '#platform/database';
import type { NeedDto, NeedKind } from './need.dto.js';

export type Need = Omit<NeedDto, 'kind'> & {
  /** Puts it in its item's row of the report. A need that has a `run` or a `request` is put there without this. */
  about?: { itemId?: number; runId?: string | undefined };
};

export interface NeedsOfKind {
  kind: NeedKind;
  /** At least the oldest `limit` of them, in any order. */
  needs: Need[];
  /** Left out when `needs` has all of them. */
  total?: number;
}

/** A provider that extends this is found at start-up, and what it returns is listed under "Needs you". */
export abstract class NeedSource {
  abstract find(orgId: string, limit: number): Promise<NeedsOfKind[]>;
}

/** The oldest rows of a query that selects `id` and `since`, with the count of all its rows. */
export async function oldestOf<Row = object>(db: Database, query: Sql, limit: number) {
  const rows = await db.sql<Row & { id: string; since: Date; total: number }>`
    SELECT *, count(*) OVER () AS total FROM (${query}) waiting ORDER BY since, id LIMIT ${limit}`;
  return { rows, total: rows[0]?.total ?? 0 };
}
