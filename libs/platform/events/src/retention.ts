import { retention, sql, type PruneScope, type Sql } from '#platform/database';

/** The runs and the request that an event names. */
const NAMED = sql`array_remove(ARRAY[run_id, cause_run_id, decision->>'requestId'], NULL)`;

/** For `keeps`: the events that meet the condition, of those that the prune would otherwise remove. */
export const oldEvents = ({ orgId, before }: PruneScope, condition: Sql) =>
  sql`SELECT 'event ' || id FROM events WHERE org_id = ${orgId} AND created_at < ${before} AND stream IS NULL AND (${condition})`;

export const EVENT_RETENTION = retention({
  keeps: (prune) => [
    sql`SELECT unnest(${NAMED}) FROM events WHERE org_id = ${prune.orgId} AND created_at >= ${prune.before}`,
    oldEvents(prune, sql`position IS NULL OR run_id IN (${prune.runsInUse})`),
    // The newest published event stays, because the event stream continues from its position.
    oldEvents(prune, sql`position = (SELECT max(position) FROM events WHERE org_id = ${prune.orgId} AND position > 0)`),
  ],
  references: ({ orgId, before }) => [
    sql`SELECT 'event ' || id, unnest(${NAMED}) FROM events WHERE org_id = ${orgId} AND created_at < ${before}`,
  ],
  prunable: {
    event: {
      table: sql`events`,
      mayGo: (prune) => sql`
        t.created_at < ${prune.before} AND t.stream IS NULL AND t.type <> 'audit' AND t.position IS NOT NULL
        AND ${prune.isFree(sql`'event ' || t.id`)}`,
    },
  },
});
