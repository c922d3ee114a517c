import { Injectable } from '@nestjs/common';
import type { Located } from '#descriptions';
import { andWhen, Database, json, sql } from '#platform/database';
import { accountInKey, accountsOn } from '#rules';
import type { Agent } from './fleet.entities.js';
import type { InventoryDto } from './runner-reports.dto.js';
import { IS_STALE } from './runners.js';

export interface OfferedAgent extends Agent {
  enabled: boolean;
  /** The lowest concurrency that any of its runners declares. */
  concurrency: number;
  runnerIds: string[];
  /** The name of one of its runners. A runner that is not stale is preferred. */
  runner: string | null;
  /** True when all of its runners are stale. */
  runnerStale: boolean;
  /** The runners that have it enabled and are not stale. */
  liveRunnerIds: string[];
}

const OFFERED_AGENTS = sql`
  SELECT a.*, offers.* FROM agents a, LATERAL (
    SELECT coalesce(bool_or(o.enabled), false) AS enabled, coalesce(min(o.concurrency), 1) AS concurrency,
      coalesce(array_agg(r.id ORDER BY r.last_seen_at DESC), '{}') AS runner_ids,
      (array_agg(r.name ORDER BY ${IS_STALE}, r.name))[1] AS runner, coalesce(bool_and(${IS_STALE}), true) AS runner_stale,
      coalesce(array_agg(r.id) FILTER (WHERE o.enabled AND NOT ${IS_STALE}), '{}') AS live_runner_ids
    FROM agent_offers o JOIN runners r ON r.org_id = o.org_id AND r.id = o.runner_id
    WHERE o.org_id = a.org_id AND o.profile = a.profile) offers`;

export const runnerTopic = (orgId: string, runnerId: string) => `${orgId}/${runnerId}`;

@Injectable()
export class Agents {
  constructor(private readonly db: Database) {}

  list(orgId: string, profiles?: readonly (string | null)[]): Promise<OfferedAgent[]> {
    const named = andWhen(profiles, sql`a.profile = ANY(${profiles})`);
    return this.db.sql`${OFFERED_AGENTS} WHERE a.org_id = ${orgId} ${named} ORDER BY a.profile`;
  }

  async lock(orgId: string, profile: string): Promise<OfferedAgent | undefined> {
    const [agent] = await this.db.sql<OfferedAgent>`
      ${OFFERED_AGENTS} WHERE a.org_id = ${orgId} AND a.profile = ${profile} FOR NO KEY UPDATE OF a`;
    return agent;
  }

  /** The one enabled agent with the account that `accountKeyOf` gave this key. Null when there is none, or more than one. */
  async profileOfLogin(orgId: string, key: string): Promise<string | null> {
    const { provider, host, id } = accountInKey(key);
    const [only, other] = await this.db.sql<{ profile: string }>`
      SELECT DISTINCT profile FROM agents JOIN agent_offers USING (org_id, profile),
        jsonb_to_recordset(accounts) account (provider text, host text, id text)
      WHERE org_id = ${orgId} AND enabled AND account.provider = ${provider} AND lower(account.id) = lower(${id.trim()})
        AND (${host}::text IS NULL OR account.host = ${host})`;
    return only && !other ? only.profile : null;
  }

  /** The logins that a run's agent may have opened a pull request under, on this project's host. Empty when it states none. */
  async loginsOf(
    run: { orgId: string; agentProfile: string; agentLogin: string | null },
    project: Located,
  ): Promise<string[]> {
    const [agent] = await this.db.sql<Pick<Agent, 'accounts'>>`
      SELECT accounts FROM agents WHERE org_id = ${run.orgId} AND profile = ${run.agentProfile}`;
    if (!agent) return run.agentLogin ? [run.agentLogin] : [];
    const placed = accountsOn(agent.accounts, project, []);
    // A misspelt host must not let anyone's pull request pass for the agent's.
    const accounts = placed.length ? placed : agent.accounts.filter(({ provider }) => provider === project.provider);
    return accounts.map(({ id }) => id);
  }

  /** Updates only the agents that differ, since an update would wait for the lock of the agent's line. */
  async takeInventory(orgId: string, { runnerId, agents }: InventoryDto): Promise<void> {
    const found = sql`
      coalesce(i.model, a.model), coalesce(i.provider, a.provider), coalesce(i.toolsets, a.toolsets), coalesce(i.skills, a.skills)`;
    await this.db.transaction(
      () => this.db.sql`
        UPDATE agents a SET (model, provider, toolsets, skills) = (${found}), synced_at = now()
        FROM jsonb_to_recordset(${json(agents)}) AS i (profile text, model text, provider text, toolsets jsonb, skills jsonb)
          JOIN agent_offers o ON o.org_id = ${orgId} AND o.runner_id = ${runnerId} AND o.profile = i.profile
        WHERE a.org_id = ${orgId} AND a.profile = i.profile
          AND (a.model, a.provider, a.toolsets, a.skills) IS DISTINCT FROM (${found})`,
    );
  }
}
