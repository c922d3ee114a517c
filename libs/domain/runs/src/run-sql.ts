import { runnerTopic } from '#domain/fleet';
import { idsOfItemsMeant } from '#domain/projects';
import { andWhen, signal, sql, type Sql } from '#platform/database';
import type { RunStatus } from './run.entity.js';

export interface RunFilter {
  status?: RunStatus | undefined;
  statuses?: RunStatus[] | undefined;
  agentProfile?: string | undefined;
  routeId?: string | undefined;
  projectId?: string | undefined;
  ref?: string | undefined;
  stuck?: 'true' | undefined;
  since?: Date | undefined;
  until?: Date | undefined;
}

/** A run whose work is being judged is active, but has freed its agent. */
export const HOLDS_AGENT = sql`ended_at IS NULL AND slot IS NOT NULL`;

export const TOKENS_USED = sql`coalesce(
  (usage->>'totalTokens')::numeric,
  coalesce((usage->>'inputTokens')::numeric, 0) + coalesce((usage->>'outputTokens')::numeric, 0))`;

/** A fix or a review belongs to the run before it, so it is no sign that the work has been taken up again. */
export const AWAITS_HELP = sql`awaits_help
  AND NOT EXISTS (SELECT FROM items i WHERE i.id = runs.item_id AND i.snapshot->'isClosed' = 'true')
  AND NOT EXISTS (
    SELECT FROM runs later
    WHERE later.item_id = runs.item_id AND later.created_at > runs.created_at AND later.trigger->'followUp' IS NULL)`;

/** Each filter has an index that ends in `updated_at`, and is written so that the planner can use it. */
export function runConditions(orgId: string, filter: RunFilter): Sql {
  const { status, statuses, agentProfile, routeId, projectId, ref, stuck, since, until } = filter;
  const ofRoute = routeId === 'manual' ? sql`(route_id IS NULL OR route_id = 'manual')` : sql`route_id = ${routeId}`;
  return sql`org_id = ${orgId}
    ${andWhen(status, sql`status = ${status}`)}
    ${andWhen(statuses, sql`status = ANY(${statuses})`)}
    ${andWhen(agentProfile, sql`agent_profile = ${agentProfile}`)}
    ${andWhen(routeId, ofRoute)}
    ${andWhen(projectId, sql`project_id = ${projectId}`)}
    ${andWhen(ref, sql`(lower(trigger->>'ref') = lower(${ref}) OR item_id = ANY(ARRAY(${idsOfItemsMeant(orgId, ref ?? '')})))`)}
    ${andWhen(stuck, AWAITS_HELP)}
    ${andWhen(since, sql`updated_at >= ${since}`)}
    ${andWhen(until, sql`updated_at < ${until}`)}`;
}

export const runTopic = (runId: string) => `run/${runId}`;

/** For the RETURNING of an update of `runs`: wakes the run's streams on every replica, once it commits. */
export const SIGNAL_RUN = signal(sql`${runTopic('')} || id`);

/** For the RETURNING of a write to `runs`: ends the long poll of every runner that offers the run's agent, once it commits. */
export const signalRunners = (orgId: string) => sql`(
  SELECT count(${signal(sql`${runnerTopic(orgId, '')} || o.runner_id`)}) FROM agent_offers o
  WHERE o.org_id = runs.org_id AND o.profile = runs.agent_profile AND o.enabled) AS runners_signalled`;
