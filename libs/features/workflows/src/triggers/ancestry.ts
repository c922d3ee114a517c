import { Injectable } from '@nestjs/common';
import { Runs, workflowRunIdOf, type RunTrigger } from '#domain/runs';
import { Requests, UNTRUSTED, type Work } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import type { LoggedEvent } from '#platform/events';
import { runIdOf, streamOf } from '../runs/workflow-events.js';
import { WorkflowRuns } from '../runs/workflow-runs.js';

/** What led up to an event, which a workflow that it starts inherits. */
export interface EventAncestry {
  /** The workflows that led to it. */
  lineage: string[];
  depth: number;
  byStranger: boolean;
}

type Source = Partial<Pick<EventAncestry, 'depth' | 'byStranger'>> & { workflowRunId?: string | undefined };

@Injectable()
export class Ancestry {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly workflowRuns: WorkflowRuns,
  ) {}

  async of(event: LoggedEvent, workflowId: string): Promise<EventAncestry> {
    const { workflowRunId, depth = 0, byStranger = false } = await this.sourceOf(event);
    const start = workflowRunId ? await this.workflowRuns.startOf(event.orgId, workflowRunId) : undefined;
    return {
      lineage: start ? [...(start.lineage ?? []), start.workflowId] : [],
      depth: Math.max(event.depth, depth, await this.timesAlerted(event, workflowId)),
      byStranger: byStranger || !!start?.byStranger,
    };
  }

  private async sourceOf({ orgId, stream, runId, causeRunId, decision }: LoggedEvent): Promise<Source> {
    if (stream?.startsWith(streamOf(''))) return { workflowRunId: runIdOf(stream) };
    const [run] = await this.runs.withIds([causeRunId ?? runId].flatMap((id) => id ?? []));
    if (run) return { workflowRunId: workflowRunIdOf(run), depth: run.depth, byStranger: !!run.trigger.byStranger };
    if (!decision?.requestId) return {};
    const { work, holdCode } = await this.requests.get<Work & { trigger?: RunTrigger }>(orgId, decision.requestId);
    return { workflowRunId: work.trigger?.workflowRunId, byStranger: holdCode === UNTRUSTED };
  }

  /** An alert does not know what led to it. When one keeps coming back, the workflow that it starts may be the cause. */
  private async timesAlerted({ orgId, cause, data }: LoggedEvent, workflowId: string): Promise<number> {
    if (cause !== 'alert') return 0;
    const { subject } = (data as { alert: { subject: string } }).alert;
    const { count } = await this.db.one<{ count: number }>`
      SELECT count(*) FROM (
        SELECT cause_event_id FROM workflow_runs WHERE org_id = ${orgId} AND workflow_id = ${workflowId}
        ORDER BY place DESC LIMIT 1000) w JOIN events e ON e.id = w.cause_event_id
      WHERE e.created_at > now() - interval '1 hour' AND e.data->'alert'->>'subject' = ${subject}`;
    return count;
  }
}
