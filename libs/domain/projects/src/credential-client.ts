import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database, SharedCache } from '#platform/database';
import { rateLimited, type RateLimitedClient, type RequestTerms } from '#sources/port';
import { Sender, type RequestSlots } from './request-slots.js';

export interface CredentialLimits {
  parkedUntil: Date;
  isParked: boolean;
  isPaced: boolean;
  /** The tracker has lately pushed back, so requests go one at a time. It is true whenever either of the above is. */
  isSerial: boolean;
  /** False until a write has had to take a turn. Until then no write can be kept waiting. */
  hasTurns: boolean;
  writeDelayMs: number;
}

const NO_LIMITS: CredentialLimits = {
  parkedUntil: new Date(0),
  isParked: false,
  isPaced: false,
  isSerial: false,
  hasTurns: false,
  writeDelayMs: 0,
};

/** A limit ends with time alone, so only its absence can be remembered. */
const isUnlimited = ({ isSerial }: CredentialLimits) => !isSerial;

/** Sends one project's requests within its credential's rate limit. The limit is kept in the database, so that it holds across replicas and restarts. */
export class CredentialClient implements RateLimitedClient {
  private readonly fingerprint: string;
  private readonly sender = new Sender();

  constructor(
    private readonly db: Database,
    private readonly unlimited: SharedCache<CredentialLimits>,
    credential: string,
    readonly fetch: RateLimitedClient['fetch'],
    private readonly slots: RequestSlots,
  ) {
    this.fingerprint = createHash('sha256').update(credential).digest('hex');
  }

  async send<Answer>(
    { isWrite, alwaysPaced, signal }: RequestTerms,
    request: (signal: AbortSignal) => Promise<Answer>,
  ): Promise<Answer> {
    if (isWrite) await this.awaitWriteTurn(alwaysPaced);
    return this.slots.run(this.sender, {
      isWrite,
      mustGoAlone: async () => (await this.refuseWhileParked()).isSerial,
      send: (givenUp) => request(signal ? AbortSignal.any([signal, givenUp]) : givenUp),
    });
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
    await this.unlimited.clear();
    return parkedUntil;
  }

  /** How long a write that began now would be kept waiting. */
  async writeDelayMs(): Promise<number> {
    const limits = await this.limits();
    if (isUnlimited(limits) && !limits.hasTurns) return 0;
    return Math.max(0, (await this.readLimits()).writeDelayMs);
  }

  private async awaitWriteTurn(alwaysPaced: boolean): Promise<void> {
    const { isPaced, hasTurns } = await this.refuseWhileParked();
    if (!alwaysPaced && !isPaced) return;
    const { waitMs } = await this.db.one<{ waitMs: number }>`
      INSERT INTO credential_limits AS l (fingerprint, next_write_at) VALUES (${this.fingerprint}, now() + interval '1 s')
      ON CONFLICT (fingerprint) DO UPDATE SET next_write_at = greatest(l.next_write_at, now()) + interval '1 s'
      RETURNING (extract(epoch FROM next_write_at - now()) * 1000 - 1000)::float8 AS wait_ms`;
    if (!hasTurns) await this.unlimited.clear();
    if (waitMs > 0) await sleep(waitMs);
  }

  /** A limit that another replica meets is noticed when its signal arrives. */
  private limits(): Promise<CredentialLimits> {
    return this.unlimited.get(this.fingerprint, () => this.readLimits(), isUnlimited);
  }

  private async readLimits(): Promise<CredentialLimits> {
    const [limits = NO_LIMITS] = await this.db.sql<CredentialLimits>`
      SELECT parked_until, parked_until > now() AS is_parked, paced_until > now() AS is_paced, next_write_at > 'epoch' AS has_turns,
        greatest(paced_until, parked_until + interval '10 minutes') > now() AS is_serial,
        (extract(epoch FROM greatest(parked_until, next_write_at) - now()) * 1000)::float8 AS write_delay_ms
      FROM credential_limits WHERE fingerprint = ${this.fingerprint}`;
    return limits;
  }

  private async refuseWhileParked(): Promise<CredentialLimits> {
    const limits = await this.limits();
    if (limits.isParked) throw rateLimited(limits.parkedUntil);
    return limits;
  }
}
