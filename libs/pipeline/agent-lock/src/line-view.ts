import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import { Runs } from '#domain/runs';
import { andWhen, Database, sql, type Sql } from '#platform/database';
import { notFound } from '#platform/http';
import { Queues } from '#platform/queue';
import { workflowAgent } from '#rules';
import { CAP_FACTS, Caps, type CapFacts, type CapHold } from './budgets/caps.js';
import { Pauses, pausesOn } from './pauses/pauses.js';
import { IS_FOR_ANY_AGENT, ROUTE_SERVED, RUN_IN_FLIGHT } from './request-conditions.js';
import type { WorkRequest } from './request.entity.js';
import { IS_OPEN, IS_STILL_OPEN, SHOWN_STATUS, UNTRUSTED } from './requests.js';
import { Rests } from './rests/rests.js';
import { waitOf, waitsOf, type Lines, type ViewedAgent, type Wait } from './waits.js';
import { WorkflowAgents } from './workflow-agents.js';

export type ViewedRequest = Omit<WorkRequest, 'work'> & { wait: Wait | null };

export type Obstacle = Wait | CapHold;

/** A request that has not been made, for asking what it would wait for. */
export interface PossibleRequest {
  /** Null when a login names no single agent. */
  agentProfile: string | null;
  routeId?: string | null | undefined;
  /** The item is named by either `itemId` or `itemKey`. */
  itemId?: number | null | undefined;
  itemKey?: string | null | undefined;
  /** Its trigger's type, and its place in a chain. */
  type?: string | undefined;
  depth?: number | undefined;
}

/** Whether a request waits for an agent or a workflow that does not exist. */
export const lacksAgent = (orgId: string) => sql`parked_at IS NULL AND status = 'waiting' AND NOT ${IS_FOR_ANY_AGENT}
  AND coalesce(agent_profile, '') NOT IN (
    SELECT profile FROM agent_offers WHERE org_id = ${orgId}
    UNION SELECT ${workflowAgent('')}::text || id FROM workflows WHERE org_id = ${orgId})`;

/** The lines as a person sees them. Every wait has a reason, worked out from the same facts that serve the line. */
@Injectable()
export class LineView {
  constructor(
    private readonly db: Database,
    private readonly agents: Agents,
    private readonly runs: Runs,
    private readonly pauses: Pauses,
    private readonly rests: Rests,
    private readonly caps: Caps,
    private readonly workflowAgents: WorkflowAgents,
    private readonly queues: Queues,
  ) {}

  /** By priority, then age. */
  open(
    orgId: string,
    filter: { status?: string; agentProfile?: string },
    after: [number, number] | undefined,
    limit: number,
  ) {
    return this.view(
      orgId,
      sql`${IS_OPEN}
        ${andWhen(filter.status, sql`${SHOWN_STATUS} = ${filter.status}`)}
        ${andWhen(filter.agentProfile, sql`agent_profile = ${filter.agentProfile}`)}
        ${andWhen(after, sql`(priority < ${after?.[0]} OR (priority = ${after?.[0]} AND place > ${after?.[1]}))`)}
      ORDER BY priority DESC, place LIMIT ${limit}`,
    );
  }

  async one(orgId: string, id: string): Promise<ViewedRequest> {
    const [request] = await this.view(orgId, sql`id = ${id}`);
    if (!request) throw notFound('request', id);
    return request;
  }

  withIds(orgId: string, ids: readonly string[]): Promise<ViewedRequest[]> {
    return this.view(orgId, sql`id = ANY(${ids})`);
  }

  /** By priority, then age. */
  openOn(orgId: string, itemIds: readonly number[]): Promise<ViewedRequest[]> {
    return this.view(orgId, sql`item_id = ANY(${itemIds}) AND ${IS_STILL_OPEN} ORDER BY priority DESC, place`);
  }

  async runOf(orgId: string, id: string): Promise<string | null | undefined> {
    return (await this.db.sql<WorkRequest>`SELECT run_id FROM requests WHERE org_id = ${orgId} AND id = ${id}`)[0]
      ?.runId;
  }

  counts(orgId: string): Promise<{ agentProfile: string | null; waiting: number; held: number }[]> {
    return this.db.sql`
      SELECT agent_profile, count(*) FILTER (WHERE status = 'waiting') AS waiting, count(*) FILTER (WHERE status = 'held') AS held
      FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN} AND parked_at IS NULL GROUP BY 1`;
  }

  /** How many requests cannot go on until something is put back into the config, or a person has read them. */
  countStranded(orgId: string): Promise<{ parked: number; withoutAgent: number; untrusted: number }> {
    return this.db.one`
      SELECT count(*) FILTER (WHERE parked_at IS NOT NULL) AS parked,
        count(*) FILTER (WHERE ${lacksAgent(orgId)}) AS without_agent,
        count(*) FILTER (WHERE status = 'held' AND hold_code = ${UNTRUSTED} AND parked_at IS NULL) AS untrusted
      FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN}`;
  }

  async agentsOf(orgId: string): Promise<ViewedAgent[]> {
    return [...(await this.linesOf(orgId)).agents.values()];
  }

  /** What such a request would wait for now, then the caps that would hold it at its turn. Empty if it would start. */
  async obstaclesFor(orgId: string, possible: PossibleRequest): Promise<Obstacle[]> {
    const { agentProfile, routeId = null, itemId, itemKey, type, depth = 1 } = possible;
    const facts = await this.db.one<CapFacts & { runInFlight: string | null }>`
      SELECT ${RUN_IN_FLIGHT} AS run_in_flight, ${CAP_FACTS} FROM (
        SELECT ${orgId}::text AS org_id,
          coalesce(${itemKey}, (SELECT key FROM items WHERE org_id = ${orgId} AND id = ${itemId})) AS item_key) q`;
    const request = { ...facts, orgId, agentProfile, routeId, depth, waived: [], work: { type } };
    return [...waitsOf(request, await this.linesOf(orgId, [agentProfile])), ...(await this.caps.reachedBy(request))];
  }

  private async linesOf(orgId: string, profiles?: (string | null)[]): Promise<Lines> {
    const pauses = await this.pauses.list(orgId);
    const agents: Lines['agents'] = new Map();
    for (const agent of await this.agents.list(orgId, profiles)) {
      const pause = pausesOn(pauses, agent.profile, null).at(-1) ?? null;
      agents.set(agent.profile, { ...agent, active: [], waiting: 0, held: 0, pause, rest: null });
    }
    for (const run of await this.runs.active(orgId)) agents.get(run.agentProfile)?.active.push(run);
    for (const rest of await this.rests.list(orgId)) Object.assign(agents.get(rest.profile) ?? {}, { rest });
    for (const { agentProfile, ...count } of await this.counts(orgId)) {
      Object.assign(agents.get(agentProfile) ?? {}, count);
    }
    return {
      agents,
      pauses,
      isQueuePaused: this.queues.paused.includes('agent-lock'),
      workflowAgents: new Set((await this.workflowAgents.list(orgId)).map(({ profile }) => profile)),
    };
  }

  private async view(orgId: string, where: Sql): Promise<ViewedRequest[]> {
    const rows = await this.db.sql<WorkRequest & { runInFlight: string | null }>`
      SELECT *, ${ROUTE_SERVED} AS route_id, ${RUN_IN_FLIGHT} AS run_in_flight FROM requests q WHERE org_id = ${orgId} AND ${where}`;
    if (!rows.length) return [];
    const profiles = rows.map(({ agentProfile }) => agentProfile);
    // A request that names no agent may be for any of them.
    const lines = await this.linesOf(orgId, profiles.includes(null) ? undefined : profiles);
    // A request that has started between the two reads would seem to wait for its own run, so both reads are repeated.
    const started = new Set([...lines.agents.values()].flatMap(({ active }) => active.map((run) => run.requestId)));
    if (rows.some(({ id, status }) => status === 'waiting' && started.has(id))) return this.view(orgId, where);
    return rows.map((row) => ({ ...row, wait: waitOf(row, lines) }));
  }
}
