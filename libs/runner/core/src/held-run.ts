import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '#platform/config';
import { messageOf } from '#rules';
import { Wakeup, type RunProgress, type RunResult, type TranscriptEntry } from '#runner/executors';
import type { Lanes } from '#runner/lanes';
import type { Isolation } from '#runner/processes';
import type { ControlDto } from '#sdk';
import type { Journal } from './journal.js';
import { OutageLog } from './logging.js';
import { Outbox } from './outbox.js';
import { RecordWriter } from './record-writer.js';
import type { Redactor } from './redactor.js';
import { Reporter } from './reporter.js';
import type { RunRecord } from './run-record.js';
import type { ServerLink } from './server-link.js';

export interface RunServices {
  journal: Journal;
  server: ServerLink;
  serverUrl: string;
  lanes: Lanes;
  isolation: Isolation;
  redactor: Redactor;
  logger: Logger;
  shutdown: AbortSignal;
  /** For the folders of runs that have neither a lane nor a `cwd`. */
  scratchRoot: string;
  /** See `RunContext.askForGrace`. */
  askForGrace(): AbortSignal | undefined;
  /** Set once the first answer to a poll has been taken in. */
  hasHeardFromServer: boolean;
}

/** A run in the journal. Whatever is known about it passes through here, on its way to disk and to the server. */
export class HeldRun {
  readonly id: string;
  /** Each line of this logger carries the run's ids. */
  readonly logger: Logger;
  readonly wakeup = new Wakeup();
  readonly writer: RecordWriter;
  readonly reporter: Reporter;
  private readonly outbox: Outbox;
  /** The last progress that this process reported. The record of an earlier process may be behind the server. */
  private reported?: RunProgress;

  constructor(
    readonly record: RunRecord,
    private readonly services: RunServices,
  ) {
    const { journal, server, shutdown } = services;
    this.id = record.request.runId;
    const { eventId, request } = record;
    const logger = (this.logger = services.logger.child({
      runId: this.id,
      eventId,
      agentProfile: request.agentProfile,
    }));
    this.writer = new RecordWriter(journal, record, shutdown, logger);
    const disk = new OutageLog(logger, '');
    this.outbox = new Outbox(journal.outboxFile(this.id), (error) =>
      disk.note('disk', `The transcript of run ${this.id} is kept in memory only: ${messageOf(error)}`),
    );
    this.reporter = new Reporter(this.id, this.outbox, server, logger);
    if (record.result) this.reporter.add(record);
  }

  get cursor(): string | undefined {
    return this.outbox.cursor;
  }

  /** Returns false for a repeat. The caller saves the record before it tells the server what it has seen. */
  take({ seq, type, approvalId, choice, text }: ControlDto): boolean {
    const { record } = this;
    if (seq <= record.controlsSeen) return false;
    record.controlsSeen = seq;
    if (type === 'cancel') record.isCanceled = true;
    if (type === 'asked') record.hasAsked = true;
    if (type === 'continue') record.limitWaitsEnded = (record.limitWaitsEnded ?? 0) + 1;
    if (type === 'approval' && approvalId && choice) record.answers[approvalId] ??= choice;
    if (type === 'clarify' && approvalId && text) record.answers[approvalId] ??= text;
    if (type === 'steer' && text) record.steers.push({ seq, text });
    this.wakeup.wake();
    return true;
  }

  async cancel(): Promise<void> {
    this.record.isCanceled = true;
    this.wakeup.wake();
    await this.writer.save();
  }

  log(entry: TranscriptEntry, cursor?: string): void {
    this.outbox.add(this.services.redactor.entries(entry), cursor);
    this.reporter.gather();
  }

  report(news: RunProgress): void {
    const { startedAt, externalRunId, sessionId } = this.record.progress ?? {};
    const progress = { startedAt, externalRunId, sessionId, ...this.services.redactor.progress(news) };
    if (this.record.result || isDeepStrictEqual(progress, this.reported)) return;
    const isOnlySessionNew = isDeepStrictEqual({ ...this.reported, sessionId: progress.sessionId }, progress);
    this.record.progress = this.reported = progress;
    if (isOnlySessionNew) this.reporter.gather(progress);
    else this.reporter.add({ progress });
  }

  /** Only the first result counts. It is on disk before it is sent, so a crash cannot restart a finished run. */
  async conclude(result: RunResult): Promise<void> {
    const { record } = this;
    if (!this.reported && record.progress?.startedAt) this.report({ status: 'running' });
    record.result ??= { ...this.services.redactor.result(result), endedAt: new Date().toISOString() };
    await this.writer.save();
    this.reporter.add({ result: record.result });
  }
}
