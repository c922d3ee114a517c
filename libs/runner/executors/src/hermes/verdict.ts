import { truncate } from '#rules';
import type { RunResult } from '../executor.js';
import { usageLimitIn } from '../usage-limits/wordings.js';
import type { WireEvent, WireMessage, WireRun } from './wire.js';

/** What Hermes writes in place of an answer. Each is matched at the start, so an answer that quotes one is not taken for it. */
const STAND_IN_ANSWERS = [
  '(empty)',
  '⚠️ **Thinking Budget Exhausted**',
  'Codex response remained incomplete after',
  'I apologize, but I encountered an error while processing the model response:',
  'I apologize, but I encountered repeated errors:',
  "I reached the iteration limit and couldn't generate a summary.",
  'I reached the maximum iterations (',
  'Incomplete REASONING_SCRATCHPAD after',
  'Model generated invalid tool call:',
  'Operation interrupted:',
  'Operation interrupted during retry',
  'Response truncated due to output length limit',
  'Stream repeatedly dropped mid tool-call',
];

const GUARDRAIL = /^I stopped retrying \S+(?: tool)? because it hit the tool-call guardrail/;

/** Hermes gives this alone, or as a last paragraph after whatever text it had. */
const NO_REPLY = /(?:^|\n\n)⚠️ No reply: (.*)$/;

/** What Hermes tells the model when the turns are used up. The summary that follows reads like any answer. */
const OUT_OF_TURNS = "You've reached the maximum number of tool-calling iterations allowed.";

/**
 * Up to early B, Hermes calls a run completed whenever its loop ended without an error. Returns why such a run is not
 * finished, going by its answer, and by its `messages` where they were read.
 */
function whyAgentGaveUp(output: string | undefined, messages: WireMessage[] | undefined): string | undefined {
  const answer = output?.trim() ?? '';
  const [last, beforeLast] = (messages ?? []).filter(({ role }) => role !== 'session_meta').reverse();
  if (beforeLast?.role === 'user' && beforeLast.content?.startsWith(OUT_OF_TURNS))
    return "it used up its turns. Raise agent.max_turns in the profile's config.yaml, or give it less to do.";

  const explained = NO_REPLY.exec(answer)?.[1];
  // The later sentences advise someone who is in a chat.
  if (explained) return explained.replace(/(?<=\.) .*/, '');
  if (STAND_IN_ANSWERS.some((text) => answer.startsWith(text)) || GUARDRAIL.test(answer))
    return `Hermes said "${truncate(answer.replace(/\n[^]*/, ''), 300)}"`;
  if (last?.finish_reason === 'length') return "its answer was cut off at the model's limit on output.";
  return undefined;
}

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
