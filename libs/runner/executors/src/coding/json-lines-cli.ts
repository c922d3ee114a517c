import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { RunProcess } from '#runner/processes';
import { RunClock } from '../command/run-clock.js';
import { exitVerdict, failure, supervise, type Conversation } from '../command/supervision.js';
import { notice } from '../entries.js';
import type { RunOutcome, RunResult } from '../executor.js';
import { parseJson } from '../lenient.js';
import { overrule } from '../overrule.js';
import { usageLimitIn } from '../usage-limits/wordings.js';
import { Account } from './account.js';
import { sessionLost, type Job } from './coding-executor.js';
import { Lingering } from './lingering.js';
import { onLines } from './lines.js';

const CATCH_UP_MS = 200;
const POLL_MS = 1000;

/** Turns one CLI's output into an account. It ignores what it does not know. */
export interface Reader {
  hear(event: unknown): void;
  /** True for a line of stderr that is the CLI's own log, and no part of the transcript. */
  hearLog?(line: string): boolean;
  /** Reads what the CLI writes elsewhere than to its pipes. */
  catchUp?(): void;
}

export interface Invocation {
  command: string[];
  /** Added to the job's. */
  env?: NodeJS.ProcessEnv;
  reader: Reader;
}

/** A CLI that takes its prompt on stdin, prints JSON lines, and exits. */
export interface JsonLinesCli {
  name: string;
  /** Undefined when it can tell beforehand that the session cannot be continued. */
  resume(sessionId: string, account: Account): Invocation | Promise<Invocation | undefined>;
  start(account: Account): Invocation | Promise<Invocation>;
}

/** Nothing else reaches a command line as a session. */
export const SESSION_ID = /^\w[\w-]{0,199}$/;

export async function runCli(cli: JsonLinesCli, job: Job): Promise<RunOutcome> {
  const { run } = job;
  const { sessionId } = run.request;
  const clock = new RunClock(run.request);
  const launch = ({ command, env, reader }: Invocation, account: Account) =>
    supervise(
      run,
      { command, cwd: job.cwd, env: { ...job.env, ...env }, confinement: job.confinement },
      (child) => converse(cli.name, child, job, reader, account, clock),
      clock,
    );

  if (sessionId) {
    const account = new Account(run);
    const invocation = SESSION_ID.test(sessionId) ? await cli.resume(sessionId, account) : undefined;
    if (invocation) {
      const outcome = await launch(invocation, account);
      // A CLI that gave up before it opened the session has done nothing, so starting afresh doubles nothing.
      const wasRefused = outcome !== 'detached' && outcome.status === 'failed' && !outcome.limit && !account.sessionId;
      if (!wasRefused || run.shutdown.aborted || clock.remainingMs <= 0) return outcome;
    }
    if (!run.shutdown.aborted) run.log(sessionLost(sessionId));
  }
  const account = new Account(run);
  return launch(await cli.start(account), account);
}

function converse(
  name: string,
  child: RunProcess,
  job: Job,
  reader: Reader,
  account: Account,
  clock: RunClock,
): Conversation {
  const { run } = job;
  const stderr = new PassThrough();
  const lingering = new Lingering(account);
  onLines(child.stdout, (line) => {
    const event = parseJson(line);
    if (event === undefined) account.write('command', line.trim(), { title: 'stdout' });
    else reader.hear(event);
    lingering.noteOutput();
  });
  onLines(child.stderr, (line) => reader.hearLog?.(line) || stderr.write(`${stripVTControlCharacters(line)}\n`));
  child.stderr.once('close', () => stderr.end());
  return {
    stderr,
    account,
    pollMs: reader.catchUp ? CATCH_UP_MS : POLL_MS,
    get progress() {
      return { sessionId: account.sessionId };
    },
    begin: () => void child.stdin.end(run.request.prompt),
    poll() {
      reader.catchUp?.();
      if (account.isStalledByLimit) return verdictOf(name, child, account, job);
      if (!account.isFinished || child.hasExited || run.isCanceled) return undefined;
      const isOutOfTime = clock.remainingMs <= 0 || (run.shutdown.aborted && !account.mayGoOn);
      if (!isOutOfTime && !lingering.isTooLong) return undefined;
      run.log(notice(`${name} has given its result and is still running, so it is ended.`));
      return account.error ? verdictOf(name, child, account, job) : { status: 'completed' };
    },
    conclude(stopped) {
      reader.catchUp?.();
      const said: RunResult | undefined = account.isFinished && !account.error ? { status: 'completed' } : undefined;
      return account.resultOf(overrule(said, stopped ?? verdictOf(name, child, account, job)));
    },
  };
}

/** An exit code of 0 is not enough: these CLIs report some failures only in their output. */
function verdictOf(name: string, child: RunProcess, { error, limit, isFinished }: Account, { env }: Job): RunResult {
  if (error) {
    const worded = usageLimitIn(error, env.TZ);
    const told = limit && { message: error, resetsAt: limit.resetsAt ?? worded?.resetsAt };
    return { ...failure(`${name} failed: ${error}`), limit: told ?? worded };
  }
  const exit = exitVerdict(name, child);
  return exit.error || isFinished ? exit : failure(`${name} exited without saying that it had finished.`);
}
