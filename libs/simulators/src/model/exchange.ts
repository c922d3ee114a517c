/** A request for the model's next move, whichever API it came through. */
export interface ModelCall {
  model: string;
  /** The names of the tools on offer. A call with none is a side job, such as a title. */
  tools: string[];
  /** What the user has said so far, oldest first, with whatever the client adds to it. */
  prompts: string[];
  /** What tools have answered since the last prompt. */
  toolResults: string[];
}

export interface ToolUse {
  tool: string;
  input: object;
}

/** `isCut` ends the text as the limit on output tokens would. Only Chat Completions says so. */
export type ModelReply = { text: string; isCut?: boolean } | ToolUse;

export type ServerSentEvent = { type?: string } & Record<string, unknown>;

export const TOKENS_PER_CALL = { input: 1000, output: 100 };

/** One vendor's streaming API. */
export interface ModelApi {
  path: string;
  read(body: never): ModelCall;
  /** The shell tool of the coding CLI that speaks this API. */
  shell(command: string): ToolUse;
  events(reply: ModelReply, model: string, id: string): (ServerSentEvent | '[DONE]')[];
  /** The answer to a request that asks for no stream. Absent where every client streams. */
  whole?(reply: ModelReply, model: string, id: string): object;
}

export type Content = string | { text?: string }[] | null | undefined;

export const textOf = (content: Content) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text = '' }) => text).join('\n');

/** Splits a conversation into its prompts, and the tool results since the last prompt. */
export function conversation(turns: { prompt?: string; result?: string }[]) {
  const latest = turns.slice(turns.findLastIndex(({ prompt }) => prompt !== undefined) + 1);
  return {
    prompts: turns.flatMap(({ prompt }) => prompt ?? []),
    toolResults: latest.flatMap(({ result }) => result ?? []),
  };
}
