import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database, json, sql } from '#database';
import { Hook } from '#events';
import { conflict, invalid } from '#http';
import { newId } from '#rules';
import type { AgentOfferDto } from './agent-offer.dto.js';
import type { Runner } from './fleet.entities.js';

/** A condition on `runners r`. */
export const IS_STALE = sql`(r.last_seen_at < now() - interval '90 seconds')`;

export interface Greeting {
  runnerId: string;
  name: string;
  hostname?: string;
  version?: string;
  agents: AgentOfferDto[];
}

@Injectable()
export class Runners {
  /** The organization's agents may have changed. */
  readonly greeted = new Hook<{ orgId: string }>();

  /** A busy runner makes many requests a second, and staleness is measured in minutes. */
  private readonly seenLately = new LRUCache<string, true>({ max: 100_000, ttl: 10_000 });

  constructor(private readonly db: Database) {}

  list(orgId: string): Promise<(Runner & { stale: boolean })[]> {
    return this.db.sql`SELECT *, ${IS_STALE} AS stale FROM runners r WHERE org_id = ${orgId} ORDER BY name, id`;
  }

  /** Any request is a sign of life. */
  async markSeen(orgId: string, runnerId: string): Promise<void> {
    const key = `${orgId}/${runnerId}`;
    if (this.seenLately.has(key)) return;
    const [known] = await this.db.sql<object>`
      UPDATE runners SET last_seen_at = now() WHERE org_id = ${orgId} AND id = ${runnerId} RETURNING id`;
    if (!known) throw conflict('hello_required', 'This runner is not known here. Say hello first.');
    this.seenLately.set(key, true);
  }

  greet(orgId: string, { runnerId, name, hostname, version, agents }: Greeting): Promise<void> {
    const profiles = agents.map(({ profile }) => profile);
    if (new Set(profiles).size < profiles.length)
      throw invalid([{ path: ['agents'], message: 'names a profile twice' }]);
    const offers = agents.map((agent) => ({ ...agent, id: newId('agt') }));
    return this.db.transaction(async () => {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('fleet'), hashtext(${orgId}))`;
      await this.db.sql`
        INSERT INTO runners (org_id, id, name, hostname, version) VALUES (${orgId}, ${runnerId}, ${name}, ${hostname}, ${version})
        ON CONFLICT (org_id, id) DO UPDATE SET
          name = excluded.name, hostname = excluded.hostname, version = excluded.version, greeted_at = now(), last_seen_at = now()`;
      await this.replaceOffers(orgId, runnerId, offers);
      await this.greeted.emit({ orgId });
    });
  }

  private async replaceOffers(orgId: string, runnerId: string, offers: object[]): Promise<void> {
    const offered = sql`jsonb_to_recordset(${json(offers)}) AS o (
      id text, profile text, executor text, concurrency integer, enabled boolean,
      "displayName" text, role text, "githubLogin" text, "avatarUrl" text, "linearUserId" text, "linearWorkspaceId" text)`;
    await this.db.sql`DELETE FROM agent_offers WHERE org_id = ${orgId} AND runner_id = ${runnerId}`;
    await this.db.sql`
      INSERT INTO agents (org_id, profile, id, executor, display_name, role, github_login, avatar_url, linear_user_id, linear_workspace_id)
      SELECT ${orgId}, profile, id, executor, "displayName", role, "githubLogin", "avatarUrl", "linearUserId", "linearWorkspaceId"
      FROM ${offered}
      ON CONFLICT (org_id, profile) DO UPDATE SET
        executor = excluded.executor, display_name = excluded.display_name, role = excluded.role,
        github_login = excluded.github_login, avatar_url = excluded.avatar_url, synced_at = now(),
        linear_user_id = excluded.linear_user_id, linear_workspace_id = excluded.linear_workspace_id`;
    // Two runs at once corrupt a Hermes profile's memory, whatever a runner says.
    await this.db.sql`
      INSERT INTO agent_offers (org_id, profile, runner_id, enabled, concurrency)
      SELECT ${orgId}, profile, ${runnerId}, enabled, CASE executor WHEN 'hermes' THEN 1 ELSE concurrency END FROM ${offered}`;
    await this.db.sql`
      DELETE FROM agents a WHERE org_id = ${orgId}
        AND NOT EXISTS (SELECT FROM agent_offers o WHERE o.org_id = a.org_id AND o.profile = a.profile)`;
  }
}
