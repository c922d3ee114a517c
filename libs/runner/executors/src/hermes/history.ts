import type { Gateway, Reply } from './gateway.js';
import { readMessages } from './session.js';
import type { WireMessage } from './wire.js';

/** Keeps the request under Hermes' 10 MB even when every character is escaped. Hermes compresses what its model cannot hold. */
const MOST_CHARACTERS = 1_000_000;

interface Turn {
  role: 'user' | 'assistant';
  content: string;
}

export interface History {
  sessionId?: string;
  turns?: Turn[];
  /** What the agent will not remember. */
  warning?: string;
}

/** Dialect A stores a session's messages but does not read them back, so a run that continues one has to bring them. */
export async function readHistory(
  gateway: Gateway,
  sessionId: string,
  signal: AbortSignal,
): Promise<History | { refusal: string } | Reply> {
  const page = await readMessages(gateway, sessionId, '', signal);
  if ('data' in page) return { sessionId: page.session_id ?? sessionId, ...newestTurns(page.data) };
  if (page.code === 'session_not_found')
    return { sessionId, warning: 'Hermes no longer has the earlier session, so the agent starts without it.' };
  if (page.status !== 404 || page.code !== undefined) return page;
  return {
    refusal:
      "This Hermes is too old to continue a session: it does not serve a session's messages. " +
      'Upgrade it, or take "session: item" out of the route.',
  };
}

/** Hermes keeps only a role and a text from each message that it is given, so tool calls and their results cannot be passed. */
function newestTurns(messages: WireMessage[]): Pick<History, 'turns' | 'warning'> {
  const turns: Turn[] = [];
  let room = MOST_CHARACTERS;
  for (const { role, content } of messages.toReversed()) {
    if ((role !== 'user' && role !== 'assistant') || !content?.trim()) continue;
    room -= content.length;
    if (room < 0) break;
    const later = turns.at(-1);
    // Some providers refuse two messages in a row from one side.
    if (later?.role === role) later.content = `${content}\n\n${later.content}`;
    else turns.push({ role, content });
  }
  if (turns.at(-1)?.role === 'assistant' && room < 0) turns.pop();
  const warning =
    room < 0 ? 'The session is too long to pass on whole, so its oldest messages are left out.' : undefined;
  return { turns: turns.reverse(), warning };
}
