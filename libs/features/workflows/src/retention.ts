import { retention, sql } from '#platform/database';
import { oldEvents } from '#platform/events';

const live = (orgId: string) => sql`FROM workflow_runs WHERE org_id = ${orgId} AND ended_at IS NULL`;

export const WORKFLOW_RETENTION = retention({
  inUse: ({ orgId }) => [
    sql`SELECT parent_run_id ${live(orgId)}`,
    sql`SELECT id FROM runs WHERE org_id = ${orgId} AND trigger->>'workflowRunId' IN (SELECT id ${live(orgId)})`,
  ],
  keeps: (prune) => [
    sql`SELECT request_id ${live(prune.orgId)}`,
    // A paused workflow makes up for the events that it missed.
    oldEvents(prune, sql`position > (SELECT min(missed_after) FROM workflows WHERE org_id = ${prune.orgId})`),
    // Without the event that it fired for, a workflow that is switched on again would fire for an older one.
    sql`SELECT 'event ' || cause_event_id FROM workflow_runs WHERE org_id = ${prune.orgId}`,
  ],
  references: ({ orgId }) => [
    sql`SELECT id, work->'trigger'->>'parentRunId' FROM requests WHERE org_id = ${orgId} AND work->>'kind' = 'step'`,
  ],
});
