import { Processor, WorkerHost } from '@nestjs/bullmq';
import { Logger, type Abstract } from '@nestjs/common';
import type { DiscoveryService } from '@nestjs/core';
import type { Job } from 'bullmq';
import { stackOf } from '#rules';
import { FailureStreak } from './failure-streak.js';
import type { QueueName, WakeUp } from './queue-names.js';
import type { WatchedWorker } from './watched-worker.js';

/** BullMQ's own wait after a lost connection is 15 seconds, which would outlast most outages. */
const RETRY_MS = 1000;

/** For a step whose handlers mostly wait for a tracker. With any limit, enough hanging projects would take every worker. */
export const EVERY_KEY_AT_ONCE = Number.MAX_SAFE_INTEGER;

/** Marks the one handler of a queue. Its worker starts with the pipeline, after the config has been applied. */
export const Handles = (queue: QueueName, concurrency: number) =>
  Processor(queue, { concurrency, autorun: false, runRetryDelay: RETRY_MS });

/** One step of the pipeline. */
export abstract class Step extends WorkerHost<WatchedWorker> {
  readonly failures = new FailureStreak();
  protected readonly logger = new Logger(this.constructor.name);

  /** The keys being handled in this process, and whether each was woken again meanwhile. */
  private readonly handling = new Map<string, boolean>();

  /** Reloads the rows that `key` names and does what is due. Safe to repeat, and to run on two replicas at once. */
  protected abstract handle(key: string): Promise<void>;

  /** Enqueues whatever a crash or a wiped queue left behind. */
  abstract sweep(): Promise<void>;

  /** If the key is being handled, makes its handler run once more instead of taking a worker, and returns true. */
  absorb(key: string): boolean {
    if (!this.handling.has(key)) return false;
    this.handling.set(key, true);
    return true;
  }

  async process({ data: { key }, name }: Job<WakeUp>): Promise<void> {
    if (this.absorb(key)) return;
    try {
      do {
        this.handling.set(key, false);
        await this.handle(key);
      } while (this.isWokenAgain(key) && !this.isStopping);
      this.failures.end();
    } catch (error) {
      this.failures.add(key, error);
      this.logger.error(`${name} ${key} failed and will be tried again: ${stackOf(error)}`);
      throw error;
    } finally {
      this.handling.delete(key);
    }
  }

  get isBusy(): boolean {
    return this.handling.size > 0;
  }

  /** Whether the key's handler will run once more when it returns. */
  protected isWokenAgain(key: string): boolean {
    return !!this.handling.get(key);
  }

  protected get isStopping(): boolean {
    return this.worker.closing !== undefined;
  }
}

/** The providers of every module that are instances of `type`. */
export function providersOf<Provider>(discovery: DiscoveryService, type: Abstract<Provider>): Provider[] {
  return discovery.getProviders().flatMap(({ instance }) => (instance instanceof type ? [instance] : []));
}
