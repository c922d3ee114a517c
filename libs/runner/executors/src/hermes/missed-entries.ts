import { maskSecrets, truncate } from '#rules';
import type { TranscriptEntry } from '../executor.js';
import { emptyTally, lengthWithoutBlanks, type Tally } from './transcript-place.js';
import type { WireMessage } from './wire.js';

/** The stream's own previews have this length. */
const PREVIEW_CHARACTERS = 500;

const AGENT = { level: 'info', source: 'agent' } as const;

/**
 * What a run's messages hold beyond the start, and the end if any, that the stream delivered. The two share no ids in
 * most dialects, so they are lined up by counting tool calls. A tool's output is left out: unlike the stream's
 * preview, Hermes has not redacted it.
 */
export function missedEntries(
  messages: WireMessage[],
  { before, after = emptyTally() }: { before: Tally; after?: Tally },
  secrets: readonly string[],
): TranscriptEntry[] {
  const stretches = splitAtToolResults(messages);
  const lastStretch = stretches.length - 1 - after.toolsDone;
  const missedCalls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
  missedCalls.length = Math.max(missedCalls.length - after.toolsStarted, 0);
  missedCalls.splice(0, before.toolsStarted);

  return stretches.flatMap((stretch, index) => {
    if (index < before.toolsDone || index > lastStretch) return [];
    const said = stretch.map(({ role, content }) => (role === 'assistant' && content) || '').join('\n\n');
    const from = index === before.toolsDone ? before.said : 0;
    const to = lengthWithoutBlanks(said) - (index === lastStretch ? after.said : 0);
    const text = said.slice(offsetOf(said, from), offsetOf(said, to)).trim();

    const entries: TranscriptEntry[] = text ? [{ ...AGENT, kind: 'agent_message', message: text }] : [];
    for (const call of stretch.flatMap(({ tool_calls = [] }) => tool_calls)) {
      if (!missedCalls.includes(call)) continue;
      const message = truncate(maskSecrets(call.function?.arguments || 'Started.', secrets), PREVIEW_CHARACTERS);
      entries.push({ ...AGENT, kind: 'command', title: call.function?.name, groupId: call.id, message });
    }
    const result = index < lastStretch ? stretch.at(-1) : undefined;
    if (result) {
      entries.push({
        ...AGENT,
        kind: 'command',
        title: result.tool_name,
        groupId: result.tool_call_id,
        message: 'Ended.',
      });
    }
    return entries;
  });
}

/** Each but the last ends with a tool's result. */
function splitAtToolResults(messages: WireMessage[]): WireMessage[][] {
  const stretches: WireMessage[][] = [[]];
  for (const message of messages) {
    stretches.at(-1)?.push(message);
    if (message.role === 'tool') stretches.push([]);
  }
  return stretches;
}

/** Where the text has had this many characters that are not blank. */
function offsetOf(text: string, count: number): number {
  let offset = 0;
  for (let left = count; left > 0 && offset < text.length; offset++) if (/\S/.test(text.charAt(offset))) left--;
  return offset;
}
