import { Injectable } from '@nestjs/common';
import { andWhen, Database, sql, type Sql } from '#database';
import { Agents, type OfferedAgent } from '#fleet';
import { notFound } from '#http';
import { Runs, type Run } from '#runs';
import { RUN_IN_FLIGHT } from './in-flight.js';
import type { WorkRequest } from './request.entity.js';
import { IS_OPEN } from './requests.js';

export const WAIT_CODES = [
  'held',
  'agent-missing',
  'agent-disabled',
  'agent-offline',
  'item-in-flight',
  'deferred',
  'agent-busy',
  'next',
] as const;

export interface Wait {
  code: (typeof WAIT_CODES)[number];
  reason: string;
}

export type ViewedRequest = Omit<WorkRequest, 'work'> & { wait: Wait | null };

export type ViewedAgent = OfferedAgent & { active: Pick<Run, 'id' | 'status'>[]; waiting: number; held: number };

/** The lines as a person sees them. Every wait has a reason, worked out from the same facts that serve the line. */
@Injectable()
export class LineView {
  constructor(
    private readonly db: Database,
    private readonly agents: Agents,
    private readonly runs: Runs,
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
        ${andWhen(filter.status, sql`status = ${filter.status}`)}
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

  async runOf(orgId: string, id: string): Promise<string | null | undefined> {
    return (await this.db.sql<WorkRequest>`SELECT run_id FROM requests WHERE org_id = ${orgId} AND id = ${id}`)[0]
      ?.runId;
  }

  counts(orgId: string): Promise<{ agentProfile: string | null; waiting: number; held: number }[]> {
    return this.db.sql`
      SELECT agent_profile, count(*) FILTER (WHERE status = 'waiting') AS waiting, count(*) FILTER (WHERE status = 'held') AS held
      FROM requests WHERE org_id = ${orgId} AND ${IS_OPEN} GROUP BY 1`;
  }

  async agentsOf(orgId: string): Promise<ViewedAgent[]> {
    const [agents, active, counts] = [
      await this.agents.list(orgId),
      await this.runs.active(orgId),
      await this.counts(orgId),
    ];
    const viewed = new Map<string | null, ViewedAgent>(
      agents.map((agent) => [agent.profile, { ...agent, active: [], waiting: 0, held: 0 }]),
    );
    for (const run of active) viewed.get(run.agentProfile)?.active.push(run);
    for (const { agentProfile, ...count } of counts) Object.assign(viewed.get(agentProfile) ?? {}, count);
    return [...viewed.values()];
  }

  private async view(orgId: string, where: Sql): Promise<ViewedRequest[]> {
    const rows = await this.db.sql<WorkRequest & { runInFlight: string | null }>`
      SELECT *, ${RUN_IN_FLIGHT} AS run_in_flight FROM requests q WHERE org_id = ${orgId} AND ${where}`;
    const agents = new Map<string | null, ViewedAgent>(
      (await this.agentsOf(orgId)).map((agent) => [agent.profile, agent]),
    );
    return rows.map((row) => ({ ...row, wait: waitOf(row, row.runInFlight, agents.get(row.agentProfile)) }));
  }
}

function waitOf(request: WorkRequest, runInFlight: string | null, agent: ViewedAgent | undefined): Wait | null {
  const { status, agentProfile: name, agentLogin, runnerId } = request;
  if (status === 'held') return { code: 'held', reason: request.reason ?? 'held' };
  if (status !== 'waiting') return null;
  if (!agent) {
    const reason = name
      ? `no runner offers the agent "${name}"`
      : `not exactly one agent has the login "${agentLogin}"`;
    return { code: 'agent-missing', reason };
  }
  if (!agent.enabled) return { code: 'agent-disabled', reason: `${name} is disabled in its runner's config` };
  if (runnerId ? !agent.liveRunnerIds.includes(runnerId) : !agent.liveRunnerIds.length) {
    return { code: 'agent-offline', reason: `the runner of ${name} is out of contact` };
  }
  if (request.deferredFor) return { code: 'deferred', reason: request.deferredFor };
  if (runInFlight) return { code: 'item-in-flight', reason: `the item is in flight with run ${runInFlight}` };
  if (agent.active.length >= agent.concurrency) {
    return { code: 'agent-busy', reason: `${name} is busy with run ${agent.active.map(({ id }) => id).join(', ')}` };
  }
  return { code: 'next', reason: `${name} is free, and its line is being served` };
}
