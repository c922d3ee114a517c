import { z } from 'zod';
import type { AgentRunReport } from '../coding/agent-run-report.js';
import type { OutputReader } from '../coding/json-lines-cli.js';
import { maybe, text } from '../lenient.js';
import { tokensSchema, type SessionFile } from './session-file.js';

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
export class CodexReader implements OutputReader {
  private readonly started = new Set<string | undefined>();

  constructor(
    private readonly report: AgentRunReport,
    private readonly sessionFile: SessionFile,
    private readonly isResumed: boolean,
  ) {}

  catchUp(): void {
    this.sessionFile.catchUp();
  }

  handle(line: unknown): void {
    const { report } = this;
    const event = eventSchema.safeParse(line).data;
    if (event?.item) this.handleItem(event.item, event.type === 'item.completed');
    if (event?.type === 'thread.started') report.open(event.thread_id);
    // Codex also sends this event for a lost connection that it then makes again.
    if (event?.type === 'error') report.warn(event.message);
    if (event?.type === 'turn.failed') report.fail(event.error?.message);
    if (event?.type !== 'turn.completed') return;
    report.isFinished = true;
    this.catchUp();
    // These counts are the whole session's.
    if (report.usage.turns === undefined && !this.isResumed)
      report.addTokens(event.usage?.input_tokens, event.usage?.output_tokens);
  }

  private handleItem(item: z.output<typeof itemSchema>, isComplete: boolean): void {
    const { report } = this;
    if (isComplete && item.type === 'error') report.warn(item.message);
    if (isComplete && item.type === 'agent_message') report.say(item.text);
    if (isComplete && item.type === 'reasoning') report.write('reasoning', item.text);
    if (!TOOL_ITEMS.includes(item.type)) return;

    const call = { id: item.id, name: item.tool ?? item.type };
    const changes = item.changes?.map(({ kind, path }) => `${kind} ${path}`).join('\n');
    if (!this.started.has(item.id)) report.startTool(call, item.command ?? item.query ?? changes ?? item.arguments);
    this.started.add(item.id);
    if (!isComplete) return;
    report.endTool(call, item.aggregated_output, item.status === 'failed' || item.status === 'declined');
    this.catchUp();
    if (!this.sessionFile.isFound) report.observe({ model: null, turns: null, contextWindow: null });
  }
}
