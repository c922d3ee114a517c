import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database, json, sql } from '#platform/database';
import { EventLog, Hook } from '#platform/events';
import { conflict, Deployment, invalid } from '#platform/http';
import { timetable } from '#platform/queue';
import { accountsOf, newId, type AccountHolder } from '#rules';
import type { AgentOfferDto } from './agent-offer.dto.js';
import type { Runner } from './fleet.entities.js';
import type { HeartbeatDto } from './runner-reports.dto.js';

/** With a shorter period, a runner that is only between two requests could look stale. */
const LEAST_STALE_SECONDS = 3;

/** A runner backs off when its poll is answered within a second, so a poll is held for longer than that. */
const SHORTEST_POLL_SECONDS = 1.1;

/** The periods that follow from the stale setting. Together they keep a runner in contact from looking stale. */
function contactTimes(setting: number) {
  const staleSeconds = Math.max(setting, LEAST_STALE_SECONDS);
  return {
    staleSeconds,
    longestPollSeconds: Math.max(staleSeconds / 3, SHORTEST_POLL_SECONDS),
    heartbeatSeconds: Math.min(Math.max(staleSeconds / 6, 1), 60),
    /** After a request has updated `last_seen_at`, requests within this time do not update it again. */
    seenLatelyMs: Math.min(Math.floor((staleSeconds * 1000) / 9), 10_000),
  };
}

/** A condition on `runners r`. */
export const IS_STALE = sql`(r.last_seen_at < now() - r.stale_seconds * interval '1 second')`;

const helloRequired = () => conflict('hello_required', 'This runner is not known here. Say hello first.');

export type ListedRunner = Runner & { stale: boolean; agents: string[] };

export interface RunnerRemoval {
  orgId: string;
  runnerId: string;
  actor: string;
  /** Removes the runner even if it is in contact. */
  force: boolean;
  /** Cancels the runner's runs by force. Without this, a runner that has runs is not removed. */
  cancelRuns: boolean;
}

export interface RunnerHello {
  runnerId: string;
  name: string;
  hostname?: string;
  version?: string;
  agents: AgentOfferDto[];
}

export const RUNNER_TIMES = timetable({
  waits: [{ table: sql`runners`, column: sql`last_seen_at` }],
});

@Injectable()
export class Runners {
  /** The organization's agents may have changed. */
  readonly greeted = new Hook<{ orgId: string }>();

  /** A runner is about to be removed. A subscriber may refuse by throwing. */
  readonly forgetting = new Hook<RunnerRemoval>();

  readonly times: ReturnType<typeof contactTimes>;

  /** The runners whose `last_seen_at` was just updated. A busy runner makes many requests a second, and one update is enough. */
  private readonly seenLately: LRUCache<string, true>;

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    { settings }: Deployment,
  ) {
    this.times = contactTimes(settings.runnerStaleSeconds);
    this.seenLately = new LRUCache({ max: 100_000, ttl: this.times.seenLatelyMs });
  }

  list(orgId: string): Promise<ListedRunner[]> {
    return this.db.sql`
      SELECT *, ${IS_STALE} AS stale,
        ARRAY(SELECT profile FROM agent_offers WHERE org_id = r.org_id AND runner_id = r.id ORDER BY profile) AS agents
      FROM runners r WHERE org_id = ${orgId} ORDER BY name, id`;
  }

  /** Records that the runner is in contact. Any request counts. */
  async markSeen(orgId: string, runnerId: string): Promise<void> {
    const key = `${orgId}/${runnerId}`;
    if (this.seenLately.has(key)) return;
    const [known] = await this.db.sql<object>`
      UPDATE runners SET ${this.seenNow} WHERE org_id = ${orgId} AND id = ${runnerId} RETURNING id`;
    if (!known) throw helloRequired();
    this.seenLately.set(key, true);
  }

  async takeHeartbeat(orgId: string, beat: HeartbeatDto): Promise<void> {
    const [known] = await this.db.sql<object>`
      UPDATE runners SET ${this.seenNow}, started_at = coalesce(${beat.startedAt}, started_at), hermes_ok = ${beat.hermesOk},
        hermes_detail = ${beat.hermesDetail}, active_runs = ${beat.activeRuns}, last_error = ${beat.lastError}
      WHERE org_id = ${orgId} AND id = ${beat.runnerId} RETURNING id`;
    if (!known) throw helloRequired();
    this.seenLately.set(`${orgId}/${beat.runnerId}`, true);
  }

  greet(orgId: string, { runnerId, name, hostname, version, agents }: RunnerHello): Promise<void> {
    const profiles = agents.map(({ profile }) => profile);
    if (new Set(profiles).size < profiles.length)
      throw invalid([{ path: ['agents'], message: 'names a profile twice' }]);
    const offers = agents.map((agent) => ({ ...agent, id: newId('agt') }));
    return this.db.transaction(async () => {
      await this.lockFleet(orgId);
      await this.db.sql`
        INSERT INTO runners (org_id, id, name, hostname, version, stale_seconds)
        VALUES (${orgId}, ${runnerId}, ${name}, ${hostname}, ${version}, ${this.times.staleSeconds})
        ON CONFLICT (org_id, id) DO UPDATE SET
          name = excluded.name, hostname = excluded.hostname, version = excluded.version, greeted_at = now(), started_at = now(),
          ${this.seenNow}`;
      await this.replaceOffers(orgId, runnerId, offers);
      await this.greeted.emit({ orgId });
    });
  }

  /** Removes a runner, and the agents that only it offers. Should it come back after all, it says hello anew. */
  forget(removal: RunnerRemoval): Promise<void> {
    const { orgId, runnerId, actor, force } = removal;
    return this.db.transaction(async () => {
      await this.lockFleet(orgId);
      const [runner] = await this.db.sql<ListedRunner>`
        SELECT *, ${IS_STALE} AS stale FROM runners r WHERE org_id = ${orgId} AND id = ${runnerId} FOR UPDATE`;
      if (!runner) return;
      if (!runner.stale && !force) {
        const message = `"${runner.name}" is not stale: it was heard from in the last ${runner.staleSeconds} s. To forget it, stop it and wait.`;
        throw conflict('runner_in_contact', message);
      }
      await this.replaceOffers(orgId, runnerId, []);
      await this.forgetting.emit(removal);
      await this.db.sql`DELETE FROM runners WHERE org_id = ${orgId} AND id = ${runnerId}`;
      await this.log.note(
        { orgId, type: 'runner.forgotten', actor, cause: 'api' },
        `forgot "${runner.name}" (${runnerId})`,
      );
      await this.greeted.emit({ orgId });
      this.db.afterCommit(() => this.seenLately.delete(`${orgId}/${runnerId}`));
    });
  }

  private get seenNow() {
    return sql`last_seen_at = now(), stale_seconds = ${this.times.staleSeconds}`;
  }

  private async lockFleet(orgId: string): Promise<void> {
    await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('fleet'), hashtext(${orgId}))`;
  }

  private async replaceOffers(orgId: string, runnerId: string, offers: AccountHolder[]): Promise<void> {
    const rows = offers.map((offer) => ({ ...offer, accounts: accountsOf(offer) }));
    const offered = sql`jsonb_to_recordset(${json(rows)}) AS o (
      id text, profile text, executor text, concurrency integer, enabled boolean,
      "displayName" text, role text, "avatarUrl" text, accounts jsonb)`;
    await this.db.sql`DELETE FROM agent_offers WHERE org_id = ${orgId} AND runner_id = ${runnerId}`;
    await this.db.sql`
      UPDATE agents a SET model = DEFAULT, provider = DEFAULT, toolsets = DEFAULT, skills = DEFAULT FROM ${offered}
      WHERE a.org_id = ${orgId} AND a.profile = o.profile AND a.executor <> o.executor`;
    await this.db.sql`
      INSERT INTO agents (org_id, profile, id, executor, display_name, role, avatar_url, accounts)
      SELECT ${orgId}, profile, id, executor, "displayName", role, "avatarUrl", accounts
      FROM ${offered}
      ON CONFLICT (org_id, profile) DO UPDATE SET
        executor = excluded.executor, display_name = excluded.display_name, role = excluded.role,
        avatar_url = excluded.avatar_url, accounts = excluded.accounts, synced_at = now()`;
    // Two runs at once corrupt a Hermes profile's memory, whatever a runner says.
    await this.db.sql`
      INSERT INTO agent_offers (org_id, profile, runner_id, enabled, concurrency)
      SELECT ${orgId}, profile, ${runnerId}, enabled, CASE executor WHEN 'hermes' THEN 1 ELSE concurrency END FROM ${offered}`;
    await this.db.sql`
      DELETE FROM agents a WHERE org_id = ${orgId}
        AND NOT EXISTS (SELECT FROM agent_offers o WHERE o.org_id = a.org_id AND o.profile = a.profile)`;
  }
}
