import { Injectable } from '@nestjs/common';
import { IS_OPEN } from '#pipeline/agent-lock';
import { DUE_AT, FIRED_EARLIER } from '#pipeline/routing';
import { Database, sql } from '#platform/database';
import { timetable } from '#platform/queue';
import type { StoredWorkflow } from '../definitions/workflow.entity.js';
import { IS_ON } from '../definitions/workflows.js';
import { WorkflowRuns } from '../runs/workflow-runs.js';

const IS_SCHEDULED = sql`w.definition->'trigger'->>'type' = 'schedule' AND ${IS_ON}`;

/** A tick waits for the work of the one before it, so a night without a runner or a person piles nothing up. */
const IS_BEHIND = sql`(
  EXISTS (SELECT FROM workflow_runs r
    WHERE r.org_id = w.org_id AND r.workflow_id = w.id AND r.ended_at IS NULL AND r.origin = 'schedule')
  OR EXISTS (SELECT FROM requests WHERE org_id = w.org_id AND ${IS_OPEN} AND work->>'workflowId' = w.id))`;

/** The key that wakes a schedule in the `workflow` queue. */
export const tickKey = (orgId: string, workflowId: string) => `tick/${orgId}/${workflowId}`;

export interface NextTick {
  id: string;
  dueAt: Date;
  isBehind: boolean;
}

export const WORKFLOW_TIMES = timetable({
  waits: [{ table: sql`workflows`, column: sql`fired_at`, where: FIRED_EARLIER }],
  due: () => sql`
    SELECT org_id, 'workflow:' || id, 'The schedule of the workflow ' || id, ${DUE_AT},
      CASE WHEN ${IS_BEHIND} THEN 'Its last run has not ended.' END
    FROM workflows w WHERE ${IS_SCHEDULED}`,
});

/** A tick is stored with the run that it starts, so no restart repeats it. Several missed ticks fire as one. */
@Injectable()
export class Schedules {
  constructor(
    private readonly db: Database,
    private readonly runs: WorkflowRuns,
  ) {}

  comingDue(horizonMs: number): Promise<{ orgId: string; id: string; waitMs: number }[]> {
    return this.db.sql`
      SELECT org_id, id, (extract(epoch FROM ${DUE_AT} - now()) * 1000)::float8 AS wait_ms FROM workflows w
      WHERE ${IS_SCHEDULED} AND ${DUE_AT} < now() + ${horizonMs} * interval '1 ms' AND NOT ${IS_BEHIND}`;
  }

  nextTicks(orgId: string): Promise<NextTick[]> {
    return this.db.sql`
      SELECT id, ${DUE_AT} AS due_at, ${IS_BEHIND} AS is_behind FROM workflows w WHERE org_id = ${orgId} AND ${IS_SCHEDULED}`;
  }

  tick(orgId: string, workflowId: string): Promise<void> {
    return this.db.transaction(async () => {
      const [due] = await this.db.sql<StoredWorkflow>`
        UPDATE workflows w SET fired_at = now()
        WHERE org_id = ${orgId} AND id = ${workflowId} AND ${IS_SCHEDULED} AND ${DUE_AT} <= now() AND NOT ${IS_BEHIND} RETURNING *`;
      if (!due) return;
      const { name } = due.definition;
      await this.runs.begin(
        { orgId, actor: 'schedule', depth: 1 },
        {
          workflowId,
          version: due.version,
          name,
          title: name,
          input: '',
          origin: 'schedule',
          trigger: { type: 'schedule' },
        },
      );
    });
  }
}
