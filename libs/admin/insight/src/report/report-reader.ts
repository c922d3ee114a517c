import { Injectable } from '@nestjs/common';
import { TOKENS_USED } from '#domain/runs';
import { IS_OPEN, IS_STILL_OPEN, SHOWN_STATUS } from '#pipeline/agent-lock';
import { Database, json, sql, type Sql } from '#platform/database';
import { workflowAgent } from '#rules';
import { refFrom } from '#sources/registry';
import type { ListedNeed } from '../needs/needs.js';
import type { ItemFacts, Owners, PullFacts } from './item-facts.js';
import { REPORT_LIMITS, type PeriodRunsDto, type ReportedPullState } from './report.dto.js';

const LONGEST_TEXT = 1000;

/** Null when it is not known. An executor that has no price for its model reports tokens at no cost. */
const COST = sql`CASE WHEN (usage->>'costUsd')::numeric > 0 OR ${TOKENS_USED} = 0 THEN (usage->>'costUsd')::numeric END`;

/** A workflow's own run, a shell step and an integration start no agent, so they are known to cost nothing. */
const IS_UNPRICED = sql`CASE WHEN ${COST} IS NOT NULL OR started_at IS NULL THEN false
  ELSE NOT starts_with(agent_profile, ${workflowAgent('')}) AND trigger->'isIntegration' IS NULL
    AND execution->'inputs' IS NULL END`;

const ROUTE = sql`coalesce(route_id, trigger->>'onBehalfOfRoute', 'manual')`;

/** Postgres takes a range with two ends to be narrow, so it uses the index even in a plan that it keeps for any `since`. */
const isSince = (column: Sql, since: Date) => sql`${column} BETWEEN ${since} AND 'infinity'`;

/** The test of `updated_at` lets an index find the rows. A run's write to a tracker may update it long after its end. */
const runsOfPeriod = (orgId: string, since: Date) => sql`(
  SELECT * FROM runs WHERE org_id = ${orgId} AND ${isSince(sql`updated_at`, since)} AND ended_at >= ${since}
  UNION ALL SELECT * FROM runs WHERE org_id = ${orgId} AND ended_at IS NULL) runs`;

/** The newest pull request that a run's checks opened or confirmed, if it was never followed. */
type Unfollowed = Owners & { url: string; runId: string };

/** Reads what a report is made of. Every statement starts from the period or from what is open, never from a whole table. */
@Injectable()
export class ReportReader {
  constructor(private readonly db: Database) {}

  /** The id of each need's item, or null for a need that is about no item. */
  async itemIdsOf(needs: ListedNeed[]): Promise<(number | null)[]> {
    const places = needs.map(({ run, request, about }, place) => {
      return { place, item: about?.itemId, run: about?.runId ?? run?.id, request: request?.id };
    });
    const rows = await this.db.sql<{ itemId: number | null }>`
      SELECT coalesce(
        n.item, (SELECT item_id FROM runs WHERE id = n.run), (SELECT item_id FROM requests WHERE id = n.request)) AS item_id
      FROM jsonb_to_recordset(${json(places)}) AS n (place integer, item bigint, run text, request text) ORDER BY place`;
    return rows.map(({ itemId }) => itemId);
  }

  /** The items that had news in the period, have work under way, or are among `needyIds`. */
  async items(orgId: string, since: Date, needyIds: number[]): Promise<{ items: ItemFacts[]; leftOut: number }> {
    const rows = await this.db.sql<ItemFacts & { unfollowed: Unfollowed | null; total: number }>`
      WITH news AS (
        SELECT item_id, updated_at AS at FROM ${runsOfPeriod(orgId, since)}
        UNION ALL SELECT item_id, updated_at FROM pull_requests WHERE org_id = ${orgId} AND ${isSince(sql`updated_at`, since)}
        UNION ALL SELECT item_id, updated_at FROM pull_requests WHERE org_id = ${orgId} AND settled_at IS NULL AND state = 'open'
        UNION ALL SELECT item_id, created_at FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN}
        UNION ALL SELECT item_id, created_at FROM requests WHERE org_id = ${orgId} AND status = 'dropped' AND ${isSince(sql`created_at`, since)}
        UNION ALL SELECT unnest(${needyIds}::bigint[]), NULL
      ), chosen AS (
        SELECT max(item_id) AS id, max(at) AS at, count(*) OVER () AS total
        FROM news WHERE item_id IS NOT NULL GROUP BY (SELECT key FROM items WHERE id = item_id)
        ORDER BY bool_or(at IS NULL) DESC, max(at) DESC LIMIT ${REPORT_LIMITS.items}
      )
      SELECT chosen.total, to_jsonb(same.ids) AS item_ids, i.snapshot->>'ref' AS ref, i.snapshot->>'title' AS title,
        nullif(i.snapshot->>'url', '') AS url, i.snapshot->'isClosed' = 'true' AS is_closed,
        coalesce(chosen.at, latest.updated_at, i.tracker_updated_at, now()) AS updated_at,
        latest.run, request.request, followed.pulls, unfollowed.unfollowed, spent.spending
      FROM chosen
      CROSS JOIN LATERAL (SELECT * FROM items WHERE id = chosen.id LIMIT 1) i
      CROSS JOIN LATERAL (
        SELECT array_agg(id) AS ids FROM items
        WHERE org_id = ${orgId} AND lower(snapshot->>'ref') = lower(i.snapshot->>'ref') AND key = i.key) same
      LEFT JOIN LATERAL (
        SELECT id, requested_at, ended_at, updated_at, jsonb_build_object(
          'id', id, 'status', status, 'agentProfile', agent_profile, 'verdict', verdict,
          'isBeingChecked', slot IS NULL AND ended_at IS NULL, 'statusReason', status_reason, 'hasQuestion', question IS NOT NULL,
          'summary', left(summary, ${LONGEST_TEXT}), 'error', left(error, ${LONGEST_TEXT})) AS run
        FROM (
          SELECT * FROM runs WHERE item_id = ANY(same.ids) AND trigger->'parentRunId' IS NULL
          ORDER BY created_at DESC LIMIT 1) runs) latest ON true
      LEFT JOIN LATERAL (
        SELECT created_at, is_open,
          jsonb_build_object('id', id, 'status', shown, 'agentProfile', agent_profile, 'reason', reason) AS request
        FROM (
          SELECT *, true AS is_open, ${SHOWN_STATUS} AS shown FROM requests WHERE item_id = ANY(same.ids) AND ${IS_STILL_OPEN}
          UNION ALL SELECT *, false, status FROM requests
          WHERE item_id = ANY(same.ids) AND status = 'dropped' AND created_at >= ${since}
            AND (latest.id IS NULL OR latest.ended_at < ${since})) requests
        ORDER BY is_open DESC, place DESC LIMIT 1) request ON true
      CROSS JOIN LATERAL (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
          'id', p.id, 'ref', p.ref, 'url', p.url, 'state', p.state, 'rounds', jsonb_array_length(p.rounds),
          'reason', p.reason, 'mergedBy', p.merged_by, 'routeId', opener.route, 'agentProfile', opener.agent_profile,
          'secondsToMerge', date_part('epoch', p.merged_at - least(p.created_at, p.merged_at)),
          'isLatestWork', p.ended_at IS NULL OR (
            (latest.id = ANY(p.run_ids) OR latest.requested_at <= p.ended_at)
            AND (request.is_open AND request.created_at > p.ended_at) IS NOT TRUE)
        ) ORDER BY p.place DESC), '[]') AS pulls
        FROM pull_requests p, LATERAL (SELECT ${ROUTE} AS route, agent_profile FROM runs WHERE id = p.run_id LIMIT 1) opener
        WHERE p.item_id = ANY(same.ids)) followed
      LEFT JOIN LATERAL (
        SELECT jsonb_build_object(
          'url', findings->'pullRequest'->>'url', 'runId', id, 'routeId', ${ROUTE}, 'agentProfile', agent_profile) AS unfollowed
        FROM runs WHERE followed.pulls = '[]' AND item_id = ANY(same.ids) AND trigger->'followUp' IS NULL
          AND findings->'pullRequest'->>'url' IS NOT NULL
        ORDER BY created_at DESC LIMIT 1) unfollowed ON true
      CROSS JOIN LATERAL (
        SELECT coalesce(jsonb_agg(owned), '[]') AS spending FROM (
          SELECT ${ROUTE} AS "routeId",
            coalesce(
              (SELECT agent_profile FROM runs judged WHERE runs.trigger->>'followUp' = 'review' AND judged.id = runs.trigger->>'parentRunId'),
              agent_profile) AS "agentProfile",
            count(*) AS runs, sum(${COST}) AS "costUsd", count(*) FILTER (WHERE ${IS_UNPRICED}) AS "unpricedRuns"
          FROM runs WHERE item_id = ANY(same.ids) GROUP BY 1, 2) owned) spent`;

    const states = await this.statesOf(
      orgId,
      rows.flatMap(({ unfollowed }) => unfollowed?.url ?? []),
    );
    const items = rows.map(({ unfollowed, total, ...item }): ItemFacts => {
      if (!unfollowed) return item;
      const { url, runId, routeId, agentProfile } = unfollowed;
      const pull: PullFacts = {
        id: null,
        ref: refFrom(url),
        url,
        state: states.get(url) ?? null,
        rounds: null,
        reason: null,
        mergedBy: null,
        secondsToMerge: null,
        routeId,
        agentProfile,
        isLatestWork: runId === item.run?.id && (!item.request || item.request.status === 'dropped'),
      };
      return { ...item, pulls: [pull] };
    });
    return { items, leftOut: (rows[0]?.total ?? 0) - rows.length };
  }

  periodRuns(orgId: string, since: Date): Promise<PeriodRunsDto> {
    return this.db.one`
      SELECT count(*) AS runs, count(*) FILTER (WHERE item_id IS NULL) AS without_item,
        count(*) FILTER (WHERE item_id IS NULL AND status = 'failed') AS failed_without_item,
        sum(${COST})::float8 AS cost_usd, count(*) FILTER (WHERE ${IS_UNPRICED}) AS unpriced_runs
      FROM ${runsOfPeriod(orgId, since)}`;
  }

  /** A route that has been removed has the name that its last run knew. */
  async routeNames(orgId: string, ids: string[]): Promise<Map<string, string | null>> {
    const rows = await this.db.sql<{ id: string; name: string | null }>`
      SELECT wanted.id, coalesce(
        (SELECT definition->>'name' FROM routes WHERE org_id = ${orgId} AND id = wanted.id),
        (SELECT route->>'name' FROM runs WHERE org_id = ${orgId} AND route_id = wanted.id ORDER BY updated_at DESC LIMIT 1)) AS name
      FROM unnest(${ids}::text[]) wanted (id)`;
    return new Map(rows.map(({ id, name }) => [id, name]));
  }

  /** What the projects last saw of pull requests that are not followed. One that is no longer watched may have ended since. */
  private async statesOf(orgId: string, urls: string[]): Promise<Map<string, ReportedPullState | null>> {
    const rows = await this.db.sql<{ url: string; state: ReportedPullState | null }>`
      SELECT wanted.url, (
        SELECT CASE WHEN bool_or(snapshot->'isMerged' = 'true') THEN 'merged'
          WHEN bool_or(snapshot->'isClosed' = 'true') THEN 'closed' WHEN bool_or(watched) THEN 'open' END
        FROM items WHERE org_id = ${orgId} AND lower(snapshot->>'ref') = lower(wanted.ref) AND snapshot->>'url' = wanted.url) AS state
      FROM unnest(${urls}::text[], ${urls.map(refFrom)}::text[]) wanted (url, ref)`;
    return new Map(rows.map(({ url, state }) => [url, state]));
  }
}
