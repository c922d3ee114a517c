import { Controller, Get, Injectable, Query } from '@nestjs/common';
import { FieldChangeDto } from '#admin/apply';
import { CurrentCaller, type Caller } from '#platform/access';
import { andWhen, Database, json, sql } from '#platform/database';
import type { AuditData, LoggedEvent } from '#platform/events';
import { Field, nullable, Operation, optional, PageDto, PageQuery, readPage } from '#platform/http';
import { describeEntry, subjectIdsOf } from './audit-descriptions.js';

export class AuditQuery extends PageQuery {
  @Field.string('Only what this key and its sessions did.', optional) keyId?: string;
  @Field.string('Only what this person did.', optional) personId?: string;
  @Field.string('Only calls of this endpoint, by its name in the SDK, such as `saveRoute`.', optional) action?: string;
  @Field.string('Only changes to this kind of thing, such as `route`.', optional) kind?: string;
  @Field.string('Only what was done to the thing with this id.', optional) subjectId?: string;
  @Field.time('Only entries from this time on.', optional) since?: string;
}

export class AuditDetailDto {
  @Field.string('A field of the request, or under `answer` of its answer.') path!: string;
  @Field.string('Its value as JSON, or `[not recorded]` for text that could be a secret.') value!: string;
}

export class AuditEntryDto {
  @Field.integer('Its place in the event log.') id!: number;
  @Field.time('When it happened.') createdAt!: Date;
  @Field.string("The person's or key's name and id, or such as `config file`.") actor!: string;
  @Field.string('The key. Null when no request was behind it.', nullable) keyId!: string | null;
  @Field.string('The person behind it.', nullable) personId!: string | null;
  @Field.string('Where the request came from.', nullable) address!: string | null;
  @Field.string('The endpoint, by its name in the SDK.', nullable) action!: string | null;
  @Field.string('What happened, such as `changed route triage` or `POST /v1/pause`.') summary!: string;
  @Field.string('The same for people, such as `Canceled the run “Fix the search”`.') description!: string;
  @Field.string('What `changes` describes, such as `route`, `project`, `budgets`, `key` or `token`.', nullable)
  kind!: string | null;
  @Field.string('The id of what it was done to.', nullable) subjectId!: string | null;
  @Field.objects('Each field that changed.', FieldChangeDto) changes!: FieldChangeDto[];
  @Field.objects('For any other call: what it asked for.', AuditDetailDto) details!: AuditDetailDto[];
}

export class AuditListDto extends PageDto {
  @Field.objects('Newest first.', AuditEntryDto) entries!: AuditEntryDto[];
}

function toAuditEntryDto(
  { id, createdAt, actor, decision, data }: LoggedEvent<AuditData>,
  names: Map<string, string>,
): AuditEntryDto {
  const {
    keyId = null,
    personId = null,
    address = null,
    action = null,
    kind = null,
    subjectId = null,
    changes = [],
    details = [],
  } = data;
  const summary = decision?.detail ?? '';
  const description = describeEntry(summary, data, names);
  return {
    id,
    createdAt,
    actor,
    keyId,
    personId,
    address,
    action,
    summary,
    description,
    kind,
    subjectId,
    changes,
    details,
  };
}

@Injectable()
export class AuditLog {
  constructor(private readonly db: Database) {}

  /** Newest first. The type is written out so that the planner can use its partial index. */
  list(
    orgId: string,
    { keyId, personId, action, kind, subjectId, since }: AuditQuery,
    beforeId: number | undefined,
    limit: number,
  ) {
    return this.db.sql<LoggedEvent<AuditData>>`
      SELECT * FROM events WHERE org_id = ${orgId} AND type = 'audit' AND data @> ${json({ keyId, personId, action, kind, subjectId })}
        ${andWhen(since, sql`created_at >= ${since}`)}
        ${andWhen(beforeId, sql`id < ${beforeId}`)}
      ORDER BY id DESC LIMIT ${limit}`;
  }

  /** The names of the things that these entries are about, by their ids. */
  async namesIn(orgId: string, entries: LoggedEvent<AuditData>[]): Promise<Map<string, string>> {
    const ids = entries.flatMap(({ data }) => subjectIdsOf(data));
    const named = await this.db.sql<{ id: string; name: string }>`
      SELECT id, title AS name FROM runs WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, title FROM requests WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, overview->>'title' FROM workflow_runs WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, definition->>'name' FROM routes WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, definition->>'name' FROM workflows WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, name FROM runners WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, description FROM destinations WHERE org_id = ${orgId} AND id = ANY(${ids}) AND description <> ''
      UNION ALL SELECT id, name FROM people WHERE org_id = ${orgId} AND id = ANY(${ids})
      UNION ALL SELECT id, name FROM api_keys WHERE org_id = ${orgId} AND id = ANY(${ids})`;
    return new Map(named.map(({ id, name }) => [id, name]));
  }
}

@Controller('v1/audit')
export class AuditController {
  constructor(private readonly log: AuditLog) {}

  @Get()
  @Operation('List who changed what', AuditListDto)
  async listAudit(@CurrentCaller() { orgId }: Caller, @Query() query: AuditQuery): Promise<AuditListDto> {
    const { rows, nextCursor } = await readPage(query, 'id', (last, limit) => this.log.list(orgId, query, last, limit));
    const names = await this.log.namesIn(orgId, rows);
    return { entries: rows.map((row) => toAuditEntryDto(row, names)), nextCursor };
  }
}
