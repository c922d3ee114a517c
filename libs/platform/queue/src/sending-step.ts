import { SWEEP_EVERY_MS } from './pipeline.js';
import type { QueueName } from './queue-names.js';
import type { Queues } from './queues.js';
import { Step } from './step.js';

/** From half a second, doubling up to a quarter of an hour. */
export const backoffMs = (failures: number) => Math.min(500 * 2 ** failures, 15 * 60_000);

const RENEW_EVERY_MS = 3000;

/** The sole right, across replicas, to make one attempt. It is a time in a row, so no transaction spans the network call. */
export interface Lease<Result> {
  /** Extends the lease, and says whether it was still held. A lease that outlasts any attempt can leave this out. */
  renew?(): Promise<boolean>;
  /** Returns a failure as a result too. Once `signal` is aborted, the lease is lost and nothing more may be sent. */
  send(signal: AbortSignal): Promise<Result>;
  /** Records the result, which ends the lease. Returns the milliseconds until the key's next attempt. */
  settle(result: Result): Promise<number>;
}

/** A step that sends a key's rows to the outside, one at a time, each under a lease and again until it is settled. */
export abstract class SendingStep<Result> extends Step {
  protected abstract readonly queues: Queues;
  /** After this long a key goes to the back of the queue, so that slow ones cannot keep every worker. */
  protected readonly turnMs: number = Infinity;
  private readonly wakesAt = new Map<string, number>();

  /** The keys that have something to send within `horizonMs`, and how soon. */
  protected abstract comingDue(horizonMs: number): Promise<{ key: string; waitMs: number }[]>;

  /** Leases the key's next row. If there is none to send now, returns the milliseconds until there may be. */
  protected abstract take(key: string): Promise<Lease<Result> | number>;

  async sweep(): Promise<void> {
    for (const [key, at] of this.wakesAt) if (at <= performance.now()) this.wakesAt.delete(key);
    for (const { key, waitMs } of await this.comingDue(SWEEP_EVERY_MS)) this.wakeIn(key, waitMs);
  }

  protected async handle(key: string): Promise<void> {
    const turnEndsAt = performance.now() + this.turnMs;
    while (!this.isStopping) {
      const taken = await this.take(key);
      const waitMs = typeof taken === 'number' ? taken : await taken.settle(await sendUnder(taken));
      if (waitMs > 0 || performance.now() > turnEndsAt) return this.wakeIn(key, Math.max(waitMs, 1));
    }
  }

  /** A key has one delayed job at a time. Otherwise each event during an outage would start a chain of jobs. */
  private wakeIn(key: string, waitMs: number): void {
    const now = performance.now();
    const plannedAt = this.wakesAt.get(key) ?? -Infinity;
    // The sweep wakes the longer waits.
    if (waitMs >= SWEEP_EVERY_MS || (plannedAt > now && plannedAt <= now + waitMs + 100)) return;
    this.wakesAt.set(key, now + waitMs);
    this.queues.wake(this.worker.name as QueueName, key, waitMs > 0 ? waitMs + 1 : 0);
  }
}

async function sendUnder<Result>(lease: Lease<Result>): Promise<Result> {
  const lost = new AbortController();
  const renew = async () => {
    if (lease.renew && !(await lease.renew())) lost.abort();
  };
  let renewal = Promise.resolve();
  const timer = setInterval(() => void (renewal = renewal.then(renew).catch(() => lost.abort())), RENEW_EVERY_MS);
  try {
    return await lease.send(lost.signal);
  } finally {
    clearInterval(timer);
    // A renewal that came after the settlement would overwrite the time of the retry.
    await renewal;
  }
}
