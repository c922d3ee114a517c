import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { chunks, Database, sql } from '#platform/database';
import { conflict, invalid, notFound } from '#platform/http';
import type { RemovalDto, RemovedDto } from './archive.dto.js';
import { HeldRecords } from './held-records.js';
import { RetentionRules, isFree, type Prune } from './retention-rules.js';
import { nameIn, numberIn, parseKey, TABLES } from './tables.js';

const HOLDS_AT_A_TIME = 5000;

/** A condition on `prune_holds`. */
const HAS_ENDED = sql`prune_id NOT IN (SELECT id FROM prunes)`;

/** Removes only the records that the client names, which it reads back from its dump. So nothing goes undumped. */
@Injectable()
export class Prunes {
  constructor(
    private readonly db: Database,
    private readonly rules: RetentionRules,
    private readonly held: HeldRecords,
  ) {}

  /**
   * Replaces the organization's earlier prune, which may have been abandoned. Nobody learns the new one's id until all
   * its holds are stored. The repeats of one call share an `id`, so that they do not replace each other's prune.
   */
  async begin(orgId: string, before: Date, id: string = randomUUID()): Promise<Prune> {
    // A minute allows for the client's clock.
    if (before.getTime() > Date.now() + 60_000)
      throw invalid([{ path: ['before'], message: 'must not be in the future' }]);
    const prune = await this.db.one<Prune>`
      INSERT INTO prunes AS p VALUES (${id}, ${orgId}, least(${before}, now()), least(${before}, now() - interval '24 hours'))
      ON CONFLICT (org_id) DO UPDATE SET id = excluded.id,
        before = CASE WHEN p.id = excluded.id THEN p.before ELSE excluded.before END,
        runs_before = CASE WHEN p.id = excluded.id THEN p.runs_before ELSE excluded.runs_before END
      RETURNING *`;
    await this.removeHoldsOfEnded();
    for (const ids of chunks(await this.held.of(prune), HOLDS_AT_A_TIME)) {
      await this.db.transaction(async () => {
        const current = await this.db.sql`SELECT FROM prunes WHERE id = ${id} FOR SHARE`;
        if (!current.length) throw conflict('prune_outdated', 'Another prune began while this one was worked out.');
        await this.db.sql`INSERT INTO prune_holds SELECT ${id}, unnest(${ids}::text[]) ON CONFLICT DO NOTHING`;
      });
    }
    return prune;
  }

  async get(orgId: string, id: string): Promise<Prune> {
    const [prune] = await this.db.sql<Prune>`SELECT * FROM prunes WHERE org_id = ${orgId} AND id = ${id} FOR SHARE`;
    if (!prune) throw notFound('prune', id);
    return prune;
  }

  async end(orgId: string, id: string): Promise<void> {
    await this.db.sql`DELETE FROM prunes WHERE org_id = ${orgId} AND id = ${id}`;
    await this.removeHoldsOfEnded();
  }

  remove(orgId: string, id: string, { kind, keys: formatted }: RemovalDto): Promise<RemovedDto> {
    const keys = formatted.map((text, index) => {
      const key = parseKey(text);
      if (!key) throw invalid([{ path: ['keys', index], message: 'is not the key of a record' }]);
      return key;
    });
    const table = TABLES[kind];
    return this.db.transaction(async () => {
      const prune = await this.get(orgId, id);
      const owner = this.rules.prunable(kind, prune);
      const rows = await this.db.sql<{ id: string; requestId: string }>`
        DELETE FROM ${owner.table} t
        USING unnest(${keys.map(([name]) => name)}::text[], ${keys.map(([, number]) => number)}::bigint[]) k (key_name, key_number)
        WHERE ${nameIn(table)} = key_name AND ${numberIn(table)} = key_number AND ${table.isOf(orgId)}
          AND ${owner.mayGo} AND ${owner.isDetached}
        RETURNING ${kind === 'run' ? sql`t.id, t.request_id` : sql`true`}`;
      let removed = rows.length;
      if (kind === 'run')
        for (const removal of this.rules.removalsWith(rows)) removed += (await this.db.sql`${removal}`).length;
      await this.refuseIfRetried(prune);
      return { removed };
    });
  }

  private async removeHoldsOfEnded(): Promise<void> {
    for (let more = true; more;) {
      const { count } = await this.db.one<{ count: number }>`
        WITH page AS (SELECT prune_id, id FROM prune_holds WHERE ${HAS_ENDED} ORDER BY prune_id, id LIMIT ${HOLDS_AT_A_TIME}),
        removed AS (
          DELETE FROM prune_holds
          WHERE ${HAS_ENDED} AND (prune_id, id) <= (SELECT * FROM page ORDER BY prune_id DESC, id DESC LIMIT 1) RETURNING true)
        SELECT count(*) FROM removed`;
      more = count === HOLDS_AT_A_TIME;
    }
  }

  /**
   * Only a retry makes an old run needed again. This is checked after the removal, which has waited for the lock of any
   * run that was being retried.
   */
  private async refuseIfRetried(prune: Prune): Promise<void> {
    const [retried] = await this.db.sql<{ retryOf: string }>`
      SELECT retry_of FROM requests q
      WHERE org_id = ${prune.orgId} AND retry_of IS NOT NULL AND status <> 'dropped' AND created_at >= ${prune.runsBefore}
        AND ${isFree(prune, sql`q.retry_of`)}
        AND NOT EXISTS (SELECT FROM runs WHERE id = q.retry_of AND created_at >= ${prune.runsBefore}) LIMIT 1`;
    if (retried)
      throw conflict('prune_outdated', `Run ${retried.retryOf} was retried after the prune began. Prune again.`);
  }
}
