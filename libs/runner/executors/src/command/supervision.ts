import type { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf } from '#rules';
import { endProcessesOf, leaderSchema, RunProcess, type Launch, type StuckPolicy } from '#runner/processes';
import type { Interruption, RunContext, RunOutcome, RunProgress, RunResult, Usage } from '../executor.js';
import { OutputCapture } from './output-capture.js';
import { RunClock } from './run-clock.js';

/** Even if JSON escapes every character, this much fits in one report. */
export const OUTPUT_CHARACTERS = 150_000;
const ERROR_CHARACTERS = 2000;

const STDERR = { kind: 'command', level: 'info', source: 'agent', title: 'stderr' } as const;

/** How often a resumable run writes down the time that it has used, when it has no other news. */
const NOTE_TIME_SECONDS = 10;

/** Saved before the spawn, again with the leader after it, and then whenever a resumable run has news. */
const checkpointSchema = z.object({
  leader: leaderSchema.optional(),
  interruption: z.custom<Interruption>().optional(),
  usage: z.custom<Usage>().optional(),
});

/** An executor's side of a child's pipes. It wakes the run when it has news. */
export interface Conversation {
  /** The stream to log in place of the child's stderr. */
  readonly stderr?: Readable;
  /** Only an agent that can be resumed has a report. */
  readonly report?: { sessionId: string | undefined; usage: Usage };
  readonly progress?: Partial<RunProgress>;
  /** The longest wait between two calls of `poll`. */
  readonly pollMs?: number;
  /** Tells the child what to do. Called once its process is in the journal. */
  begin(): void;
  /** A result ends the child, without waiting for it to exit. */
  poll?(): RunResult | undefined;
  /** Called just before the child is signalled, so that it can be asked to stop. */
  interrupt?(): Promise<void>;
  /** Called once the child is gone and its pipes are drained. `stopped` is absent if it exited by itself. */
  conclude(stopped: RunResult | undefined): RunResult;
}

export const failure = (error: string): RunResult => ({ status: 'failed', error });

export function exitVerdict(name: string, { exitCode, signalCode }: RunProcess): RunResult {
  if (exitCode === 0) return { status: 'completed' };
  return failure(signalCode ? `${name} was ended by ${signalCode}.` : `${name} exited with code ${exitCode}.`);
}

/** A process that cannot be ended shows on its run, and is waited for until the runner stops. */
export const stuckPolicyOf = (run: RunContext): StuckPolicy => ({
  giveUp: run.shutdown,
  onStuck: (reason) => run.report({ status: 'running', reason }),
});

/** Runs an agent's process, at most once, and returns only when nothing that it started is left. */
export async function supervise(
  run: RunContext,
  launch: Omit<Launch, 'runId'>,
  converse: (child: RunProcess, clock: RunClock) => Conversation,
  clockOfEarlierLaunch?: RunClock,
): Promise<RunOutcome> {
  await run.save({});
  if (run.isCanceled) return { status: 'canceled' };
  if (run.shutdown.aborted) {
    await run.save(null);
    return 'detached';
  }

  let child: RunProcess;
  try {
    child = await RunProcess.start({ ...launch, runId: run.request.runId });
  } catch (error) {
    const where = launch.cwd ? ` in ${launch.cwd}` : '';
    return failure(
      `Could not start ${launch.command[0]}${where}: ${messageOf(error)}. Check the agent's command and cwd.`,
    );
  }
  const clock = clockOfEarlierLaunch ?? new RunClock(run.request);
  return watchChild(run, launch.cwd, child, clock, converse(child, clock));
}

async function watchChild(
  run: RunContext,
  cwd: string | undefined,
  child: RunProcess,
  clock: RunClock,
  conversation: Conversation,
): Promise<RunOutcome> {
  const stderr = new OutputCapture(conversation.stderr ?? child.stderr, run, STDERR, ERROR_CHARACTERS);
  void child.exited.then(() => run.wakeup.wake());
  const reportProgress = () =>
    run.report({
      status: 'running',
      startedAt: clock.startedAt,
      externalRunId: String(child.pid),
      ...conversation.progress,
    });
  reportProgress();

  // The prompt waits for the journal, so a child that a later runner could not find was never told what to do.
  const leader = await child.identify();
  const { report } = conversation;
  const interruption = (): Interruption => ({
    sessionId: report?.sessionId,
    folder: cwd,
    startedAt: clock.startedAt,
    secondsUsed: clock.secondsUsed,
  });
  const save = () => run.save({ leader, ...(report && { interruption: interruption(), usage: report.usage }) });
  const news = () =>
    JSON.stringify(report && [report.sessionId, report.usage, Math.floor(clock.secondsUsed / NOTE_TIME_SECONDS)]);
  let noted = news();
  await save();
  conversation.begin();

  let stopped: RunResult | undefined;
  while (!(stopped = conversation.poll?.()) && !child.hasExited) {
    if ((stopped = reasonToStop(run, clock, Boolean(report)))) break;
    reportProgress();
    // A disk that is full must not hold up a cancel or the timeout, so this write is not waited for.
    if (noted !== news()) save().catch(() => undefined);
    noted = news();
    await run.wakeup.wait(Math.min(clock.remainingMs, conversation.pollMs ?? NOTE_TIME_SECONDS * 1000));
  }
  await conversation.interrupt?.();
  const isGone = await child.end(stuckPolicyOf(run));
  // A stream in place of the child's stderr passes its last line on in a later turn.
  await nextTurn();
  const result = conversation.conclude(stopped);
  const explanation = stderr.finish().trim();
  child.close();

  if (!isGone) return 'detached';
  reportProgress();
  // At a shutdown of the machine the child may be signalled before we are, so any failure then counts as an interruption.
  if (report && run.shutdown.aborted && result.status === 'failed' && !result.limit)
    return { ...result, interruption: interruption() };
  return result.error && explanation ? { ...result, error: `${result.error}\n${explanation}` } : result;
}

function reasonToStop(run: RunContext, clock: RunClock, isResumable: boolean): RunResult | undefined {
  if (run.isCanceled) return { status: 'canceled' };
  if (run.shutdown.aborted && isResumable) return failure('The runner was stopped while the agent was at work.');
  if (run.shutdown.aborted && (run.askForGrace?.()?.aborted ?? true))
    return failure('The runner was stopped before the command had finished. It was ended, and is not run again.');
  return clock.remainingMs <= 0 ? failure(`The run timed out after ${run.request.timeoutSeconds} s.`) : undefined;
}

/** The pipes died with the earlier runner, so the answer is lost, and what the child did is unknown. */
export async function settle(run: RunContext): Promise<RunOutcome> {
  const { leader } = checkpointSchema.parse(run.checkpoint);
  const ending = await endProcessesOf(run.request.runId, stuckPolicyOf(run), leader);
  if (ending === 'stuck') return 'detached';
  if (run.isCanceled) return { status: 'canceled' };
  const fate = ending === 'ended' ? 'It was still going and has been killed' : 'Its result is unknown';
  return failure(`The runner restarted while the command ran. ${fate}; it was not run again.`);
}

/** Ends what an earlier runner left of an agent that can be resumed, and tells how far the agent had got. */
export async function settleResumable(run: RunContext): Promise<RunOutcome> {
  const outcome = await settle(run);
  if (outcome === 'detached') return outcome;
  const { usage, interruption = { secondsUsed: run.request.secondsUsed ?? 0 } } = checkpointSchema.parse(
    run.checkpoint,
  );
  if (outcome.status === 'canceled') return { ...outcome, usage };
  return { ...failure('The runner restarted while the agent was at work.'), usage, interruption };
}
