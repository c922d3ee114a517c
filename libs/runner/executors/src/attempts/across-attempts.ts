import { clipToLine, maskSecrets, type Contract } from '#rules';
import type { Executor, Interruption, RunContext, RunOutcome, RunResult, UsageLimit } from '../executor.js';
import { notice, overlay, warning } from '../run-helpers.js';
import {
  capsLeft,
  hasTokens,
  nextRequest,
  spentBy,
  totalUsage,
  unwrap,
  type EarlierAttempts,
} from './earlier-attempts.js';

/** This allows a try each hour throughout a weekly limit that names no time. */
export const MOST_LIMIT_WAITS = 200;

/** A run that crashes its runner must not be resumed for ever. */
export const MOST_RESUMPTIONS = 10;

/** The cursor with which an attempt begins, so that it does not resume the stream of the attempt before it. */
const NEW_ATTEMPT = 'new-attempt';

/**
 * Undefined once the next attempt may begin. The server ends the wait for a limit, so that `resume` and pauses apply
 * to it. After a restart the server is heard first, since the run may have been canceled meanwhile.
 */
async function waitForNextAttempt(run: RunContext, earlier: EarlierAttempts): Promise<RunOutcome | undefined> {
  const { count: nth, message, resetsAt, usage } = earlier;
  for (;;) {
    if (run.isCanceled) return { status: 'canceled', usage };
    if (run.shutdown.aborted || run.isOutdated) return 'detached';
    if ((run.limitWaitsEnded ?? 0) < nth) run.report({ status: 'queued', limit: { nth, message, resetsAt } });
    else if (run.hasHeardFromServer !== false) return undefined;
    await run.wakeup.wait();
  }
}

/** Runs one attempt, or picks it up. `progress` is set if it did some of the work. */
async function attempt(executor: Executor, run: RunContext, own: Contract | undefined) {
  const { earlierAttempts } = unwrap(run.checkpoint);
  let sessionId: string | undefined;
  let hasUsedTool = false;
  const outcome = await executor.execute(
    overlay(run, {
      request: earlierAttempts ? nextRequest(run.request, earlierAttempts, own) : run.request,
      get checkpoint() {
        return unwrap(run.checkpoint).attempt;
      },
      get cursor() {
        return run.cursor === NEW_ATTEMPT ? undefined : run.cursor;
      },
      save: (checkpoint) => run.save(earlierAttempts ? { earlierAttempts, attempt: checkpoint } : checkpoint),
      log(entry, cursor) {
        hasUsedTool ||= entry.kind === 'command' && entry.groupId !== undefined;
        run.log(entry, cursor);
      },
      report(progress) {
        sessionId = progress.sessionId ?? sessionId;
        run.report(progress);
      },
    }),
  );
  const didWork = hasUsedTool || (outcome !== 'detached' && Boolean(outcome.usage?.outputTokens));
  return { outcome, progress: didWork ? { ...(sessionId && { sessionId }) } : undefined };
}

/** A wait for a limit can last days, so the attempt after it has the whole timeout again. */
function afterLimit(attempts: EarlierAttempts, { message, resetsAt }: UsageLimit, run: RunContext): EarlierAttempts {
  const shown = clipToLine(maskSecrets(message, run.secrets), 300);
  return { ...attempts, cause: 'limit', count: attempts.count + 1, message: shown, resetsAt, secondsUsed: 0 };
}

function afterInterruption(attempts: EarlierAttempts, interruption: Interruption): EarlierAttempts {
  const { progress } = attempts;
  const { sessionId = progress?.sessionId, folder = progress?.folder, secondsUsed } = interruption;
  const interruptions = attempts.interruptions + 1;
  return { ...attempts, cause: 'interruption', interruptions, progress: { sessionId, folder }, secondsUsed };
}

function whyNotGoOn({ count, interruptions }: EarlierAttempts, left: Contract, isCostUnknown: boolean) {
  if (count > MOST_LIMIT_WAITS) return `The run has waited out a limit ${MOST_LIMIT_WAITS} times, and waits no more.`;
  if (interruptions > MOST_RESUMPTIONS)
    return `The run has been resumed ${MOST_RESUMPTIONS} times, and is not resumed again.`;
  if (isCostUnknown && left.maxCostUsd !== undefined)
    return 'What the run has cost so far could not be learnt, so another attempt could not be held to maxCostUsd.';
  const isSpent = [left.maxCostUsd, left.maxTurns].some((cap) => cap !== undefined && cap <= 0);
  return isSpent ? "The run's contract leaves nothing for another attempt." : undefined;
}

function announceWait(run: RunContext, { cause, message }: EarlierAttempts): void {
  if (cause === 'limit') return run.log(warning(`The agent reached a usage limit, so the run waits: ${message}`));
  run.log(warning('The runner stopped while the agent was at work. The work is kept, and the run will be resumed.'));
  run.report({ status: 'running', reason: 'Its runner has stopped. The run is resumed when the runner is back.' });
}

/**
 * Neither a usage limit nor a stop of the runner ends a run. The run keeps its lane, waits, and is put to the agent
 * again, so whatever asked for it still sees one run with one end.
 */
export function acrossAttempts(executor: Executor, own: Contract | undefined): Executor {
  async function execute(run: RunContext): Promise<RunOutcome> {
    for (;;) {
      const { earlierAttempts: earlier, attempt: begun } = unwrap(run.checkpoint);
      if (earlier && begun === null) {
        const ending = await waitForNextAttempt(run, earlier);
        if (ending) return ending;
        const reason = earlier.cause === 'limit' ? "The agent's rest is over" : 'The runner is back';
        run.log(notice(`${reason}, so the run goes on.`), NEW_ATTEMPT);
      }
      const { outcome, progress } = await attempt(executor, run, own);
      if (outcome === 'detached') return outcome;
      const { limit, interruption, ...ending } = outcome;
      const usage = totalUsage(earlier?.usage, ending.usage);
      const result: RunResult = usage ? { ...ending, usage } : ending;
      if (result.status !== 'failed') return result;

      const costUsd = ending.usage?.costUsd ?? interruption?.estimatedCostUsd;
      const attempts: EarlierAttempts = {
        ...(earlier ?? { count: 0, message: '', interruptions: 0, cause: 'limit', prompt: run.request.prompt }),
        progress: progress ? { ...earlier?.progress, ...progress } : earlier?.progress,
        usage,
        spentUsd: spentBy(earlier) + (costUsd ?? 0),
      };
      let next: EarlierAttempts;
      if (interruption && run.hasHeardFromServer !== undefined) next = afterInterruption(attempts, interruption);
      else if (limit && !result.agentCompleted && run.limitWaitsEnded !== undefined)
        next = afterLimit(attempts, limit, run);
      else return result;

      const isCostUnknown = interruption !== undefined && costUsd === undefined && hasTokens(ending.usage);
      const obstacle = whyNotGoOn(next, capsLeft(own, run.request.contract, next), isCostUnknown);
      if (obstacle) return { ...result, error: `${result.error}\n${obstacle}` };
      await run.save({ earlierAttempts: next, attempt: null });
      announceWait(run, next);
    }
  }
  return { ...executor, execute };
}

/** For a run whose agent has left the config. One that could go on waits until the agent is back, or for a cancel. */
export async function settleAcrossAttempts(
  run: RunContext,
  settle: (run: RunContext) => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const { earlierAttempts, attempt: checkpoint } = unwrap(run.checkpoint);
  let usage = earlierAttempts?.usage;
  if (checkpoint !== null) {
    const outcome = await settle(overlay(run, { checkpoint }));
    if (outcome === 'detached') return outcome;
    usage = totalUsage(usage, outcome.usage);
    if (!outcome.interruption) return { ...outcome, usage };
  }
  const reason = `The agent "${run.request.agentProfile}" has left this runner's config. Put it back to resume the run, or cancel the run.`;
  for (;;) {
    if (run.isCanceled) return { status: 'canceled', usage };
    if (run.shutdown.aborted || run.isOutdated) return 'detached';
    run.report({ status: 'running', reason });
    await run.wakeup.wait();
  }
}
