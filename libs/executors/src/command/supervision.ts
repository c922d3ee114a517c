import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import { messageOf } from '#rules';
import type { Interruption, RunContext, RunOutcome, RunProgress, RunResult, Usage } from '../executor.js';
import { waitAtMost } from '../timing.js';
import { OutputCapture } from './output-capture.js';
import { endGroup, findOrphanedGroups } from './process-group.js';
import { processTable } from './process-table.js';
import { RunClock } from './run-clock.js';

/** Even if JSON escapes every character, this much fits in one report. */
export const OUTPUT_CHARACTERS = 150_000;
const ERROR_CHARACTERS = 2000;

/** A process that left the group can hold the pipes open for ever. */
const PIPE_DRAIN_MS = 1000;

const STDERR = { kind: 'command', level: 'info', source: 'agent', title: 'stderr' } as const;

/** How often a resumable run writes down the time that it has used, when it has no other news. */
const NOTE_TIME_SECONDS = 10;

/** Saved before the spawn, again with the leader after it, and then whenever a resumable run has news. */
const checkpointSchema = z.object({
  leader: z.object({ pid: z.int(), birth: z.string().optional() }).optional(),
  interruption: z.custom<Interruption>().optional(),
  usage: z.custom<Usage>().optional(),
});

export type Child = ChildProcessWithoutNullStreams;

export interface Launch {
  /** As it begins a sentence. */
  name: string;
  command: string[];
  cwd: string | undefined;
  env: NodeJS.ProcessEnv;
  /** It starts its tools in process groups of their own, which have to end with it. */
  hasStrays?: boolean;
  /** Of an earlier launch for the same run. */
  clock?: RunClock;
}

/** An executor's side of a child's pipes. It wakes the run when it has news. */
export interface Conversation {
  /** In place of the child's. */
  readonly stderr?: Readable;
  /** Only an agent that can be resumed has one. */
  readonly account?: { sessionId: string | undefined; usage: Usage };
  readonly progress?: Partial<RunProgress>;
  /** The longest wait between two calls of `poll`. */
  readonly pollMs?: number;
  /** Tells the child what to do. Called once its process is in the journal. */
  begin(): void;
  /** A result ends the child, without waiting for it to exit. */
  poll?(): RunResult | undefined;
  /** The last word to a child that is about to be signalled. */
  interrupt?(): Promise<void>;
  /** Called once the child is gone and its pipes are drained. `stopped` is absent if it exited by itself. */
  conclude(stopped: RunResult | undefined): RunResult;
}

export const failure = (error: string): RunResult => ({ status: 'failed', error });

export function exitVerdict(name: string, { exitCode, signalCode }: Child): RunResult {
  if (exitCode === 0) return { status: 'completed' };
  return failure(signalCode ? `${name} was ended by ${signalCode}.` : `${name} exited with code ${exitCode}.`);
}

/** Runs a child in a process group of its own, at most once, and returns only when none of the group is left. */
export async function supervise(
  run: RunContext,
  launch: Launch,
  converse: (child: Child, clock: RunClock) => Conversation,
): Promise<RunOutcome> {
  await run.save({});
  if (run.isCanceled) return { status: 'canceled' };
  if (run.shutdown.aborted) {
    await run.save(null);
    return 'detached';
  }

  const [program = '', ...args] = launch.command;
  let child: Child;
  try {
    child = spawn(program, args, { cwd: launch.cwd, env: launch.env, detached: true });
    if (child.pid === undefined) await once(child, 'spawn');
  } catch (error) {
    const where = launch.cwd ? ` in ${launch.cwd}` : '';
    return failure(`Could not start ${program}${where}: ${messageOf(error)}. Check the agent's command and cwd.`);
  }
  const clock = launch.clock ?? new RunClock(run.request);
  return attend(run, launch, child, clock, converse(child, clock));
}

async function attend(
  run: RunContext,
  { hasStrays, cwd }: Launch,
  child: Child,
  clock: RunClock,
  conversation: Conversation,
): Promise<RunOutcome> {
  const pid = child.pid!;
  const stderr = new OutputCapture(conversation.stderr ?? child.stderr, run, STDERR, ERROR_CHARACTERS);
  // A group is gone once its members are dead, which can be before the leader's exit code is in.
  const drained = Promise.allSettled([finished(child.stdout), stderr.closed, once(child, 'exit')]);
  child.once('exit', () => run.wakeup.wake());
  // A child that does not read its prompt breaks the pipe, which is its own business.
  child.stdin.on('error', () => undefined);
  const report = () =>
    run.report({ status: 'running', startedAt: clock.startedAt, externalRunId: String(pid), ...conversation.progress });
  report();

  // The prompt waits for the journal, so a child that a later runner could not find was never told what to do.
  const leader = { pid, birth: (await processTable.find(pid))?.birth };
  const { account } = conversation;
  const interruption = (): Interruption => ({
    sessionId: account?.sessionId,
    folder: cwd,
    startedAt: clock.startedAt,
    secondsUsed: clock.secondsUsed,
  });
  const save = () => run.save({ leader, ...(account && { interruption: interruption(), usage: account.usage }) });
  const news = () =>
    JSON.stringify(account && [account.sessionId, account.usage, Math.floor(clock.secondsUsed / NOTE_TIME_SECONDS)]);
  let noted = news();
  await save();
  conversation.begin();

  let stopped: RunResult | undefined;
  while (!(stopped = conversation.poll?.()) && child.exitCode === null && child.signalCode === null) {
    if ((stopped = reasonToStop(run, clock, Boolean(account)))) break;
    report();
    // A disk that is full must not hold up a cancel or the timeout, so this write is not waited for.
    if (noted !== news()) save().catch(() => undefined);
    noted = news();
    await run.wakeup.wait(Math.min(clock.remainingMs, conversation.pollMs ?? NOTE_TIME_SECONDS * 1000));
  }
  await conversation.interrupt?.();
  const isGone = (await endGroup(pid, run)) && (!hasStrays || (await endStrays(run)) !== 'stuck');
  await waitAtMost(PIPE_DRAIN_MS, drained);
  const result = conversation.conclude(stopped);
  const explanation = stderr.finish().trim();
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  child.unref();

  if (!isGone) return 'detached';
  report();
  // At a shutdown of the machine the child may be signalled before we are, so any failure then counts as an interruption.
  if (account && run.shutdown.aborted && result.status === 'failed' && !result.limit)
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

async function endGroups(groups: number[], run: RunContext): Promise<'none' | 'ended' | 'stuck'> {
  const ended = await Promise.all(groups.map((group) => endGroup(group, run)));
  if (ended.includes(false)) return 'stuck';
  return groups.length > 0 ? 'ended' : 'none';
}

/** Ends every group in which a process carries the run's id, and those that they start as they go. */
async function endStrays(run: RunContext): ReturnType<typeof endGroups> {
  const outcome = await endGroups(await findOrphanedGroups(run.request.runId), run);
  if (outcome !== 'ended') return outcome;
  return (await endStrays(run)) === 'stuck' ? 'stuck' : 'ended';
}

/** The pipes died with the earlier runner, so the answer is lost, and what the child did is unknown. */
export async function settle(run: RunContext, { hasStrays = false } = {}): Promise<RunOutcome> {
  const { leader } = checkpointSchema.parse(run.checkpoint);
  const outcomes = [await endGroups(await findOrphanedGroups(run.request.runId, leader), run)];
  if (hasStrays) outcomes.push(await endStrays(run));
  if (outcomes.includes('stuck')) return 'detached';
  if (run.isCanceled) return { status: 'canceled' };
  const fate = outcomes.includes('ended') ? 'It was still going and has been killed' : 'Its result is unknown';
  return failure(`The runner restarted while the command ran. ${fate}; it was not run again.`);
}

/** Ends what an earlier runner left of an agent that can be resumed, and tells how far the agent had got. */
export async function settleResumable(run: RunContext): Promise<RunOutcome> {
  const outcome = await settle(run, { hasStrays: true });
  if (outcome === 'detached') return outcome;
  const { usage, interruption = { secondsUsed: run.request.secondsUsed ?? 0 } } = checkpointSchema.parse(
    run.checkpoint,
  );
  if (outcome.status === 'canceled') return { ...outcome, usage };
  return { ...failure('The runner restarted while the agent was at work.'), usage, interruption };
}
