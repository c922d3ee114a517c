import { setTimeout as sleep } from 'node:timers/promises';
import { Worker, type Job } from 'bullmq';

const PAUSE_AFTER_FAILURE_MS = 1000;

/** BullMQ calls a worker running even if every attempt to take a job fails. This one records the last failure. */
export class WatchedWorker extends Worker {
  /** Why it could not look for a job, until it can again. */
  fault: unknown;

  private markAttempted!: () => void;
  readonly firstAttempt = new Promise<void>((resolve) => (this.markAttempted = resolve));

  protected override async moveToActive(token: string, name?: string): Promise<Job> {
    try {
      const job = await super.moveToActive(token, name);
      this.fault = undefined;
      return job;
    } catch (error) {
      this.fault = error;
      // BullMQ would try again at once, and take a whole core to do so.
      await sleep(PAUSE_AFTER_FAILURE_MS);
      throw error;
    } finally {
      this.markAttempted();
    }
  }
}
