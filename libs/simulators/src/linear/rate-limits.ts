import type { Clock } from '../shared/clock.js';
import { LinearError } from './linear-error.js';

const HOUR_MS = 3_600_000;
const POINTS_PER_REQUEST = 10_000;

interface Budget {
  requests: number;
  points: number;
  resetAt: number;
  /** Whether the user has been refused since the last reset. */
  warned: boolean;
}

/** Hourly quotas, per user. They come back whole at the reset, where Linear's refill gradually. */
export class RateLimits {
  violations = 0;
  private readonly budgets = new Map<string, Budget>();

  constructor(
    private readonly clock: Clock,
    private readonly hourlyQuota: number,
  ) {}

  exhaust(userId: string, resetInSeconds: number): void {
    const resetAt = this.clock.milliseconds() + Math.ceil(resetInSeconds * 1000);
    Object.assign(this.budget(userId), { requests: 0, resetAt, warned: false });
  }

  /** Spends one request, or throws. */
  admit(userId: string): void {
    const budget = this.budget(userId);
    if (budget.requests > 0) return void budget.requests--;
    if (budget.warned) this.violations++;
    budget.warned = true;
    throw new LinearError('ratelimited', 'Rate limit exceeded');
  }

  /** The points are reported but never run out before the requests do. */
  charge(userId: string, points: number): void {
    this.budget(userId).points -= points;
  }

  headers(userId: string): Record<string, string> {
    const { requests, points, resetAt } = this.budget(userId);
    return {
      'X-RateLimit-Requests-Limit': String(this.hourlyQuota),
      'X-RateLimit-Requests-Remaining': String(requests),
      'X-RateLimit-Requests-Reset': String(resetAt),
      'X-RateLimit-Complexity-Limit': String(this.hourlyQuota * POINTS_PER_REQUEST),
      'X-RateLimit-Complexity-Remaining': String(points),
      'X-RateLimit-Complexity-Reset': String(resetAt),
    };
  }

  private budget(userId: string): Budget {
    const now = this.clock.milliseconds();
    const current = this.budgets.get(userId);
    if (current && now < current.resetAt) return current;
    const requests = this.hourlyQuota;
    const fresh = { requests, points: requests * POINTS_PER_REQUEST, resetAt: now + HOUR_MS, warned: false };
    this.budgets.set(userId, fresh);
    return fresh;
  }
}
