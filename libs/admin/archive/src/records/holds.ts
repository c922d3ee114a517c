import { AWAITS_HELP } from '#domain/runs';
import { sql, type Sql } from '#platform/database';
import { LONGEST_ABSENCE_DAYS } from '#rules';
import type { PrunableKind, PruneDto } from './archive.dto.js';

export type Prune = PruneDto & { orgId: string };

const runIdsIn = (text: Sql) => sql`(regexp_matches(${text}, 'pxr_[0-9a-f]+', 'g'))[1]`;

/**
 * The ids of all that must outlast a prune: what is recent or in use, and whatever that refers to, however indirectly.
 * Runs and requests go by their own ids, the others by `event ID` and `transcript RUN`.
 * Code that comes to read an old run, request or event needs a line here.
 */
export const holdsOf = ({ orgId, before, runsBefore }: Prune) => sql`
  WITH RECURSIVE
  r AS NOT MATERIALIZED (SELECT * FROM runs WHERE org_id = ${orgId}),
  q AS NOT MATERIALIZED (SELECT * FROM requests WHERE org_id = ${orgId}),
  e AS NOT MATERIALIZED (SELECT * FROM events WHERE org_id = ${orgId}),
  live_workflows AS (SELECT * FROM workflow_runs WHERE org_id = ${orgId} AND ended_at IS NULL),
  busy_items AS (
    SELECT item_id FROM q WHERE status IN ('waiting', 'held') UNION SELECT item_id FROM r WHERE ended_at IS NULL),

  -- These keep their transcripts too.
  in_use (id) AS (
    SELECT id FROM r WHERE ended_at IS NULL OR id IN (SELECT id FROM runs WHERE org_id = ${orgId} AND ${AWAITS_HELP})
      OR trigger->>'parentRunId' IN (SELECT id FROM r WHERE ended_at IS NULL)
      OR trigger->>'workflowRunId' IN (SELECT id FROM live_workflows)
      OR id IN (SELECT run_id FROM verifications)
      OR id IN (SELECT run_id FROM effects WHERE org_id = ${orgId} AND status IN ('pending', 'failed'))
    UNION SELECT parent_run_id FROM live_workflows
    UNION (SELECT DISTINCT ON (stream) data->>'runId' FROM e WHERE type = 'card.started' ORDER BY stream, e.id DESC)),

  roots (id) AS (
    SELECT id FROM in_use
    UNION SELECT 'transcript ' || id FROM in_use
    UNION SELECT id FROM r WHERE updated_at >= ${runsBefore}
      -- A failed marker is retried only if no later one was written.
      OR item_id IN (SELECT item_id FROM effects WHERE org_id = ${orgId} AND status = 'failed')
    UNION SELECT id FROM q WHERE status IN ('waiting', 'held') OR created_at >= ${runsBefore}
    -- A spawned task has no claim. Its requests say that it has run, and whether it is to go on after being stuck.
    UNION SELECT id FROM q WHERE item_id IN (SELECT item_id FROM q WHERE work->>'kind' = 'bead')
    UNION SELECT request_id FROM live_workflows
    UNION SELECT request_id FROM verifications WHERE org_id = ${orgId}
    -- A claim counts only while its run exists, and taking a marker off makes that run's request again.
    UNION SELECT run_id FROM claims c JOIN items i ON i.id = c.item_id WHERE i.org_id = ${orgId}
    UNION SELECT ${runIdsIn(sql`concat(marker, authorship)`)} FROM items WHERE org_id = ${orgId}
    -- What its agent did to the item has yet to be read, and must not pass for a person's doing.
    UNION SELECT r.id FROM r JOIN items i ON i.id = r.item_id JOIN projects p ON p.uid = i.project_uid
      WHERE i.watched AND p.provider <> 'board' AND r.ended_stamp > i.read_stamp
        AND coalesce(p.removed_at, now()) > now() - make_interval(days => ${LONGEST_ABSENCE_DAYS})
    UNION (SELECT DISTINCT ON (item_id, agent_profile) id FROM r
      WHERE session_id IS NOT NULL AND item_id IN (SELECT item_id FROM r WHERE route->'execution'->>'session' = 'item')
      ORDER BY item_id, agent_profile, created_at DESC)
    UNION SELECT unnest(ARRAY[run_id, cause_run_id, decision->>'requestId']) FROM e WHERE created_at >= ${before}
    UNION SELECT ${runIdsIn(sql`data::text`)} FROM e WHERE decision IS NULL
    UNION SELECT 'event ' || id FROM e WHERE created_at < ${before} AND stream IS NULL AND (position IS NULL
      OR position = (SELECT max(position) FROM e WHERE position > 0)
      OR position > (SELECT min(missed_after) FROM workflows WHERE org_id = ${orgId})
      OR item_id IN (SELECT item_id FROM busy_items)
      OR run_id IN (SELECT id FROM in_use)
      OR decision->>'requestId' IN (SELECT id FROM q WHERE status IN ('waiting', 'held')))
    -- Without the event that it fired for, a workflow that is switched on again would fire for an older one.
    UNION SELECT 'event ' || cause_event_id FROM workflow_runs WHERE org_id = ${orgId}),

  refers (source, target) AS MATERIALIZED (
    SELECT id, unnest(ARRAY[run_id, retry_of, 'event ' || event_id]) FROM q
    UNION ALL SELECT id, ${runIdsIn(sql`work::text`)} FROM q
    UNION ALL SELECT id, request_id FROM r
    UNION ALL SELECT id, ${runIdsIn(sql`concat(trigger, findings)`)} FROM r
    UNION ALL SELECT 'event ' || id, unnest(array_remove(ARRAY[run_id, cause_run_id, decision->>'requestId'], NULL)) FROM e
      WHERE created_at < ${before}
    -- A stuck run is shown again unless a later one is seen to have taken up its item.
    UNION ALL SELECT r.id, later.id FROM r JOIN r later ON later.item_id = r.item_id AND later.created_at > r.created_at
      WHERE r.awaits_help
    -- A run that was retried, or that its route has since gone past, must not become one that can be retried again.
    UNION ALL SELECT retry_of, id FROM q WHERE retry_of IS NOT NULL
    UNION ALL SELECT id, latest FROM (
      SELECT id, status, first_value(id) OVER (PARTITION BY item_id, route_id ORDER BY created_at DESC) AS latest
      FROM r WHERE item_id IS NOT NULL AND route_id IS NOT NULL) routed WHERE status <> 'completed'),

  held (id) AS (SELECT id FROM roots UNION SELECT target FROM held JOIN refers ON source = held.id)
  SELECT id FROM held WHERE id IS NOT NULL`;

export const isFree = ({ id: pruneId }: Prune, id: Sql) =>
  sql`NOT EXISTS (SELECT FROM prune_holds h WHERE h.prune_id = ${pruneId} AND h.id = ${id})`;

const isOldRun = (prune: Prune, runId: Sql) => sql`
  ${isFree(prune, runId)} AND EXISTS (SELECT FROM runs WHERE id = ${runId} AND ended_at IS NOT NULL AND updated_at < ${prune.runsBefore})`;

/** Whether the row `t` may go. Asked when it is listed, and again as it is removed. */
export const IS_PRUNABLE: Record<PrunableKind, (prune: Prune) => Sql> = {
  message: ({ before }) => sql`t.created_at < ${before}`,
  event: (prune) => sql`
    t.created_at < ${prune.before} AND t.stream IS NULL AND t.type <> 'audit' AND t.position IS NOT NULL
    AND ${isFree(prune, sql`'event ' || t.id`)}`,
  transcript: (prune) => sql`
    ${isFree(prune, sql`'transcript ' || t.run_id`)}
    AND EXISTS (SELECT FROM runs WHERE id = t.run_id AND ended_at IS NOT NULL AND updated_at < ${prune.before})`,
  file: (prune) => isOldRun(prune, sql`t.run_id`),
  effect: (prune) => sql`t.status IN ('landed', 'superseded') AND ${isOldRun(prune, sql`t.run_id`)}`,
  request: (prune) => sql`
    t.created_at < ${prune.runsBefore} AND ${isFree(prune, sql`t.id`)}
    AND (t.status = 'dropped' OR ${isOldRun(prune, sql`t.run_id`)})`,
  run: (prune) => sql`t.ended_at IS NOT NULL AND t.updated_at < ${prune.runsBefore} AND ${isFree(prune, sql`t.id`)}`,
};
