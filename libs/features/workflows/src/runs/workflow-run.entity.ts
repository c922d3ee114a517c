import { Column, Entity, PrimaryColumn } from 'typeorm';
import { openAttempt, type WorkflowRun } from './workflow-run.js';
import { ENDINGS, type Start } from './workflow-events.js';

/** `waiting` is at a gate. */
export const WORKFLOW_RUN_STATUSES = ['running', 'waiting', ...ENDINGS] as const;
export type WorkflowRunStatus = (typeof WORKFLOW_RUN_STATUSES)[number];

export type Overview = ReturnType<typeof overviewOf>;

/** A projection, for finding and listing runs. What a run does next is never read from here. */
@Entity('workflow_runs')
export class WorkflowRunRow {
  @PrimaryColumn('text') id!: string;
  @Column('text') orgId!: string;
  @Column('bigint') place!: number;
  @Column('text') workflowId!: string;
  @Column('text') status!: WorkflowRunStatus;
  @Column('text') origin!: Start['origin'];
  @Column('bigint', { nullable: true }) causeEventId!: number | null;
  @Column('text', { nullable: true }) parentRunId!: string | null;
  /** The request that it waits on. */
  @Column('text', { nullable: true }) requestId!: string | null;
  @Column('integer') depth!: number;
  @Column('timestamptz', { nullable: true }) endedAt!: Date | null;
  @Column('jsonb') overview!: Overview;
}

export function overviewOf(run: WorkflowRun) {
  const { id, workflowId, version, name, title, origin, startedBy, trigger } = run;
  const open = openAttempt(run);
  const status: WorkflowRunStatus = run.ending ?? (open?.gate ? 'waiting' : 'running');
  return {
    id,
    workflowId,
    version,
    name,
    title,
    status,
    origin,
    startedBy,
    ref: trigger.ref ?? null,
    url: trigger.url || null,
    parentRunId: run.parent?.runId ?? null,
    step: run.attempts.at(-1)?.step ?? null,
    gateId: open?.gate?.gateId ?? null,
    error: run.error ?? null,
    createdAt: run.createdAt.toISOString(),
    updatedAt: run.updatedAt.toISOString(),
    endedAt: run.endedAt?.toISOString() ?? null,
  };
}

export function rowOf(run: WorkflowRun): WorkflowRunRow {
  const { id, orgId, place, workflowId, origin, depth, causeEventId = null, endedAt = null } = run;
  const overview = overviewOf(run);
  const { status, parentRunId } = overview;
  const requestId = openAttempt(run)?.requestId ?? null;
  return {
    id,
    orgId,
    place,
    workflowId,
    status,
    origin,
    causeEventId,
    parentRunId,
    requestId,
    depth,
    endedAt,
    overview,
  };
}
