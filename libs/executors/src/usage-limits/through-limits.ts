import { clipToLine, maskSecrets, type Contract } from '#rules';
import { notice, warning } from '../entries.js';
import type { Executor, RunContext, RunOutcome, RunResult } from '../executor.js';
import { overlay } from '../overlay.js';
import { capsLeft, nextRequest, totalUsage, unwrap, type EarlierAttempts } from './earlier-attempts.js';

/** Enough for a try each hour throughout a weekly limit that names no time. */
export const MOST_LIMIT_WAITS = 200;

/** The cursor with which an attempt begins, so that it does not resume the stream of the attempt before it. */
const NEW_ATTEMPT = 'new-attempt';

/** Undefined once the server says to go on. The server owns the rest, so that `resume` and pauses apply to it. */
async function waitOut(run: RunContext, earlier: EarlierAttempts): Promise<RunOutcome | undefined> {
  const { count: nth, message, resetsAt, usage } = earlier;
  for (;;) {
    if (run.isCanceled) return { status: 'canceled', usage };
    if (run.shutdown.aborted || run.isOutdated) return 'detached';
    if ((run.limitWaitsEnded ?? 0) >= nth) return undefined;
    run.report({ status: 'queued', limit: { nth, message, resetsAt } });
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
  return { outcome, progress: didWork ? { sessionId } : undefined };
}

function whyNotWait(count: number, left: Contract): string | undefined {
  if (count > MOST_LIMIT_WAITS) return `The run has waited out a limit ${MOST_LIMIT_WAITS} times, and waits no more.`;
  const isSpent = [left.maxCostUsd, left.maxTurns].some((cap) => cap !== undefined && cap <= 0);
  return isSpent ? "The run's contract leaves nothing for another attempt." : undefined;
}

/**
 * A usage limit does not end a run. The run keeps its lane, waits, and is put to the agent again, so whatever asked for
 * it still sees one run with one end.
 */
export function throughLimits(executor: Executor, own: Contract | undefined): Executor {
  async function execute(run: RunContext): Promise<RunOutcome> {
    for (;;) {
      const { earlierAttempts: earlier, attempt: begun } = unwrap(run.checkpoint);
      if (earlier && begun === null) {
        const interruption = await waitOut(run, earlier);
        if (interruption) return interruption;
        run.log(notice("The agent's rest is over, so the run goes on."), NEW_ATTEMPT);
      }
      const { outcome, progress } = await attempt(executor, run, own);
      if (outcome === 'detached') return outcome;
      const { limit, ...ending } = outcome;
      const usage = totalUsage(earlier?.usage, ending.usage);
      const result: RunResult = usage ? { ...ending, usage } : ending;
      if (!limit || result.status !== 'failed' || result.agentCompleted || run.limitWaitsEnded === undefined)
        return result;

      const count = (earlier?.count ?? 0) + 1;
      const obstacle = whyNotWait(count, capsLeft(own, run.request.contract, usage));
      if (obstacle) return { ...result, error: `${result.error}\n${obstacle}` };
      const message = clipToLine(maskSecrets(limit.message, run.secrets), 300);
      const earlierAttempts: EarlierAttempts = {
        count,
        message,
        resetsAt: limit.resetsAt,
        prompt: earlier?.prompt ?? run.request.prompt,
        progress: progress ?? earlier?.progress,
        usage,
      };
      await run.save({ earlierAttempts, attempt: null });
      run.log(warning(`The agent reached a usage limit, so the run waits: ${message}`));
    }
  }
  return { ...executor, execute };
}

/** For a run whose agent has left the config. */
export async function settleAfterLimits(
  run: RunContext,
  settle: (run: RunContext) => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const { earlierAttempts, attempt: checkpoint } = unwrap(run.checkpoint);
  if (!earlierAttempts || checkpoint !== null) return settle(overlay(run, { checkpoint }));
  const { usage } = earlierAttempts;
  const error = "Its agent left the runner's config while the run waited out a usage limit.";
  return run.isCanceled ? { status: 'canceled', usage } : { status: 'failed', error, usage };
}
