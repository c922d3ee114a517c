import { Injectable } from '@nestjs/common';
import { IS_OPEN } from '#pipeline/agent-lock';
import { andWhen, Database, json, sql } from '#platform/database';
import { EventLog, PARALLAX, Streams, type Projection, type Rebuilt } from '#platform/events';
import { notFound } from '#platform/http';
import { Queues } from '#platform/queue';
import { clipToLine, newId } from '#rules';
import { STREAM_KIND, streamOf, type Start, type WorkflowEvent, type WorkflowEventData } from './workflow-events.js';
import { rowOf, type WorkflowRunRow, type WorkflowRunStatus } from './workflow-run.entity.js';
import { applyEvents, foldWorkflowRun, type WorkflowRun } from './workflow-run.js';

/** An event to append to a run's stream, with the sentence that the log shows for it. */
export type Entry = WorkflowEventData & { detail: string; actor?: string };

export interface StartContext {
  orgId: string;
  actor: string;
  /** Its place in a chain of runs, which its steps share. */
  depth: number;
  id?: string;
}

type Subject = Pick<WorkflowRun, 'id' | 'orgId' | 'depth' | 'trigger'>;

/** Writers take this lock shared, and a rebuild takes it exclusively. */
const projectionLock = (orgId: string) => sql`hashtext('workflow runs'), hashtext(${orgId})`;

/** Each run is its stream of events. This appends to streams, folds them, and keeps their projection. */
@Injectable()
export class WorkflowRuns implements Projection {
  readonly name = 'workflow runs';

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly streams: Streams,
    private readonly queues: Queues,
  ) {}

  begin({ orgId, actor, depth, id = newId('wfr') }: StartContext, start: Start): Promise<WorkflowRun> {
    return this.db.transaction(async () => {
      const detail = `workflow "${start.name}" started, as ${id}`;
      // The projection is not locked, since a rebuild cannot see this run yet and must not delay the publishing of events.
      await this.append({ id, orgId, depth, ...start }, [{ type: 'workflow.started', data: start, detail, actor }]);
      const run = await this.get(orgId, id);
      await this.project([run]);
      this.wake(orgId, id);
      return run;
    });
  }

  async startOf(orgId: string, id: string): Promise<Start | undefined> {
    const [first] = await this.db.sql<{ data: Start }>`
      SELECT data FROM events WHERE org_id = ${orgId} AND stream COLLATE "C" = ${streamOf(id)} ORDER BY id LIMIT 1`;
    return first?.data;
  }

  async find(orgId: string, id: string): Promise<WorkflowRun | undefined> {
    return foldWorkflowRun(await this.streams.read<WorkflowEvent>(orgId, streamOf(id)));
  }

  async get(orgId: string, id: string): Promise<WorkflowRun> {
    const run = await this.find(orgId, id);
    if (!run) throw notFound('workflow_run', id);
    return run;
  }

  /** Holds the run until the caller's transaction ends. Its agents' runs are locked after it, never before. */
  async lock(orgId: string, id: string): Promise<WorkflowRun> {
    await this.db.sql`
      SELECT pg_advisory_xact_lock_shared(${projectionLock(orgId)}), pg_advisory_xact_lock(hashtextextended(${id}, 0))`;
    return this.get(orgId, id);
  }

  /** Appends the entries and updates `run` in place from what was stored. The caller must hold the run's lock. */
  async record(run: WorkflowRun, entries: readonly Entry[]): Promise<void> {
    await this.append(run, entries);
    await this.project([applyEvents(run, await this.streams.read(run.orgId, streamOf(run.id), run.lastEventId))]);
  }

  wake(orgId: string, id: string, delayMs = 0): void {
    this.queues.wake('workflow', `run/${orgId}/${id}`, delayMs);
  }

  /** Newest first. */
  list(
    orgId: string,
    { workflowId, status }: { workflowId?: string; status?: WorkflowRunStatus },
    beforePlace: number | undefined,
    limit: number,
  ): Promise<WorkflowRunRow[]> {
    return this.db.sql`
      SELECT * FROM workflow_runs WHERE org_id = ${orgId}
        ${andWhen(workflowId, sql`workflow_id = ${workflowId}`)}
        ${andWhen(status, sql`status = ${status}`)}
        ${status === 'running' || status === 'waiting' ? sql`AND ended_at IS NULL` : sql``}
        ${andWhen(beforePlace, sql`place < ${beforePlace}`)}
      ORDER BY place DESC LIMIT ${limit}`;
  }

  /** Every organization's runs that have a move to make, or whose parent may have. */
  due(): Promise<{ orgId: string; id: string }[]> {
    return this.db.sql`
      SELECT w.org_id, w.id FROM workflow_runs w
        LEFT JOIN requests q ON q.id = w.request_id LEFT JOIN runs r ON r.id = q.run_id LEFT JOIN runs parent ON parent.id = w.parent_run_id
      WHERE w.ended_at IS NULL AND (parent.ended_at IS NOT NULL OR parent.controls <> '[]'
        OR (w.status = 'running' AND (w.request_id IS NULL OR q.status = 'dropped' OR r.ended_at IS NOT NULL)))
      UNION ALL
      SELECT w.org_id, w.id FROM runs parent JOIN workflow_runs w ON w.id = replace(parent.id, 'pxr_', 'wfr_')
      WHERE parent.ended_at IS NULL AND parent.claimed_at IS NULL AND w.ended_at IS NOT NULL AND (parent.controls <> '[]'
        OR NOT EXISTS (SELECT FROM requests WHERE ${IS_OPEN} AND work->'trigger'->>'workflowRunId' = w.id))`;
  }

  private async append({ id, orgId, depth, trigger }: Subject, entries: readonly Entry[]): Promise<void> {
    const about = { orgId, depth, stream: streamOf(id), ref: trigger.ref, projectId: trigger.projectId };
    await this.log.append(
      entries.map(({ type, data, detail, actor = PARALLAX }) => ({
        ...about,
        type,
        data,
        actor,
        cause: 'workflow',
        decision: { outcome: 'noted', detail: clippedDetail(detail) },
      })),
    );
  }

  /** Returns how many rows were missing or different. */
  private async project(runs: WorkflowRun[]): Promise<number> {
    const columns = sql`org_id, place, workflow_id, status, origin, cause_event_id, parent_run_id, request_id, depth, ended_at, overview`;
    const written = await this.db.sql`
      INSERT INTO workflow_runs AS w (id, ${columns})
      SELECT * FROM jsonb_to_recordset(${json(runs.map(rowOf))}) AS r (
        id text, "orgId" text, place bigint, "workflowId" text, status text, origin text, "causeEventId" bigint,
        "parentRunId" text, "requestId" text, depth integer, "endedAt" timestamptz, overview jsonb)
      ON CONFLICT (id) DO UPDATE SET (${columns}) = (SELECT ${columns} FROM (SELECT excluded.*) e)
      WHERE w IS DISTINCT FROM excluded RETURNING id`;
    return written.length;
  }

  async rebuild(orgId: string): Promise<Rebuilt> {
    await this.db.sql`SELECT pg_advisory_xact_lock(${projectionLock(orgId)})`;
    const strays = await this.db.sql`
      DELETE FROM workflow_runs w WHERE org_id = ${orgId} AND NOT EXISTS (
        SELECT FROM events WHERE org_id = ${orgId} AND stream COLLATE "C" = ${streamOf('')} || w.id) RETURNING id`;
    const rebuilt = { rows: 0, corrected: strays.length };
    for await (const streams of this.streams.ofKind<WorkflowEvent>(orgId, STREAM_KIND)) {
      const runs = streams.flatMap((events) => foldWorkflowRun(events) ?? []);
      rebuilt.rows += runs.length;
      rebuilt.corrected += await this.project(runs);
    }
    return rebuilt;
  }
}

export const clippedDetail = (detail: string) => clipToLine(detail, 500);
