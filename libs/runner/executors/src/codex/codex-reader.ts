import { z } from 'zod';
import type { Account } from '../coding/account.js';
import type { Reader } from '../coding/json-lines-cli.js';
import { maybe, text } from '../lenient.js';
import { tokensSchema, type Rollout } from './rollout.js';

const itemSchema = z.object({
  id: text,
  type: z.string(),
  status: text,
  text,
  message: text,
  command: text,
  aggregated_output: text,
  query: text,
  tool: text,
  arguments: z.unknown().optional(),
  changes: maybe(z.array(z.object({ kind: text, path: text }))),
});

const eventSchema = z.object({
  type: z.string(),
  thread_id: text,
  message: text,
  error: maybe(z.object({ message: text })),
  item: maybe(itemSchema),
  usage: tokensSchema,
});

const TOOL_ITEMS = ['command_execution', 'file_change', 'mcp_tool_call', 'web_search'];

/** Reads `codex exec --json`. */
export class CodexReader implements Reader {
  private readonly started = new Set<string | undefined>();

  constructor(
    private readonly account: Account,
    private readonly rollout: Rollout,
    private readonly isResumed: boolean,
  ) {}

  catchUp(): void {
    this.rollout.catchUp();
  }

  hear(line: unknown): void {
    const { account } = this;
    const event = eventSchema.safeParse(line).data;
    if (event?.item) this.hearItem(event.item, event.type === 'item.completed');
    if (event?.type === 'thread.started') account.open(event.thread_id);
    // It also says this of a connection that it goes on to make again.
    if (event?.type === 'error') account.warn(event.message);
    if (event?.type === 'turn.failed') account.fail(event.error?.message);
    if (event?.type !== 'turn.completed') return;
    account.isFinished = true;
    this.catchUp();
    // These counts are the whole session's.
    if (account.usage.turns === undefined && !this.isResumed)
      account.addTokens(event.usage?.input_tokens, event.usage?.output_tokens);
  }

  private hearItem(item: z.output<typeof itemSchema>, isComplete: boolean): void {
    const { account } = this;
    if (isComplete && item.type === 'error') account.warn(item.message);
    if (isComplete && item.type === 'agent_message') account.say(item.text);
    if (isComplete && item.type === 'reasoning') account.write('reasoning', item.text);
    if (!TOOL_ITEMS.includes(item.type)) return;

    const call = { id: item.id, name: item.tool ?? item.type };
    const changes = item.changes?.map(({ kind, path }) => `${kind} ${path}`).join('\n');
    if (!this.started.has(item.id)) account.startTool(call, item.command ?? item.query ?? changes ?? item.arguments);
    this.started.add(item.id);
    if (!isComplete) return;
    account.endTool(call, item.aggregated_output, item.status === 'failed' || item.status === 'declined');
    this.catchUp();
    if (!this.rollout.isFound) account.observe({ model: null, turns: null, contextWindow: null });
  }
}
