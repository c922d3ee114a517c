import type { RunResult, Usage } from '../executor.js';
import { usageLimitIn } from '../usage-limits/wordings.js';
import type { Accepted } from './checkpoint.js';
import type { Gateway } from './gateway.js';
import { readSession } from './session.js';
import type { WireEvent, WireRun } from './wire.js';

export const RESTARTED = 'The Hermes gateway restarted in mid-run. The agent may have done part of the work.';

/** How a run ended, when Parallax did not end it. */
export function verdictOf(polled: WireRun, lastEvent: WireEvent | undefined): RunResult {
  const error = polled.error || (typeof lastEvent?.error === 'string' ? lastEvent.error : undefined);
  const reason = error || polled.turn_exit_reason || lastEvent?.turn_exit_reason;
  switch (polled.status) {
    case 'completed':
      return { status: 'completed' };
    case 'interrupted':
      return { status: 'failed', error: reason ? `${RESTARTED} Hermes said: ${reason}` : RESTARTED };
    case 'cancelled':
      return { status: 'failed', error: `Hermes cancelled the run itself${reason ? ` (${reason})` : ''}.` };
    default:
      return {
        status: 'failed',
        error: reason ? `Hermes failed the run: ${reason}` : 'Hermes failed the run.',
        limit: usageLimitIn(error ?? ''),
      };
  }
}

export async function usageOf(gateway: Gateway, polled: WireRun, state: Accepted): Promise<Usage | undefined> {
  const { costUsd, model } = await readSession(gateway, state.sessionId ?? state.hermesRunId);
  const { costBefore } = state;
  const usage: Usage = {
    inputTokens: polled.usage?.input_tokens,
    outputTokens: polled.usage?.output_tokens,
    totalTokens: polled.usage?.total_tokens,
    costUsd:
      costUsd === undefined || costBefore === undefined
        ? undefined
        : Number(Math.max(costUsd - costBefore, 0).toFixed(8)),
    // The poll's own `model` is an alias, not the model that served the run.
    model: polled.runtime?.model || model,
  };
  return Object.values(usage).some((value) => value !== undefined) ? usage : undefined;
}
