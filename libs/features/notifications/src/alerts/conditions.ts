import { IS_STALE } from '#domain/fleet';
import { HOLDS_AGENT } from '#domain/runs';
import { sql, unionAll, type Sql } from '#platform/database';
import type { AlertType } from '#rules';
import { DESTINATION_LABEL } from '../destinations/destination-names.js';

export interface AlertInputs {
  /** False until the server has been reachable for long enough that a runner's silence is the runner's own. */
  hasListenedLongEnough: boolean;
  stallSeconds: number;
  /** See `ClockWatch.due`. */
  due: Sql;
  overdueSeconds: number;
  /** False until the server has been working for `overdueSeconds`, and so has had time to catch up. */
  hasHadTime: boolean;
  pausedQueues: readonly string[];
}

/** A write that has failed this often in a row is worth an alert, although it is still being tried. */
const TROUBLING_FAILURES = 5;

/**
 * Each selects `(org_id, subject, name, detail, is_firm)` for every organization. A row with `is_firm` raises an alert.
 * Any row keeps an alert open, so that an uncertain state is never announced as a recovery.
 */
const CONDITIONS: Record<Exclude<AlertType, 'disk.full'>, (inputs: AlertInputs) => Sql> = {
  'runner.stale': ({ hasListenedLongEnough }) => sql`
    SELECT org_id, id, name, 'Last heard from at ' || ${inUtc(sql`last_seen_at`)} || '.', ${hasListenedLongEnough}::boolean
    FROM runners r WHERE ${IS_STALE}`,

  'hermes.down': () => sql`
    SELECT org_id, id, name, hermes_detail, hermes_ok IS FALSE AND NOT ${IS_STALE} FROM runners r WHERE hermes_ok IS NOT TRUE`,

  'tracker.refused': () => sql`
    SELECT org_id, id, id, last_error, last_error IS NOT NULL FROM projects WHERE token_refused AND removed_at IS NULL`,

  // Each kind of write is judged apart, since a token may set labels and yet be refused comments.
  'effects.failing': () => sql`
    SELECT org_id, project_id, project_id, max(last_error), bool_or(is_firm) FROM (
      SELECT DISTINCT ON (p.uid, e.write->>'kind') e.org_id, p.uid, p.id AS project_id, e.write->>'kind' AS kind, e.place,
        e.last_error, e.status = 'failed' OR e.failures >= ${TROUBLING_FAILURES} AS is_firm
      FROM effects e JOIN items i ON i.id = e.item_id JOIN projects p ON p.uid = i.project_uid
      WHERE e.last_error IS NOT NULL AND e.status IN ('pending', 'failed') AND p.removed_at IS NULL
      ORDER BY p.uid, e.write->>'kind', is_firm DESC, e.place DESC) latest
    WHERE NOT EXISTS (
      SELECT FROM items i JOIN effects later ON later.item_id = i.id
      WHERE i.project_uid = latest.uid AND later.org_id = latest.org_id AND later.place > latest.place
        AND later.status = 'landed' AND later.write->>'kind' = latest.kind)
    GROUP BY org_id, project_id`,

  'deliveries.failing': () => sql`
    SELECT org_id, uid, ${DESTINATION_LABEL}, trouble, true
    FROM destinations WHERE trouble IS NOT NULL`,

  'agent.backed_off': () => sql`
    SELECT org_id, profile, profile, 'After ' || cause || CASE WHEN is_for_limit THEN ', until ' || ${inUtc(sql`rest_until`)} ELSE '' END || '.', true
    FROM failure_streaks WHERE rest_seconds > 0`,

  'schedule.overdue': ({ due, overdueSeconds, hasHadTime }) => sql`
    SELECT org_id, subject, name, detail, ${hasHadTime}::boolean FROM (${due}) d (org_id, subject, name, due_at, detail)
    WHERE due_at < now() - make_interval(secs => ${overdueSeconds})`,

  // Only the operator's organization can open Bull Board.
  'queue.paused': ({ pausedQueues }) => sql`
    SELECT id, queue, queue, NULL::text, true FROM organizations, unnest(${pausedQueues}::text[]) queue WHERE is_operator`,

  // A run that waits for a person, a usage limit or a silent runner is announced otherwise. A workflow stalls in its steps.
  'run.stalled': ({ stallSeconds, hasListenedLongEnough }) => sql`
    SELECT org_id, id, agent_profile || ' on ' || coalesce(trigger->>'ref', title),
      concat_ws(' ', 'Nothing since ' || ${inUtc(sql`coalesce(progressed_at, created_at)`)} || '.', status_reason),
      ${hasListenedLongEnough} AND NOT EXISTS (
        SELECT FROM runners r WHERE r.org_id = runs.org_id AND r.id = runs.runner_id AND ${IS_STALE})
    FROM runs WHERE ${HOLDS_AGENT} AND status <> 'awaiting_approval' AND limit_wait IS NULL AND (claimed_at IS NOT NULL OR started_at IS NULL)
      AND coalesce(progressed_at, created_at) < now() - make_interval(secs => ${stallSeconds})`,
};

const inUtc = (time: Sql) => sql`to_char(${time} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"')`;

/** Every present condition, with its `type`. */
export function presentConditions(inputs: AlertInputs): Sql {
  return unionAll(
    Object.entries(CONDITIONS).map(
      ([type, rowsOf]) =>
        sql`SELECT ${type}::text AS type, * FROM (${rowsOf(inputs)}) c (org_id, subject, name, detail, is_firm)`,
    ),
  );
}
