import { pendingEffectsOf } from '#pipeline/outcomes';
import { sql } from '#platform/database';
import { isWorkflowAgent } from '#rules';

/** A condition on requests: it names a runner and no agent, so it is in the line of each suitable agent there. */
export const IS_FOR_ANY_AGENT = sql`(agent_profile IS NULL AND agent_login IS NULL)`;

/** False for an agent that would run the prompt as a command, or that belongs to a workflow. */
export const takesPrompts = ({ executor, profile }: { profile: string; executor?: string }) =>
  executor !== 'shell' && !isWorkflowAgent(profile);

/** For `requests q`: the route that made the request, or that it works for. */
export const ROUTE_SERVED = sql`coalesce(q.route_id, q.work->>'onBehalfOfRoute')`;

/**
 * For `requests q`: the run that has its item in flight, or null. One expression, so one snapshot:
 * a run's end and its effects commit together, and the item is never seen free between them.
 */
export const RUN_IN_FLIGHT = sql`coalesce(
  (SELECT r.id FROM runs r WHERE r.org_id = q.org_id AND r.item_key = q.item_key AND r.ended_at IS NULL),
  (${pendingEffectsOf(sql`q.org_id`, sql`q.item_key`)} LIMIT 1))`;
