import { getQueueToken } from '@nestjs/bullmq';
import { Inject, Injectable, Logger, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import type { Queue } from 'bullmq';
import { LRUCache } from 'lru-cache';
import { chunks, Database } from '#platform/database';
import { messageOf, stackOf } from '#rules';
import { QUEUE_BACKEND, type QueueBackend } from './backend.js';
import { FailureStreak } from './failure-streak.js';
import { QUEUE_NAMES, type QueueName, type WakeUp } from './queue-names.js';

const REPORT_EVERY_MS = 30_000;

/** On a Postgres server, asking all queues at once would take every connection from the workers. */
const QUEUES_AT_A_TIME = 3;

@Injectable()
export class Queues implements OnModuleInit, BeforeApplicationShutdown {
  private readonly logger = new Logger(Queues.name);
  private queueErrorLoggedAt = -Infinity;
  private isClosing = false;
  private sending = 0;
  private pauseReadsBegun = 0;
  private pauseRead = { number: 0, paused: [] as readonly QueueName[] };
  /** Removes duplicates, since one commit may ask for the same wake-up a thousand times. */
  private readonly justSent = new Set<string>();
  /** The steps running in this process, by queue. A key that a step is already handling needs no job. */
  readonly working = new Map<string, { absorb(key: string): boolean }>();

  private readonly recentlyReported = new LRUCache<string, true>({ max: 100, ttl: REPORT_EVERY_MS });
  readonly refusedJobs = new FailureStreak();
  /** Aborted as the steps begin to stop, so that a handler which waits in some line need not be waited for. */
  readonly stopping = new AbortController();

  constructor(
    private readonly modules: ModuleRef,
    private readonly db: Database,
    @Inject(QUEUE_BACKEND) private readonly backend: QueueBackend,
  ) {}

  onModuleInit(): void {
    for (const name of QUEUE_NAMES) this.get(name).on('error', (error) => this.reportQueueError(error));
  }

  beforeApplicationShutdown(): void {
    this.isClosing = true;
  }

  get isUp(): boolean {
    return this.backend.isUp();
  }

  get isSending(): boolean {
    return this.sending > 0;
  }

  get areInRedis(): boolean {
    return this.backend.isRedis;
  }

  /** The queues that the latest `readPaused` found. The health check repeats that every 10 seconds. */
  get paused(): readonly QueueName[] {
    return this.pauseRead.paused;
  }

  /** Asks which queues are paused in Bull Board. It may wait for Redis, so no transaction may call it. */
  async readPaused(atATime = QUEUES_AT_A_TIME): Promise<readonly QueueName[]> {
    const number = ++this.pauseReadsBegun;
    const paused: QueueName[] = [];
    for (const names of chunks(QUEUE_NAMES, atATime)) {
      const arePaused = await Promise.all(names.map((name) => this.get(name).isPaused()));
      paused.push(...names.filter((_name, index) => arePaused[index]));
    }
    // A slow read must not replace the result of one that began after it.
    if (number > this.pauseRead.number) this.pauseRead = { number, paused };
    return this.paused;
  }

  get(name: QueueName): Queue<WakeUp> {
    return this.modules.get(getQueueToken(name), { strict: false });
  }

  /**
   * Enqueues once the caller's transaction has committed. It is not awaited and may be lost: the sweep finds the row.
   * The job has no id of ours, because BullMQ would drop it while an earlier one is still active.
   */
  wake(name: QueueName, key: string, delay = 0): void {
    this.db.afterCommit(() => {
      const wakeUp = `${name} ${key} ${delay}`;
      if (!this.isUp || this.justSent.has(wakeUp)) return;
      if (delay <= 0 && this.working.get(name)?.absorb(key)) return;
      this.justSent.add(wakeUp);
      queueMicrotask(() => this.justSent.delete(wakeUp));
      this.sending++;
      this.get(name)
        .add(name, { key }, { delay: Math.ceil(Math.max(0, delay)) })
        .then(() => this.refusedJobs.end())
        .catch((error) => {
          this.refusedJobs.add(wakeUp, error);
          this.reportQueueError(error);
        })
        .finally(() => this.sending--);
    });
  }

  /** Logs a failure outside any job, of work that the next sweep repeats. Each cause is logged once in 30 s. */
  reportFailure(what: string, error: unknown): void {
    if (this.isClosing || this.recentlyReported.has(messageOf(error))) return;
    this.recentlyReported.set(messageOf(error), true);
    this.logger.error(`${what} failed and will be tried again: ${stackOf(error)}`);
  }

  /** Logs BullMQ's own errors once in 30 s, since an outage raises many a second. Errors during a stop are ignored. */
  reportQueueError(error: unknown): void {
    if (this.isClosing || performance.now() - this.queueErrorLoggedAt < REPORT_EVERY_MS) return;
    this.queueErrorLoggedAt = performance.now();
    this.logger.warn(`The queue is not working; nothing is lost, and work resumes when it is: ${messageOf(error)}`);
  }
}
