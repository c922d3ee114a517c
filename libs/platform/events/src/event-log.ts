import { Injectable } from '@nestjs/common';
import { andWhen, chunks, Database, json, sql } from '#platform/database';
import type { Decision, LoggedEvent } from './event.entity.js';
import { Publisher } from './publisher.js';

type Required = 'orgId' | 'type' | 'actor' | 'cause';
export type NewEvent = Pick<LoggedEvent, Required> & Partial<Omit<LoggedEvent, Required | 'createdAt'>>;

/** The actor of what Parallax does by itself. */
export const PARALLAX = 'parallax';

/** The type of the audit trail's events. Most repeat another event, so lists show them only when asked to. */
export const AUDIT = 'audit';

export interface EventFilter {
  /** The items that `ref` names. Their events match even if they had another ref at the time. */
  itemIds?: number[] | undefined;
  projectId?: string | undefined;
  ref?: string | undefined;
  type?: string | undefined;
}

const insertionOf = (events: readonly NewEvent[]) => sql`
  INSERT INTO events
    (id, org_id, type, project_uid, project_id, item_id, ref, run_id, actor, cause, cause_run_id, depth, batch, stream, data, decision, memory)
  SELECT coalesce(id, nextval('events_id_seq')), "orgId", type, "projectUid", "projectId", "itemId", ref, "runId", actor, cause, "causeRunId",
    coalesce(depth, 0), batch, stream, coalesce(data, '{}'), decision, memory
  FROM jsonb_to_recordset(${json(events)}) AS e (
    id bigint, "orgId" text, type text, "projectUid" text, "projectId" text, "itemId" bigint, ref text, "runId" text,
    actor text, cause text, "causeRunId" text, depth integer, batch text, stream text, data jsonb, decision jsonb, memory jsonb)`;

@Injectable()
export class EventLog {
  constructor(
    private readonly db: Database,
    private readonly publisher: Publisher,
  ) {}

  /** Appends in order, and returns the ids. An event without a decision waits for routing. */
  async append(events: readonly NewEvent[]): Promise<number[]> {
    const ids: number[] = [];
    for (const chunk of chunks(events)) {
      const rows = await this.db.sql<{ id: number }>`${insertionOf(chunk)} RETURNING id`;
      ids.push(...rows.map(({ id }) => id));
    }
    if (events.some(({ decision }) => decision)) this.publisher.publishSoon();
    return ids;
  }

  /** Draws the ids of events that other rows must name before they are appended. */
  async nextIds(count: number): Promise<number[]> {
    const rows = await this.db.sql<{ id: number }>`
      SELECT nextval('events_id_seq') AS id FROM generate_series(1, ${count}::integer)`;
    return rows.map(({ id }) => id);
  }

  /** Appends an event that routing never sees, with `detail` as its decision. */
  async note(event: NewEvent, detail: string): Promise<void> {
    await this.db.write`${insertionOf([{ ...event, decision: { outcome: 'noted', detail } }])}`;
    this.publisher.publishSoon();
  }

  /** Also locks the events' items, in the order of their ids. The caller holds the project's lock. */
  lockUndecided<Data extends object>(projectUid: string, limit: number): Promise<LoggedEvent<Data>[]> {
    return this.db.sql`
      WITH undecided AS (SELECT * FROM events WHERE project_uid = ${projectUid} AND decision IS NULL ORDER BY id LIMIT ${limit})
      SELECT * FROM undecided WHERE item_id = ANY(ARRAY(
        SELECT id FROM items WHERE id = ANY(ARRAY(SELECT item_id FROM undecided)) ORDER BY id FOR NO KEY UPDATE))
      ORDER BY id`;
  }

  async projectsWithUndecided(): Promise<string[]> {
    const rows = await this.db.sql<{
      projectUid: string;
    }>`SELECT DISTINCT project_uid FROM events WHERE decision IS NULL`;
    return rows.map(({ projectUid }) => projectUid);
  }

  async decide(decisions: readonly { id: number; decision: Decision; memory?: object }[]): Promise<void> {
    for (const chunk of chunks(decisions)) {
      await this.db.write`
        UPDATE events SET decision = d.decision, memory = coalesce(d.memory, events.memory)
        FROM jsonb_to_recordset(${json(chunk)}) AS d (id bigint, decision jsonb, memory jsonb)
        WHERE events.id = d.id AND events.id = ANY(${chunk.map(({ id }) => id)})`;
    }
    this.publisher.publishSoon();
  }

  tally(ids: readonly number[]): Promise<{ outcome: Decision['outcome']; reason: string | null; count: number }[]> {
    return this.db.sql`
      SELECT decision->>'outcome' AS outcome, decision->>'reason' AS reason, count(*) FROM events
      WHERE id = ANY(${ids}) GROUP BY 1, 2 ORDER BY 3 DESC, 2`;
  }

  /** The item's latest events that routing has decided, newest first. */
  routedOn<Data extends object>(itemId: number, limit: number): Promise<LoggedEvent<Data>[]> {
    return this.db
      .sql`SELECT * FROM events WHERE item_id = ${itemId} AND memory IS NOT NULL ORDER BY id DESC LIMIT ${limit}`;
  }

  /** Every event that routing has decided since then, oldest first, a page at a time. */
  async *routedSince<Data extends object>(orgId: string, since: Date): AsyncGenerator<LoggedEvent<Data>[]> {
    const { first } = await this.db.one<{ first: number | null }>`
      SELECT min(id) AS first FROM events WHERE org_id = ${orgId} AND created_at >= ${since}`;
    for (let from = first; from !== null;) {
      const page = await this.db.sql<LoggedEvent<Data>>`
        SELECT * FROM events WHERE org_id = ${orgId} AND id >= ${from} AND memory IS NOT NULL ORDER BY id LIMIT 1000`;
      yield page;
      const last = page.at(-1);
      from = last ? last.id + 1 : null;
    }
  }

  /** Newest first. */
  list(
    orgId: string,
    { projectId, ref, itemIds = [], type }: EventFilter,
    beforeId: number | undefined,
    limit: number,
  ) {
    return this.db.sql<LoggedEvent>`
      SELECT * FROM events WHERE org_id = ${orgId}
        ${andWhen(projectId, sql`project_id = ${projectId}`)}
        ${andWhen(ref, sql`(lower(ref) = lower(${ref}) OR item_id = ANY(${itemIds}))`)}
        AND ${type === undefined ? sql`type <> ${AUDIT}` : sql`type = ${type}`}
        ${andWhen(beforeId, sql`id < ${beforeId}`)}
      ORDER BY id DESC LIMIT ${limit}`;
  }
}
