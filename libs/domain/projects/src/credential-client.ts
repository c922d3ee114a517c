import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Database } from '#platform/database';
import { rateLimited, type RateLimitedClient } from '#sources/port';

interface Limits {
  parkedUntil: Date;
  isParked: boolean;
  isPaced: boolean;
  writeDelayMs: number;
}

/** Recent answers, by fingerprint. A limit that another replica meets is noticed up to 250 ms late, as it is by a request in flight. */
const askedLately = new LRUCache<string, Promise<Limits[]>>({ max: 10_000, ttl: 250 });

/** Applies one credential's rate limit. The limit is kept in the database, so that it holds across replicas and restarts. */
export class CredentialClient implements RateLimitedClient {
  private readonly fingerprint: string;

  constructor(
    private readonly db: Database,
    credential: string,
    readonly fetch: RateLimitedClient['fetch'],
  ) {
    this.fingerprint = createHash('sha256').update(credential).digest('hex');
  }

  async awaitTurn({ isWrite, alwaysPaced }: { isWrite: boolean; alwaysPaced: boolean }): Promise<void> {
    const isPaced = await this.refuseWhileParked();
    if (!isWrite || !(alwaysPaced || isPaced)) return;
    const { waitMs } = await this.db.one<{ waitMs: number }>`
      INSERT INTO credential_limits AS l (fingerprint, next_write_at) VALUES (${this.fingerprint}, now() + interval '1 s')
      ON CONFLICT (fingerprint) DO UPDATE SET next_write_at = greatest(l.next_write_at, now()) + interval '1 s'
      RETURNING (extract(epoch FROM next_write_at - now()) * 1000 - 1000)::float8 AS wait_ms`;
    if (waitMs <= 0) return;
    await sleep(waitMs);
    await this.refuseWhileParked();
  }

  async park({ waitMs, paceAfterwards }: { waitMs: number | undefined; paceAfterwards: boolean }): Promise<Date> {
    await this.db.sql`INSERT INTO credential_limits (fingerprint) VALUES (${this.fingerprint}) ON CONFLICT DO NOTHING`;
    // Requests that were in flight together count as one strike. The strikes are reset after ten minutes without a limit.
    const { parkedUntil } = await this.db.one<{ parkedUntil: Date }>`
      UPDATE credential_limits SET (strikes, parked_until, paced_until) = (
        SELECT next_strikes, greatest(parked_until, now() + wait),
          CASE WHEN ${paceAfterwards} THEN now() + wait + interval '1 hour' ELSE paced_until END
        FROM (SELECT CASE WHEN parked_until > now() THEN strikes
                          WHEN parked_until > now() - interval '10 minutes' THEN least(strikes + 1, 6)
                          ELSE 0 END AS next_strikes) s,
          LATERAL (SELECT coalesce(${waitMs}::float8, 60000 * 2 ^ next_strikes) * interval '1 ms' AS wait) w)
      WHERE fingerprint = ${this.fingerprint} RETURNING parked_until`;
    askedLately.delete(this.fingerprint);
    return parkedUntil;
  }

  /** How long a write that began now would be kept waiting. */
  async writeDelayMs(): Promise<number> {
    const [limits] = await this.readLimits();
    return Math.max(0, limits?.writeDelayMs ?? 0);
  }

  private readLimits(): Promise<Limits[]> {
    const asked = this.db.sql<Limits>`
      SELECT parked_until, parked_until > now() AS is_parked, paced_until > now() AS is_paced,
        (extract(epoch FROM greatest(parked_until, next_write_at) - now()) * 1000)::float8 AS write_delay_ms
      FROM credential_limits WHERE fingerprint = ${this.fingerprint}`;
    askedLately.set(this.fingerprint, asked);
    return asked;
  }

  /** Throws while the credential is rate-limited. Returns whether its writes are paced because of a recent limit. */
  private async refuseWhileParked(): Promise<boolean> {
    const [limits] = await (askedLately.get(this.fingerprint) ?? this.readLimits());
    if (!limits?.isParked) return limits?.isPaced ?? false;
    // The next call asks the database again, since the limit may have ended by then.
    askedLately.delete(this.fingerprint);
    throw rateLimited(limits.parkedUntil);
  }
}
