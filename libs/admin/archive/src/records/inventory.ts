import { Injectable } from '@nestjs/common';
import type { Caller } from '#platform/access';
import { Database, sql } from '#platform/database';
import { RECORD_KINDS, type ArchiveDto, type RecordKind, type StoredKindDto } from './archive.dto.js';
import { TABLES } from './tables.js';

@Injectable()
export class Inventory {
  constructor(private readonly db: Database) {}

  async take({ orgId, isOperator }: Caller): Promise<ArchiveDto> {
    const kinds: StoredKindDto[] = [];
    for (const kind of RECORD_KINDS) kinds.push(await this.measure(orgId, kind));
    if (!isOperator) return { kinds, databaseBytes: null, searchBytes: null };
    const sizes = await this.db.one<Omit<ArchiveDto, 'kinds'>>`
      SELECT pg_database_size(current_database()) AS database_bytes, pg_total_relation_size('search_documents') AS search_bytes`;
    return { kinds, ...sizes };
  }

  /** Growth is averaged over the last week, or over the age of the records if that is less, but over at least a day. */
  private measure(orgId: string, kind: RecordKind): Promise<StoredKindDto> {
    const table = TABLES[kind];
    return this.db.one`
      SELECT ${kind}::text AS kind, count, bytes, since, recent / days AS count_per_day, recent_bytes / days AS bytes_per_day FROM (
        SELECT count(*), coalesce(sum(bytes), 0) AS bytes, min(at) AS since,
          count(*) FILTER (WHERE at > now() - interval '7 days') AS recent,
          coalesce(sum(bytes) FILTER (WHERE at > now() - interval '7 days'), 0) AS recent_bytes
        FROM (SELECT ${table.large?.bytes ?? sql`pg_column_size(t)`} AS bytes, ${table.createdAt ?? sql`NULL::timestamptz`} AS at
              FROM ${table.from} WHERE ${table.isOf(orgId)}) stored
      ) summed LEFT JOIN LATERAL (
        SELECT least(7, greatest(1, extract(epoch FROM now() - since) / 86400))::float8 AS days) week ON since IS NOT NULL`;
  }
}
