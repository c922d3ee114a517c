import { Injectable } from '@nestjs/common';
import type { Run } from '#domain/runs';
import { IS_STILL_OPEN } from '#pipeline/agent-lock';
import { andWhen, Database, sql, type Sql } from '#platform/database';
import type { EffectRetryFilterDto, RunRetryFilterDto } from './bulk-retry.dto.js';

export type Candidate = Pick<Run, 'id' | 'title'> & {
  /** It was canceled by force, and its runner has not said since that the work came to nothing. */
  mayHaveWorked: boolean;
  /** A request that repeats it is waiting, or has become a run. */
  isRetried: boolean;
};

/** A retry that found a request of the same route waiting has merged into it, and left only its event. */
const RUNS = sql`
  SELECT r.*, r.forced AND coalesce(r.late_status, 'completed') = 'completed' AS may_have_worked,
    EXISTS (SELECT FROM requests q WHERE q.retry_of = r.id AND q.status <> 'dropped') OR EXISTS (
      SELECT FROM events e WHERE e.item_id = r.item_id AND e.run_id = r.id AND e.type = 'run.retried' AND e.created_at >= (
        SELECT min(created_at) FROM requests WHERE item_id = e.item_id AND route_id = r.route_id AND ${IS_STILL_OPEN})
    ) AS is_retried
  FROM runs r`;

const within = (time: Sql, { since, until }: EffectRetryFilterDto) =>
  sql`${andWhen(since ?? undefined, sql`${time} >= ${since}`)} ${andWhen(until ?? undefined, sql`${time} < ${until}`)}`;

const belonging = ({ agentProfile, routeId, projectId }: EffectRetryFilterDto) => sql`
  ${andWhen(agentProfile ?? undefined, sql`agent_profile = ${agentProfile}`)}
  ${andWhen(routeId ?? undefined, sql`route_id = ${routeId}`)}
  ${andWhen(projectId ?? undefined, sql`project_id = ${projectId}`)}`;

/** Chooses the runs of a bulk retry, oldest first. Each is checked again, under its lock, as it is retried. */
@Injectable()
export class RetryCandidates {
  constructor(private readonly db: Database) {}

  named(orgId: string, ids: string[]): Promise<Candidate[]> {
    return this.select(orgId, sql`id = ANY(${ids})`, ids.length);
  }

  /** Leaves out what would only be skipped, so that each call gets further than the one before. */
  ended(orgId: string, filter: RunRetryFilterDto, limit: number): Promise<Candidate[]> {
    const where = sql`
      status = ${filter.status ?? 'failed'} ${belonging(filter)} ${within(sql`ended_at`, filter)}
      AND NOT may_have_worked AND NOT is_retried
      AND NOT EXISTS (SELECT FROM requests q WHERE q.id = c.request_id AND q.work->>'whyNoRetry' IS NOT NULL)
      AND (route_id IS NULL OR item_id IS NULL OR (
        EXISTS (SELECT FROM routes WHERE org_id = c.org_id AND id = c.route_id AND definition->'enabled' = 'true')
        AND EXISTS (SELECT FROM route_projects WHERE org_id = c.org_id AND route_id = c.route_id AND project_id = c.project_id)
        AND NOT EXISTS (SELECT FROM runs WHERE item_id = c.item_id AND route_id = c.route_id AND created_at > c.created_at)))`;
    return this.select(orgId, where, limit);
  }

  withFailedEffects(orgId: string, filter: EffectRetryFilterDto, limit: number): Promise<Candidate[]> {
    const where = sql`
      id IN (SELECT run_id FROM effects WHERE org_id = ${orgId} AND status = 'failed' ${within(sql`settled_at`, filter)})
      ${belonging(filter)}`;
    return this.select(orgId, where, limit);
  }

  private select(orgId: string, where: Sql, limit: number): Promise<Candidate[]> {
    return this.db.sql`
      SELECT id, title, may_have_worked, is_retried FROM (${RUNS}) c
      WHERE org_id = ${orgId} AND ${where} ORDER BY created_at, id LIMIT ${limit}`;
  }
}
