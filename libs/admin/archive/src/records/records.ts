import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { camelCase, Database, sql, type Sql } from '#platform/database';
import { decodeCursor, encodeCursor } from '#platform/http';
import {
  PRUNABLE_KINDS,
  RECORD_KINDS,
  RECORDS_AT_A_TIME,
  type PrunableKind,
  type RecordKind,
  type RecordListDto,
} from './archive.dto.js';
import { RetentionRules, type Prune } from './retention-rules.js';
import { formatKey, nameIn, numberIn, TABLES, type Key, type Table } from './tables.js';

/** A page ends with the record that takes it past this size. */
const PAGE_BYTES = 2 ** 21;

/** Runs are pruned latest first, so a prune that stops half way leaves no run without the one that led to it. */
const RUNS_TO_PRUNE: Table = {
  ...TABLES.run,
  number: sql`(extract(epoch FROM t.updated_at) * 1000)::bigint`,
  order: sql`t.updated_at, t.id`,
  valuesOf: ([id, updatedAt]) => sql`${new Date(updatedAt)}::timestamptz, ${id}`,
};

const keySchema = z.tuple([z.string().regex(/^[^\0]*$/), z.int().min(0).max(1e14)]);

/** Reads the archive a page at a time, in no transaction, so that a dump holds up nothing. */
@Injectable()
export class Records {
  constructor(
    private readonly db: Database,
    private readonly rules: RetentionRules,
  ) {}

  async page(orgId: string, cursor: string | undefined, prune?: Prune): Promise<RecordListDto> {
    const kinds: readonly RecordKind[] = prune ? PRUNABLE_KINDS : RECORD_KINDS;
    const [kind, after] = decodeCursor(cursor, z.tuple([z.enum(kinds), keySchema.nullable()])) ?? [kinds[0]!, null];
    const isWanted = prune ? this.rules.prunable(kind as PrunableKind, prune).mayGo : sql`true`;
    const rows = await this.read(orgId, prune && kind === 'run' ? RUNS_TO_PRUNE : TABLES[kind], isWanted, after);

    const records = rows.map(({ name, number, data }) => ({
      kind,
      key: formatKey([name, kind === 'run' ? 0 : number]),
      data: Object.fromEntries(
        Object.entries(JSON.parse(data) as object).map(([column, value]) => [camelCase(column), value]),
      ),
    }));
    const last = rows.at(-1);
    if (last) return { records, nextCursor: encodeCursor([kind, [last.name, last.number]]) };
    const next = kinds[kinds.indexOf(kind) + 1];
    return next ? this.page(orgId, encodeCursor([next, null]), prune) : { records, nextCursor: null };
  }

  private read(orgId: string, table: Table, isWanted: Sql, after: Key | null) {
    const [order, beyond] =
      table === RUNS_TO_PRUNE ? [sql`t.updated_at DESC, t.id DESC`, sql`<`] : [table.order, sql`>`];
    return this.db.sql<{ name: string; number: number; data: string }>`
      SELECT name, number, data FROM (
        SELECT *, sum(octet_length(data)) OVER (ROWS UNBOUNDED PRECEDING) - octet_length(data) AS bytes_before FROM (
          SELECT ${nameIn(table)} AS name, ${numberIn(table)} AS number, to_json(t)::text AS data FROM ${table.from}
          WHERE ${table.isOf(orgId)} AND ${isWanted} ${after ? sql`AND (${table.order}) ${beyond} (${table.valuesOf(after)})` : sql``}
          ORDER BY ${order} LIMIT ${table.large?.rowsAtATime ?? RECORDS_AT_A_TIME}) listed
      ) measured WHERE bytes_before < ${PAGE_BYTES} ORDER BY bytes_before`;
  }
}
