import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { RunProcess } from '#runner/processes';
import { RunClock } from '../command/run-clock.js';
import { exitVerdict, failure, supervise, type Conversation } from '../command/supervision.js';
import type { RunOutcome, RunResult } from '../executor.js';
import { parseJson } from '../lenient.js';
import { notice, overrule } from '../run-helpers.js';
import { usageLimitIn } from '../usage-limits/wordings.js';
import { AgentRunReport } from './agent-run-report.js';
import { sessionLost, type CodingJob } from './coding-executor.js';
import { onLines } from './lines.js';

const CATCH_UP_MS = 200;
const POLL_MS = 1000;

/** Turns one CLI's output into a report. It ignores what it does not know. */
export interface OutputReader {
  handle(event: unknown): void;
  /** True for a line of stderr that is the CLI's own log, and no part of the transcript. */
  handleLog?(line: string): boolean;
  /** Reads what the CLI writes elsewhere than to its pipes. */
  catchUp?(): void;
}

export interface Invocation {
  command: string[];
  /** Added to the job's environment. */
  env?: NodeJS.ProcessEnv;
  reader: OutputReader;
}

/** Only a session id of this form is put on a command line. */
export const SESSION_ID = /^\w[\w-]{0,199}$/;

/** The time that a CLI gets, after its result, to save its session and exit. */
const EXIT_GRACE_MS = 10_000;

/** How long a CLI may be silent while it waits for background work, such as a long test or a server. */
const BACKGROUND_SILENCE_MS = 10 * 60_000;

/** Tells when a CLI has stayed alive for too long after its result. */
class LingerTimer {
  private lastOutputAt = 0;
  private finishedAt: number | undefined;

  constructor(private readonly report: AgentRunReport) {}

  /** Call after the report has taken in a line. */
  noteOutput(): void {
    this.lastOutputAt = performance.now();
    const { isFinished, mayGoOn } = this.report;
    this.finishedAt = isFinished && !mayGoOn ? (this.finishedAt ?? this.lastOutputAt) : undefined;
  }

  get isTooLong(): boolean {
    if (this.report.mayGoOn) return performance.now() - this.lastOutputAt > BACKGROUND_SILENCE_MS;
    return this.finishedAt !== undefined && performance.now() - this.finishedAt > EXIT_GRACE_MS;
  }
}

/**
 * Runs a CLI that takes its prompt on stdin, prints JSON lines, and exits. `canResume` is for one that can tell beforehand
 * whether a session can be continued.
 */
export async function runCli(
  name: string,
  job: CodingJob,
  invoke: (report: AgentRunReport, sessionId?: string) => Invocation | Promise<Invocation>,
  canResume?: (sessionId: string) => Promise<boolean>,
): Promise<RunOutcome> {
  const { run, cwd, confinement } = job;
  const { sessionId } = run.request;
  const clock = new RunClock(run.request);
  const launch = async (report: AgentRunReport, resumed?: string) => {
    const { command, env, reader } = await invoke(report, resumed);
    const started = { command, cwd, env: { ...job.env, ...env }, confinement };
    return supervise(run, started, (child) => converse(name, child, job, reader, report, clock), clock);
  };

  if (sessionId && SESSION_ID.test(sessionId) && (!canResume || (await canResume(sessionId)))) {
    const report = new AgentRunReport(run);
    const outcome = await launch(report, sessionId);
    // A CLI that gave up before it opened the session has done nothing, so starting afresh doubles nothing.
    const wasRefused = outcome !== 'detached' && outcome.status === 'failed' && !outcome.limit && !report.sessionId;
    if (!wasRefused || run.shutdown.aborted || clock.remainingMs <= 0) return outcome;
  }
  if (sessionId && !run.shutdown.aborted) run.log(sessionLost(sessionId));
  return launch(new AgentRunReport(run));
}

function converse(
  name: string,
  child: RunProcess,
  job: CodingJob,
  reader: OutputReader,
  report: AgentRunReport,
  clock: RunClock,
): Conversation {
  const { run } = job;
  const stderr = new PassThrough();
  const lingering = new LingerTimer(report);
  onLines(child.stdout, (line) => {
    const event = parseJson(line);
    if (event === undefined) report.write('command', line.trim(), { title: 'stdout' });
    else reader.handle(event);
    lingering.noteOutput();
  });
  onLines(child.stderr, (line) => reader.handleLog?.(line) || stderr.write(`${stripVTControlCharacters(line)}\n`));
  child.stderr.once('close', () => stderr.end());
  return {
    stderr,
    report,
    pollMs: reader.catchUp ? CATCH_UP_MS : POLL_MS,
    get progress() {
      return { sessionId: report.sessionId };
    },
    begin: () => void child.stdin.end(run.request.prompt),
    poll() {
      reader.catchUp?.();
      if (report.isStalledByLimit) return verdictOf(name, child, report, job);
      if (!report.isFinished || child.hasExited || run.isCanceled) return undefined;
      const isOutOfTime = clock.remainingMs <= 0 || (run.shutdown.aborted && !report.mayGoOn);
      if (!isOutOfTime && !lingering.isTooLong) return undefined;
      run.log(notice(`${name} has given its result and is still running, so it is ended.`));
      return report.error ? verdictOf(name, child, report, job) : { status: 'completed' };
    },
    conclude(stopped) {
      reader.catchUp?.();
      const said: RunResult | undefined = report.isFinished && !report.error ? { status: 'completed' } : undefined;
      return report.resultOf(overrule(said, stopped ?? verdictOf(name, child, report, job)));
    },
  };
}

/** An exit code of 0 is not enough: these CLIs report some failures only in their output. */
function verdictOf(
  name: string,
  child: RunProcess,
  { error, limit, isFinished }: AgentRunReport,
  { env }: CodingJob,
): RunResult {
  if (error) {
    const worded = usageLimitIn(error, env.TZ);
    const told = limit && { message: error, resetsAt: limit.resetsAt ?? worded?.resetsAt };
    return { ...failure(`${name} failed: ${error}`), limit: told ?? worded };
  }
  const exit = exitVerdict(name, child);
  return exit.error || isFinished ? exit : failure(`${name} exited without saying that it had finished.`);
}
