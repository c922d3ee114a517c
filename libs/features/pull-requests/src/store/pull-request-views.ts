import { Injectable } from '@nestjs/common';
import { idsOfItemsMeant } from '#domain/projects';
import { andWhen, Database, sql } from '#platform/database';
import { notFound } from '#platform/http';
import type { Follow } from '#rules';
import type { FollowedPull, PullState } from './pull-request.entity.js';

/** A pull request with what people want to know of its item, its route and its runs. */
export type ViewedPull = Omit<FollowedPull, 'timeline' | 'memory'> & {
  projectId: string;
  itemRef: string;
  itemUrl: string;
  routeId: string;
  routeName: string;
  agentProfile: string;
  follow: Follow;
  costUsd: number | null;
  revertUrl: string | null;
};

export interface PullFilter {
  state?: PullState | undefined;
  ref?: string | undefined;
  since?: Date | undefined;
  ids?: string[] | undefined;
}

const COST = sql`(
  SELECT sum((spent.usage->>'costUsd')::float8) FROM runs own, LATERAL (
    SELECT own.usage UNION ALL SELECT follower->'usage' FROM jsonb_array_elements(own.findings->'followUps') follower) spent
  WHERE own.id = ANY(p.run_ids))`;

/** Reads pull requests for people. */
@Injectable()
export class PullRequestViews {
  constructor(private readonly db: Database) {}

  /** Newest first. */
  list(orgId: string, { state, ref, since, ids }: PullFilter, beforePlace: number | undefined, limit: number) {
    const isCalled = sql`(lower(p.ref) = lower(${ref}) OR p.item_id = ANY(ARRAY(${idsOfItemsMeant(orgId, ref ?? '')})))`;
    return this.db.sql<ViewedPull>`
      SELECT p.id, p.place, p.org_id, p.number, p.ref, p.url, p.title, p.item_id, p.run_id, p.run_ids, p.state, p.answer, p.reason,
        p.need, p.need_since, p.head_sha, p.head_branch, p.base_branch, p.rounds, p.flakes, p.merged_at, p.merged_by, p.ended_at,
        p.settled_at, p.created_at, p.updated_at, p.memory->'revert'->>'url' AS revert_url,
        CASE WHEN p.settled_at IS NULL THEN coalesce(w.problem, p.problem) END AS problem,
        host.id AS project_id, i.snapshot->>'ref' AS item_ref, i.snapshot->>'url' AS item_url, r.route_id, r.agent_profile,
        coalesce(route.definition, r.route)->>'name' AS route_name,
        coalesce(route.definition->'execution'->'follow', r.route->'execution'->'follow') AS follow, ${COST} AS cost_usd
      FROM pull_requests p JOIN projects host ON host.uid = p.project_uid JOIN items i ON i.id = p.item_id
        JOIN runs r ON r.id = p.run_id LEFT JOIN routes route ON route.org_id = p.org_id AND route.id = r.route_id
        LEFT JOIN pull_request_watches w ON w.project_uid = p.project_uid
      WHERE p.org_id = ${orgId}
        ${andWhen(state, sql`p.state = ${state}`)}
        ${andWhen(ref, isCalled)}
        ${andWhen(since, sql`p.updated_at >= ${since}`)}
        ${andWhen(ids, sql`p.id = ANY(${ids})`)}
        ${andWhen(beforePlace, sql`p.place < ${beforePlace}`)}
      ORDER BY p.place DESC LIMIT ${limit}`;
  }

  async get(orgId: string, id: string): Promise<ViewedPull & Pick<FollowedPull, 'timeline'>> {
    const [pull] = await this.list(orgId, { ids: [id] }, undefined, 1);
    if (!pull) throw notFound('pull request', id);
    const { timeline } = await this.db.one<FollowedPull>`SELECT timeline FROM pull_requests WHERE id = ${id}`;
    return { ...pull, timeline };
  }
}
