import type { Account } from './accounts.js';
import { ApiError } from './api-error.js';
import type { Clock } from '../shared/clock.js';

const WINDOW_SECONDS = 3600;
const DEFAULT_WAIT_SECONDS = 60;
/** A timer can fire a moment early, which does not count as a violation. */
const GRACE_MS = 20;

export interface SecondaryLimit {
  /** Without it there is no `retry-after` header, and the client is expected to wait a minute. */
  retryAfterSeconds?: number;
  status?: 403 | 429;
  /** How many requests to refuse. Defaults to 1. */
  times?: number;
  /** Refuses only requests of this method. */
  method?: string;
}

interface Quota {
  used: number;
  resetAt: number;
}

/** Primary and secondary limits. Both belong to an account, so all its tokens share them. */
export class RateLimits {
  quotaUsed = 0;
  violations = 0;
  private readonly quotas = new Map<Account, Quota>();
  private readonly waitUntilMs = new Map<Account, number>();
  private everyoneExhaustedUntil = 0;
  private secondary: SecondaryLimit & { times: number } = { times: 0 };

  constructor(
    private readonly clock: Clock,
    private readonly limit: number,
    private readonly resource: 'core' | 'graphql' = 'core',
  ) {}

  exhaust(account: Account | undefined, resetInSeconds: number): void {
    const resetAt = Math.ceil(this.clock.milliseconds() / 1000 + resetInSeconds);
    if (account) return void this.quotas.set(account, { used: this.limit, resetAt });
    this.quotas.clear();
    this.everyoneExhaustedUntil = resetAt;
  }

  imposeSecondary(limit: SecondaryLimit): void {
    this.secondary = { ...limit, times: limit.times ?? 1 };
  }

  isExhausted(account: Account): boolean {
    return this.quotaOf(account).used >= this.limit;
  }

  /** Throws the refusal, if one is due. The request that first learns of a limit is not a violation. */
  admit(account: Account, method: string, usesQuota = true): void {
    if (this.now() < (this.waitUntilMs.get(account) ?? 0)) this.violations += 1;

    const quota = this.quotaOf(account);
    if (usesQuota && quota.used >= this.limit) {
      this.tellToWait(account, quota.resetAt * 1000);
      throw new ApiError(403, `API rate limit exceeded for user ID ${account.id}.`);
    }

    const { times, status = 403, retryAfterSeconds, method: limited = method } = this.secondary;
    if (times <= 0 || limited.toUpperCase() !== method) return;
    this.secondary.times -= 1;
    this.tellToWait(account, this.clock.milliseconds() + (retryAfterSeconds ?? DEFAULT_WAIT_SECONDS) * 1000);
    throw new ApiError(
      status,
      'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.',
      {
        headers: retryAfterSeconds === undefined ? {} : { 'retry-after': String(retryAfterSeconds) },
      },
    );
  }

  charge(account: Account, cost = 1): void {
    const quota = this.quotaOf(account);
    quota.used += cost;
    this.quotaUsed += cost;
    // This reply says that no quota remains, so any further request is a violation.
    if (quota.used >= this.limit) this.tellToWait(account, quota.resetAt * 1000);
  }

  headers(account: Account): Record<string, string> {
    const { used, resetAt } = this.quotaOf(account);
    return {
      'x-ratelimit-limit': String(this.limit),
      'x-ratelimit-remaining': String(Math.max(0, this.limit - used)),
      'x-ratelimit-used': String(used),
      'x-ratelimit-reset': String(resetAt),
      'x-ratelimit-resource': this.resource,
    };
  }

  private quotaOf(account: Account): Quota {
    const current = this.quotas.get(account);
    if (current && this.now() < current.resetAt * 1000) return current;
    const next =
      this.now() < this.everyoneExhaustedUntil * 1000
        ? { used: this.limit, resetAt: this.everyoneExhaustedUntil }
        : { used: 0, resetAt: this.clock.seconds() + WINDOW_SECONDS };
    this.quotas.set(account, next);
    return next;
  }

  private tellToWait(account: Account, untilMs: number): void {
    this.waitUntilMs.set(account, Math.max(untilMs, this.waitUntilMs.get(account) ?? 0));
  }

  private now(): number {
    return this.clock.milliseconds() + GRACE_MS;
  }
}
