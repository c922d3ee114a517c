import { pendingEffectsOf } from '#pipeline/outcomes';
import { sql } from '#platform/database';

/**
 * For `requests q`: the run that has its item in flight, or null. One expression, so one snapshot:
 * a run's end and its effects commit together, and the item is never seen free between them.
 */
export const RUN_IN_FLIGHT = sql`coalesce(
  (SELECT r.id FROM runs r WHERE r.org_id = q.org_id AND r.item_key = q.item_key AND r.ended_at IS NULL),
  (${pendingEffectsOf(sql`q.org_id`, sql`q.item_key`)} LIMIT 1))`;
