import { retention, sql, type PruneScope, type Sql } from '#platform/database';
import { oldEvents } from '#platform/events';
import { AWAITS_HELP } from './run-sql.js';

const active = (orgId: string) => sql`FROM runs WHERE org_id = ${orgId} AND ended_at IS NULL`;

const endedBefore = (runId: Sql, time: Date) =>
  sql`EXISTS (SELECT FROM runs WHERE id = ${runId} AND ended_at IS NOT NULL AND updated_at < ${time})`;

/** Whether the prune removes this run. */
export const isPrunedRun = (prune: PruneScope, runId: Sql) =>
  sql`${prune.isFree(runId)} AND ${endedBefore(runId, prune.runsBefore)}`;

export const RUN_RETENTION = retention({
  inUse: ({ orgId }) => [
    sql`SELECT id FROM runs WHERE org_id = ${orgId} AND (ended_at IS NULL OR trigger->>'parentRunId' IN (SELECT id ${active(orgId)}))`,
    sql`SELECT id FROM runs WHERE org_id = ${orgId} AND ${AWAITS_HELP}`,
  ],
  keeps: (prune) => [
    sql`SELECT id FROM runs WHERE org_id = ${prune.orgId} AND updated_at >= ${prune.runsBefore}`,
    sql`SELECT 'transcript ' || id FROM (${prune.runsInUse}) used`,
    oldEvents(prune, sql`item_id IN (SELECT item_id ${active(prune.orgId)})`),
  ],
  references: ({ orgId }) => [
    sql`SELECT id, unnest(ARRAY[request_id, trigger->>'parentRunId']) FROM runs WHERE org_id = ${orgId}`,
    // A stuck run is shown again unless a later one is seen to have taken up its item.
    sql`SELECT r.id, later.id FROM runs r JOIN runs later ON later.item_id = r.item_id AND later.created_at > r.created_at
      WHERE r.org_id = ${orgId} AND r.awaits_help`,
  ],
  prunable: {
    transcript: {
      table: sql`transcript_entries`,
      mayGo: (prune) =>
        sql`${prune.isFree(sql`'transcript ' || t.run_id`)} AND ${endedBefore(sql`t.run_id`, prune.before)}`,
    },
    file: { table: sql`run_files`, mayGo: (prune) => isPrunedRun(prune, sql`t.run_id`) },
    run: {
      table: sql`runs`,
      mayGo: (prune) =>
        sql`t.ended_at IS NOT NULL AND t.updated_at < ${prune.runsBefore} AND ${prune.isFree(sql`t.id`)}`,
      isDetached: sql`
        NOT EXISTS (SELECT FROM transcript_entries WHERE run_id = t.id) AND NOT EXISTS (SELECT FROM effects WHERE run_id = t.id)
        AND NOT EXISTS (SELECT FROM run_files WHERE run_id = t.id)`,
    },
  },
});
