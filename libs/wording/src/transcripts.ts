interface Entry {
  kind: string;
  title?: string | null;
  message: string;
}

/** A message is drawn again whenever it grows, so a long one is cut at the next chance past this length. */
const LONG_MESSAGE = 6000;

const isInCodeFence = (text: string) => (text.match(/^\s*```/gm)?.length ?? 0) % 2 === 1;

/** An agent's message is streamed in pieces. This says whether `next` is to be joined to the message so far. */
export function continuesMessage({ kind, title, message }: Entry, next: Entry): boolean {
  if (kind !== 'agent_message' || next.kind !== 'agent_message' || title !== next.title) return false;
  if (message.length < LONG_MESSAGE) return true;
  return message.length < 5 * LONG_MESSAGE && (!message.endsWith('\n') || isInCodeFence(message));
}
