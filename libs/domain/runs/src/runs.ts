import { Injectable } from '@nestjs/common';
import { IS_STALE } from '#domain/fleet';
import { andWhen, Database, sql } from '#platform/database';
import { notFound } from '#platform/http';
import type { ChainLink } from '#rules';
import type { RenameScope, RouteRename } from './route-rename.js';
import { HOLDS_AGENT, runConditions, type RunFilter } from './run-sql.js';
import type { Run } from './run.entity.js';

/** A run without its prompt, answer, route and findings, which can each be large. */
export type ListedRun = Omit<Run, 'execution' | 'output' | 'route' | 'findings' | 'limitWait'> & {
  routeName: string | null;
  runnerIsStale: boolean;
  retryRequestId: string | null;
};

/** A run whose agent may have changed its item since the item was last read. */
export type RecentRun = ChainLink & Pick<Run, 'routeId' | 'agentLogin'> & { itemId: number };

const LISTED_COLUMNS = sql`
  id, org_id, request_id, status, status_reason, agent_profile, runner_id, claimed_at, route_id, route_version, project_id,
  event_id, depth, trigger, title, controls, approval, steering, forced, external_run_id, session_id, summary, error, usage, effect_error,
  slot, verdict, question, stuck_reason, late_status, requested_at, created_at, started_at, ended_at, progressed_at, updated_at, route->>'name' AS route_name,
  EXISTS (SELECT FROM runners r WHERE r.org_id = runs.org_id AND r.id = runs.runner_id AND ${IS_STALE}) AS runner_is_stale,
  (SELECT q.id FROM requests q WHERE q.retry_of = runs.id AND q.status <> 'dropped') AS retry_request_id`;

const ROUTE_SERVED = sql`coalesce(r.route_id, r.trigger->>'onBehalfOfRoute') AS route_id`;

const AS_LINK = sql`r.id, r.depth, r.trigger->'byStranger' IS DISTINCT FROM 'true' AS trusted`;

/** Reads runs. `RunLifecycle` changes them. */
@Injectable()
export class Runs {
  constructor(private readonly db: Database) {}

  async get(orgId: string, id: string): Promise<Run & ListedRun> {
    const [run] = await this.db.sql<Run & ListedRun>`
      SELECT runs.*, ${LISTED_COLUMNS} FROM runs WHERE org_id = ${orgId} AND id = ${id}`;
    if (!run) throw notFound('run', id);
    return run;
  }

  async listed(orgId: string, id: string): Promise<ListedRun> {
    const [run] = await this.db
      .sql<ListedRun>`SELECT ${LISTED_COLUMNS} FROM runs WHERE org_id = ${orgId} AND id = ${id}`;
    if (!run) throw notFound('run', id);
    return run;
  }

  /** Does not filter by organization. */
  withIds(ids: readonly string[]): Promise<ListedRun[]> {
    return this.db.sql`SELECT ${LISTED_COLUMNS} FROM runs WHERE id = ANY(${ids})`;
  }

  async lock(orgId: string, id: string): Promise<Run> {
    const [run] = await this.db.sql<Run>`SELECT * FROM runs WHERE org_id = ${orgId} AND id = ${id} FOR NO KEY UPDATE`;
    if (!run) throw notFound('run', id);
    return run;
  }

  /** Latest update first. */
  list(orgId: string, filter: RunFilter, before: [string, string] | undefined, limit: number): Promise<ListedRun[]> {
    return this.db.sql`
      SELECT ${LISTED_COLUMNS} FROM runs WHERE ${runConditions(orgId, filter)}
        ${andWhen(before, sql`updated_at <= ${before?.[0]} AND (updated_at, id) < (${before?.[0]}, ${before?.[1]})`)}
      ORDER BY updated_at DESC, id DESC LIMIT ${limit}`;
  }

  active(orgId: string): Promise<Pick<Run, 'id' | 'agentProfile' | 'status' | 'requestId' | 'limitWait'>[]> {
    return this.db.sql`
      SELECT id, agent_profile, status, request_id, limit_wait FROM runs WHERE org_id = ${orgId} AND ${HOLDS_AGENT} ORDER BY agent_profile, slot`;
  }

  /** The runs that an agent is working on: the one with `runId`, or else all of that agent's. */
  heldByAgent(
    orgId: string,
    { runId, agentProfile }: { runId?: string; agentProfile?: string | null },
  ): Promise<Run[]> {
    const whose = runId ? sql`id = ${runId}` : sql`agent_profile = ${agentProfile}`;
    return this.db.sql`
      SELECT * FROM runs WHERE org_id = ${orgId} AND ${whose} AND ${HOLDS_AGENT} AND claimed_at IS NOT NULL ORDER BY slot`;
  }

  /**
   * The runs whose changes to these items may not have been read yet, newest first. A run counts until a read that
   * began after its agent was done has been stored.
   */
  recentOn(itemIds: readonly number[]): Promise<RecentRun[]> {
    return this.db.sql`
      SELECT ${AS_LINK}, r.item_id, ${ROUTE_SERVED}, r.agent_login FROM runs r JOIN items i ON i.id = r.item_id
      WHERE r.item_id = ANY(${itemIds}) AND r.claimed_at IS NOT NULL AND (r.ended_stamp IS NULL OR r.ended_stamp > i.read_stamp)
      ORDER BY r.created_at DESC`;
  }

  /** The run that has the item in flight, and then its steps, fixes and reviews. */
  activeOn(itemId: number): Promise<Run[]> {
    return this.db.sql`SELECT * FROM runs WHERE item_id = ${itemId} AND ended_at IS NULL ORDER BY created_at`;
  }

  onItemSince(itemId: number, since: Date): Promise<Run[]> {
    return this.db.sql`SELECT * FROM runs WHERE item_id = ${itemId} AND (created_at >= ${since} OR ended_at IS NULL)`;
  }

  /** The run that the agent with this login was on at that time, by the tracker's clock, on whichever item and under whichever of its accounts. */
  async ofLoginAt(orgId: string, login: string, at: Date): Promise<ChainLink | undefined> {
    const logins = sql`lower(${login}) || ARRAY(
      SELECT lower(other->>'id') FROM agents, jsonb_array_elements(accounts) own, jsonb_array_elements(accounts) other
      WHERE agents.org_id = ${orgId} AND lower(own->>'id') = lower(${login}))`;
    const [run] = await this.db.sql<ChainLink>`
      SELECT ${AS_LINK} FROM (
        SELECT * FROM runs WHERE org_id = ${orgId} AND lower(agent_login) = ANY(${logins})
          AND created_at <= ${at}::timestamptz + interval '5 seconds'
        ORDER BY created_at DESC LIMIT 64) r
      WHERE coalesce(r.handed_over_at, r.ended_at, 'infinity') >= ${at}::timestamptz - interval '5 seconds'
      ORDER BY trusted, r.depth DESC LIMIT 1`;
    return run;
  }

  async link(id: string): Promise<ChainLink & Pick<Run, 'routeId'>> {
    return this.db.one`SELECT ${AS_LINK}, ${ROUTE_SERVED} FROM runs r WHERE id = ${id}`;
  }

  /** Maps each run to the event that made its request. */
  async eventsOf(runIds: readonly string[]): Promise<Map<string, number>> {
    const rows = await this.db.sql<{ id: string; eventId: number }>`
      SELECT id, event_id FROM runs WHERE id = ANY(${runIds})`;
    return new Map(rows.map(({ id, eventId }) => [id, eventId]));
  }

  async lastSession(itemId: number, agentProfile: string): Promise<string | null> {
    const [run] = await this.db.sql<Run>`
      SELECT session_id FROM runs WHERE item_id = ${itemId} AND agent_profile = ${agentProfile} AND session_id IS NOT NULL
      ORDER BY created_at DESC LIMIT 1`;
    return run?.sessionId ?? null;
  }

  /** The mean cost of the runs that reported one, for each agent and route. */
  meanCosts(orgId: string): Promise<{ agentProfile: string; routeId: string | null; runs: number; costUsd: number }[]> {
    return this.db.sql`
      SELECT agent_profile, route_id, count(*) AS runs, avg((usage->>'costUsd')::float8) AS cost_usd FROM runs
      WHERE org_id = ${orgId} AND usage->>'costUsd' IS NOT NULL GROUP BY 1, 2`;
  }

  async laterOfSameRoute({ id, itemId, routeId }: Run): Promise<string | undefined> {
    const [later] = await this.db.sql<{ id: string }>`
      SELECT id FROM runs WHERE item_id = ${itemId} AND route_id = ${routeId}
        AND created_at > (SELECT created_at FROM runs WHERE id = ${id})
      ORDER BY created_at DESC LIMIT 1`;
    return later?.id;
  }

  async showEffectError(id: string, error: string | null): Promise<void> {
    await this.db.sql`UPDATE runs SET effect_error = ${error}, updated_at = now() WHERE id = ${id}`;
  }

  /** Renames the route of the runs that are active or count towards a daily cap, and of those that worked on its behalf. */
  async renameRouteOfRecent({ orgId, projectId, fromId, toId }: RouteRename): Promise<void> {
    await this.db.sql`
      UPDATE runs SET route_id = ${toId} WHERE org_id = ${orgId} AND route_id = ${fromId} AND project_id = ${projectId}
        AND (ended_at IS NULL OR updated_at > now() - interval '24 hours')`;
    await this.db.sql`
      UPDATE runs SET trigger = trigger || jsonb_build_object('onBehalfOfRoute', ${toId}::text)
      WHERE org_id = ${orgId} AND route_id IS NULL AND project_id = ${projectId} AND trigger->>'onBehalfOfRoute' = ${fromId}`;
  }

  /** Renames the route of one item's runs, or of a page of runs, and returns how many. */
  async renameRoute({ orgId, projectId, fromId, toId }: RouteRename, { itemId, limit }: RenameScope): Promise<number> {
    const renamed = await this.db.sql`
      UPDATE runs SET route_id = ${toId} WHERE id = ANY(ARRAY(
        SELECT id FROM runs WHERE org_id = ${orgId} AND route_id = ${fromId} AND project_id = ${projectId}
          ${andWhen(itemId, sql`item_id = ${itemId}`)} LIMIT ${limit}))
      RETURNING true`;
    return renamed.length;
  }
}
