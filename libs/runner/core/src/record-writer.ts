import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from '#platform/config';
import { messageOf } from '#rules';
import { Backoff, pause } from '#runner/executors';
import type { Journal } from './journal.js';
import { OutageLog } from './logging.js';
import type { RunRecord } from './run-record.js';

/** Writes one run's record, one write at a time. Saves asked for together share a write, and so an fsync. */
export class RecordWriter {
  private next?: Promise<void>;
  private idle: Promise<void> = Promise.resolve();
  private isRemoved = false;
  private readonly outage: OutageLog;

  constructor(
    private readonly journal: Journal,
    private readonly record: RunRecord,
    private readonly shutdown: AbortSignal,
    logger: Logger,
  ) {
    this.outage = new OutageLog(logger, `Run ${record.request.runId} is in the journal again.`);
  }

  /** Resolves once the record, as it is now or later, is on disk. A failing disk is retried until shutdown. */
  save(): Promise<void> {
    if (!this.next) {
      this.next = this.writeAfter(this.idle);
      this.idle = this.next.catch(() => undefined);
    }
    return this.next;
  }

  async remove(): Promise<void> {
    this.isRemoved = true;
    await this.idle;
    await this.journal.remove(this.record.request.runId);
  }

  async close(): Promise<void> {
    await this.idle;
  }

  private async writeAfter(previous: Promise<void>): Promise<void> {
    await previous;
    // Lets an assignment and its executor's first checkpoint meet in one write.
    await nextTurn();
    this.next = undefined;
    const backoff = new Backoff();
    while (!this.isRemoved) {
      try {
        await this.journal.write(this.record);
        return this.outage.end();
      } catch (error) {
        if (this.shutdown.aborted) throw error;
        this.outage.note('disk', `Run ${this.record.request.runId} waits for the journal: ${messageOf(error)}`);
        await pause(backoff.next(), this.shutdown);
      }
    }
  }
}
