import { Injectable } from '@nestjs/common';
import { andWhen, Database, json, sql } from '#platform/database';
import type { AuditData, LoggedEvent } from '#platform/events';
import type { AuditQuery } from './audit.dto.js';

@Injectable()
export class AuditLog {
  constructor(private readonly db: Database) {}

  /** Newest first. The type is written out so that the planner can use its partial index. */
  list(
    orgId: string,
    { keyId, action, kind, subjectId, since }: AuditQuery,
    beforeId: number | undefined,
    limit: number,
  ) {
    return this.db.sql<LoggedEvent<AuditData>>`
      SELECT * FROM events WHERE org_id = ${orgId} AND type = 'audit' AND data @> ${json({ keyId, action, kind, subjectId })}
        ${andWhen(since, sql`created_at >= ${since}`)}
        ${andWhen(beforeId, sql`id < ${beforeId}`)}
      ORDER BY id DESC LIMIT ${limit}`;
  }
}
