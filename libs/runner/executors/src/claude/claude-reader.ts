import { z } from 'zod';
import { roundedCost, type AgentRunReport } from '../coding/agent-run-report.js';
import type { OutputReader } from '../coding/json-lines-cli.js';
import { amount, count, flag, maybe, text } from '../lenient.js';
import { fromEpoch } from '../usage-limits/reset-time.js';

const blockSchema = z.object({
  type: z.string(),
  text,
  thinking: text,
  id: text,
  name: text,
  input: z.unknown().optional(),
  tool_use_id: text,
  is_error: flag,
  content: maybe(z.union([z.string(), z.array(z.object({ text }))])),
});

export const tokensSchema = z.object({
  input_tokens: count,
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
  output_tokens: count,
});

const modelUsageSchema = z.object({
  inputTokens: count,
  cacheCreationInputTokens: count,
  cacheReadInputTokens: count,
  outputTokens: count,
  costUSD: amount,
  contextWindow: count,
});

const byModel = maybe(z.record(z.string(), modelUsageSchema));

const eventSchema = z.object({
  type: z.string(),
  subtype: text,
  session_id: text,
  model: text,
  content: text,
  parent_tool_use_id: text,
  message: maybe(z.object({ id: text, model: text, usage: maybe(tokensSchema), content: maybe(z.array(blockSchema)) })),
  rate_limit_info: maybe(
    z.object({ status: text, resetsAt: maybe(z.number().positive().max(1e13)), isUsingOverage: flag }),
  ),
  tasks: maybe(z.array(z.unknown())),
  api_error: text,
  api_error_status: count,
  is_error: flag,
  result: text,
  errors: maybe(z.array(z.string())),
  total_cost_usd: amount,
  usage: maybe(tokensSchema),
  modelUsage: byModel,
  model_usage_since_last_result: byModel,
});
type ClaudeEvent = z.output<typeof eventSchema>;

/** The "model" of a message that Claude Code wrote itself, such as an API error. */
export const SYNTHETIC = '<synthetic>';

const CAPS: Record<string, string> = { error_max_turns: 'maxTurns', error_max_budget_usd: 'maxCostUsd' };

/** `[1m]` picks a context window, and is no part of the model's name. */
const plain = (model: string | undefined) => model?.replace(/\[\w+\]$/, '');

export const inputOf = (usage: z.output<typeof tokensSchema> = {}) =>
  (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);

/** Reads `--output-format stream-json`. */
export class ClaudeReader implements OutputReader {
  private readonly tools = new Map<string | undefined, string | undefined>();
  private readonly messages = new Set<string | undefined>();
  /** The limit that refused the latest call of the model. */
  private refusal: AgentRunReport['limit'];
  private hasBackgroundTasks = false;
  private chosenModel: string | undefined;
  private settled = { input: 0, output: 0, costUsd: 0 };

  constructor(
    private readonly report: AgentRunReport,
    private readonly isResumed: boolean,
  ) {}

  handle(line: unknown): void {
    const { report } = this;
    const event = eventSchema.safeParse(line).data;
    if (event?.type === 'assistant') this.handleModel(event);
    if (event?.type === 'user') this.handleTools(event);
    if (event?.type === 'result') this.handleResult(event);
    if (event?.type === 'rate_limit_event') this.handleLimit(event);
    if (event?.subtype === 'model_fallback') report.warn(event.content);
    if (event?.subtype === 'background_tasks_changed') this.hasBackgroundTasks = Boolean(event.tasks?.length);
    if (event?.subtype === 'init') {
      this.chosenModel = event.model;
      // After a result, this begins a further turn.
      report.mayGoOn = report.isFinished;
      report.open(event.session_id);
      report.observe({ model: plain(event.model) });
    }
  }

  /** Claude Code also sends this event as a warning, and when extra usage pays for what the plan refuses. */
  private handleLimit({ rate_limit_info: info }: ClaudeEvent): void {
    const isRefused = info?.status === 'rejected' && !info.isUsingOverage;
    this.refusal = isRefused
      ? { resetsAt: info.resetsAt ? fromEpoch(info.resetsAt).toISOString() : undefined }
      : undefined;
  }

  /** A subagent has a model and turns of its own, but its tools are the run's. */
  private handleModel({ message, parent_tool_use_id: parent }: ClaudeEvent): void {
    const { report } = this;
    if (!message || message.model === SYNTHETIC) return;
    // A message comes as one line for each of its blocks.
    if (!parent && !this.messages.has(message.id)) {
      this.messages.add(message.id);
      this.refusal = undefined;
      report.isFinished = false;
      report.addTokens(inputOf(message.usage), message.usage?.output_tokens);
      report.observe({ model: plain(message.model), turns: this.messages.size });
    }
    for (const { type, text, thinking, id, name, input } of message.content ?? []) {
      if (type === 'text' && parent) report.write('subagent', text, { groupId: parent });
      if (type === 'text' && !parent) report.say(text);
      if (type === 'thinking') report.write('reasoning', thinking);
      if (type === 'tool_use') {
        this.tools.set(id, name);
        report.startTool({ id, name }, input);
      }
    }
  }

  private handleTools({ message }: ClaudeEvent): void {
    for (const { type, tool_use_id: id, content, is_error: hasFailed = false } of message?.content ?? []) {
      if (type !== 'tool_result') continue;
      const name = this.tools.get(id);
      const output = typeof content === 'string' ? content : content?.map((part) => part.text ?? '').join('\n');
      this.report.endTool({ id, name }, output, hasFailed);
      if (!hasFailed) this.report.observe({ tool: name });
    }
  }

  /** Claude Code gives a further result when a task in the background wakes the agent again. */
  private handleResult(event: ClaudeEvent): void {
    const { report, settled } = this;
    const { subtype = '', result, errors, modelUsage, model_usage_since_last_result: latest } = event;
    report.isFinished = true;
    report.mayGoOn = this.hasBackgroundTasks;
    const cap = CAPS[subtype];
    if (cap) report.error = `it reached ${cap}, a limit of the run's contract.`;
    else if (event.is_error) report.error = errors?.join('\n') || result || subtype;
    else [report.error, report.answer] = [undefined, result || report.answer];
    const isLimit =
      event.api_error === 'usage_limit_reached' || (this.refusal && (event.api_error_status ?? 429) === 429);
    report.limit = event.is_error && !cap && isLimit ? (this.refusal ?? {}) : undefined;
    if (!report.sessionId) return;

    // The totals of a resumed session include its earlier runs, and `usage` leaves out subagents.
    for (const used of Object.values(latest ?? {})) {
      settled.input +=
        (used.inputTokens ?? 0) + (used.cacheCreationInputTokens ?? 0) + (used.cacheReadInputTokens ?? 0);
      settled.output += used.outputTokens ?? 0;
      settled.costUsd += used.costUSD ?? 0;
    }
    if (!latest) {
      settled.input += inputOf(event.usage);
      settled.output += event.usage?.output_tokens ?? 0;
    }
    // The messages carried their counts from before they were written, which these replace.
    const { input, output } = settled;
    Object.assign(report.usage, { inputTokens: input, outputTokens: output, totalTokens: input + output });

    const cost = this.isResumed ? latest && settled.costUsd : event.total_cost_usd;
    const models = Object.entries(modelUsage ?? {}).filter(([name]) => plain(name) === report.usage.model);
    const facts = models.find(([name]) => name === this.chosenModel)?.[1] ?? models[0]?.[1];
    report.observe({
      costUsd: cost === undefined ? undefined : roundedCost(cost),
      contextWindow: (facts ?? modelUsage?.[this.chosenModel ?? ''])?.contextWindow,
    });
  }
}
