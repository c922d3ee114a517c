import { isPrunedRun } from '#domain/runs';
import { retention, sql } from '#platform/database';
import { oldEvents } from '#platform/events';
import { IS_OPEN } from './requests.js';

export const REQUEST_RETENTION = retention({
  keeps: (prune) => {
    const open = sql`FROM requests WHERE org_id = ${prune.orgId} AND ${IS_OPEN}`;
    return [
      sql`SELECT id FROM requests WHERE org_id = ${prune.orgId} AND (${IS_OPEN} OR created_at >= ${prune.runsBefore})`,
      oldEvents(prune, sql`item_id IN (SELECT item_id ${open}) OR decision->>'requestId' IN (SELECT id ${open})`),
    ];
  },
  references: ({ orgId }) => [
    sql`SELECT id, unnest(ARRAY[run_id, retry_of, 'event ' || event_id]) FROM requests WHERE org_id = ${orgId}`,
    // A run that was retried must not become one that can be retried again.
    sql`SELECT retry_of, id FROM requests WHERE org_id = ${orgId} AND retry_of IS NOT NULL`,
  ],
  prunable: {
    request: {
      table: sql`requests`,
      mayGo: (prune) => sql`
        t.created_at < ${prune.runsBefore} AND ${prune.isFree(sql`t.id`)}
        AND (t.status = 'dropped' OR ${isPrunedRun(prune, sql`t.run_id`)})`,
      // A run's request goes only with the run.
      isDetached: sql`t.run_id IS NULL`,
    },
  },
  removeWithRuns: (runs) =>
    sql`DELETE FROM requests WHERE id = ANY(${runs.map(({ requestId }) => requestId)}) RETURNING id`,
});
