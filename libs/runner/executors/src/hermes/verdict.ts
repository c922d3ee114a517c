import type { RunResult } from '../executor.js';
import { usageLimitIn } from '../usage-limits/wordings.js';
import { whyAgentGaveUp } from './giving-up.js';
import type { WireEvent, WireMessage, WireRun } from './wire.js';

export const RESTARTED = 'The Hermes gateway restarted in mid-run. The agent may have done part of the work.';

/** How a run ended, when Parallax did not end it. */
export function verdictOf(
  polled: WireRun,
  lastEvent: WireEvent | undefined,
  messages: WireMessage[] | undefined,
): RunResult {
  const error = polled.error || (typeof lastEvent?.error === 'string' ? lastEvent.error : undefined);
  const reason = error || polled.turn_exit_reason || lastEvent?.turn_exit_reason;
  switch (polled.status) {
    case 'completed': {
      const isUnfinished = (polled.completed ?? lastEvent?.completed) === false;
      const gaveUp = whyAgentGaveUp(polled.output, messages) ?? (isUnfinished && (reason || 'Hermes did not say why.'));
      return gaveUp ? { status: 'failed', error: `The agent did not finish: ${gaveUp}` } : { status: 'completed' };
    }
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
