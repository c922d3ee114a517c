export type WayOfGivingUp = 'empty reply' | 'unknown tool' | 'cut answer' | 'out of turns';

interface Ending {
  output: string;
  exitReason: string;
  /** The session's last messages. */
  messages: { role: 'user' | 'assistant' | 'tool'; content: string; finish_reason?: string }[];
}

const SUMMARY = 'This is what I have found so far.';

/** What each way of giving up leaves in the run and its session. Hermes' own texts are shortened. */
export const ENDINGS: Record<WayOfGivingUp, Ending> = {
  'empty reply': {
    output: '⚠️ No reply: the model returned empty content after retries and any fallback providers.',
    exitReason: 'empty_response_exhausted',
    messages: [{ role: 'assistant', content: '(empty)' }],
  },
  'unknown tool': {
    output: 'Model generated invalid tool call: nope',
    exitReason: 'invalid_tool_call',
    messages: [{ role: 'tool', content: "Tool 'nope' does not exist." }],
  },
  'cut answer': {
    output: 'The first half of',
    exitReason: 'length',
    messages: [{ role: 'assistant', content: 'The first half of', finish_reason: 'length' }],
  },
  'out of turns': {
    output: SUMMARY,
    exitReason: 'max_iterations_reached(90/90)',
    messages: [
      { role: 'user', content: "You've reached the maximum number of tool-calling iterations allowed." },
      { role: 'assistant', content: SUMMARY },
    ],
  },
};
