import type { Logger } from '#platform/config';
import { truncate } from '#rules';
import { Backoff, pause, Wakeup, type RunProgress } from '#runner/executors';
import { OutageLog } from './logging.js';
import type { NumberedEntry, Outbox } from './outbox.js';
import { fitTail, jsonBytes } from './redactor.js';
import type { EndedResult } from './run-record.js';
import type { Report, ServerLink } from './server-link.js';

const BATCH_BYTES = 512 * 1024;
const BATCH_ENTRIES = 500;

/** The server's 1 MiB, less room for the runner's id. */
const REPORT_BYTES = 1024 * 1024 - 1024;

/** News that nothing waits for is held this long, so that what follows it shares its report. */
const GATHER_MS = 100;

interface Parts extends Report {
  entries?: NumberedEntry[];
  progress?: RunProgress;
  result?: EndedResult;
}

/** Sends one run's news to the server, one report at a time. What comes up meanwhile goes in the next. */
export class Reporter {
  private progress?: RunProgress;
  private result?: EndedResult;
  /** After a refusal the batch shrinks, until the refused entry is sent alone. */
  private batchEntries = BATCH_ENTRIES;
  private isSplitting = false;
  private isFlushing = false;
  private readonly news = new Wakeup();
  private readonly urgentNews = new Wakeup();
  private readonly outage: OutageLog;

  constructor(
    private readonly runId: string,
    private readonly outbox: Outbox,
    private readonly server: ServerLink,
    private readonly logger: Logger,
  ) {
    this.outage = new OutageLog(logger, `The result of run ${runId} was accepted after all.`);
  }

  /** Sends the news at once, with whatever has gathered. */
  add(news: Pick<Parts, 'progress' | 'result'>): void {
    this.gather(news.progress);
    this.result = news.result ?? this.result;
    this.urgentNews.wake();
  }

  /** Sends the outbox's entries, and the progress if it is given, within `GATHER_MS`. */
  gather(progress?: RunProgress): void {
    this.progress = progress ?? this.progress;
    this.news.wake();
  }

  /** Makes `deliver` return as soon as nothing is left to send, or the server is found to be away. */
  flush(): void {
    this.isFlushing = true;
    this.add({});
  }

  async deliver(stop: AbortSignal): Promise<'acknowledged' | 'unknown_run' | 'stopped'> {
    const backoff = new Backoff();
    while (!stop.aborted) {
      const report = this.nextReport();
      if (!report) {
        if (this.isFlushing) break;
        await this.news.wait();
        await this.urgentNews.wait(GATHER_MS);
        continue;
      }

      if (report.entries) await this.outbox.sync();
      const answer = await this.server.report(this.runId, report, stop);
      if (answer.failure === 'unknown_run') return 'unknown_run';
      if (!answer.failure) {
        if (report.result) {
          this.outage.end();
          return 'acknowledged';
        }
        this.markSent(report);
        backoff.reset();
      } else if (answer.failure !== 'refused' || !this.shrinkAfterRefusal(report, answer.problem)) {
        if (this.isFlushing) break;
        await pause(backoff.next(), stop);
      }
    }
    return 'stopped';
  }

  /** The result goes last, so whoever sees it has the whole transcript. */
  private nextReport(): Parts | undefined {
    const { progress, result } = this;
    const entries = this.outbox.isEmpty ? undefined : this.outbox.peek(BATCH_BYTES, this.batchEntries);
    if (this.isSplitting) return (progress && { progress }) ?? (entries && { entries }) ?? (result && { result });

    const isLast = result && !this.outbox.hasAfter(entries?.at(-1)?.seq ?? 0);
    if (isLast && jsonBytes({ entries, progress, result }) <= REPORT_BYTES) return { entries, progress, result };
    return entries || progress ? { entries, progress } : result && { result };
  }

  private markSent({ entries, progress }: Parts): void {
    if (this.progress === progress) this.progress = undefined;
    if (!entries) return;
    this.outbox.acknowledge(entries.at(-1)?.seq ?? 0);
    this.batchEntries = Math.min(this.batchEntries * 2, BATCH_ENTRIES);
  }

  /** Finds the part that the server refuses, and leaves it out or shortens it. Returns false when nothing more can go. */
  private shrinkAfterRefusal(report: Parts, problem: string): boolean {
    const { entries, result } = report;
    if (!this.isSplitting) {
      this.isSplitting = true;
    } else if (entries && entries.length > 1) {
      this.batchEntries = Math.floor(entries.length / 2);
    } else if (!result) {
      const part = entries ? 'a transcript entry' : 'the progress';
      this.logger.warn(`The server refused ${part} of run ${this.runId}, so it is left out: ${problem}`);
      this.markSent(report);
    } else {
      this.outage.note('result', `The server refuses the result of run ${this.runId}: ${problem}`);
      this.result = simplified(result) ?? result;
      return this.result !== result;
    }
    return true;
  }
}

const SHORT_BYTES = 4096;
const REFUSED = '[The server refused this text.]';

/** Takes one more detail out of a result. Undefined when only its status is left. */
function simplified(result: EndedResult): EndedResult | undefined {
  const { usage, output, error, evidence } = result;
  const outputBytes = jsonBytes(output ?? '');
  if (output && outputBytes > SHORT_BYTES) return { ...result, output: fitTail(output, outputBytes / 2) };
  if (evidence?.diff.patch)
    return { ...result, evidence: { ...evidence, diff: { ...evidence.diff, patch: '', isCut: true } } };
  if (evidence) return { ...result, evidence: undefined };
  if (usage) return { ...result, usage: undefined };
  if (error && error.length > 1000) return { ...result, error: truncate(error, 1000) };
  if (output && output !== REFUSED) return { ...result, output: REFUSED };
  if (error && error !== REFUSED) return { ...result, error: REFUSED };
  return undefined;
}
