import { maskSecrets } from '#rules';
import { OUTPUT_CHARACTERS } from '../command/supervision.js';
import type { Observation, RunContext, RunResult, TranscriptEntry, Usage, UsageLimit } from '../executor.js';
import { warning } from '../run-helpers.js';
import { keepTail } from '../text-tail.js';

const TOOL_CHARACTERS = 8000;
const ERROR_CHARACTERS = 2000;

export interface ToolCall {
  id: string | undefined;
  name: string | undefined;
}

export const roundedCost = (dollars: number) => Number(dollars.toFixed(8));

/** What a coding agent has told of one run: its transcript, its usage and its answer. */
export class AgentRunReport {
  sessionId: string | undefined;
  answer: string | undefined;
  /** Set when the agent itself says that the run failed. */
  error: string | undefined;
  /** Set when the agent says by an event that `error` is a usage limit, or says when that ends. */
  limit: Partial<UsageLimit> | undefined;
  /** The agent would sit out its limit by itself, holding the run until it times out, so it has to be stopped. */
  isStalledByLimit = false;
  /** Set when the agent itself says that the run is over. */
  isFinished = false;
  /** The agent has finished, but has work under way that can wake it again, such as a task in the background. */
  mayGoOn = false;
  readonly usage: Usage = {};

  constructor(private readonly run: RunContext) {}

  fail(error = 'it gave no reason.'): void {
    this.error = error;
    this.isFinished = true;
  }

  stallAtLimit(error: string): void {
    this.error = error;
    this.isStalledByLimit = true;
    this.run.wakeup.wake();
  }

  open(sessionId: string | undefined): void {
    if (!sessionId || this.sessionId) return;
    this.sessionId = sessionId;
    this.run.wakeup.wake();
  }

  observe(facts: Observation): void {
    const { usage } = this;
    if (facts.model) usage.model = facts.model;
    if (typeof facts.turns === 'number') usage.turns = facts.turns;
    // Agents report 0 for a model whose price they do not know.
    if (facts.costUsd) usage.costUsd = facts.costUsd;
    this.run.watch?.observe(facts);
    this.run.wakeup.wake();
  }

  countTurn(): void {
    this.observe({ turns: (this.usage.turns ?? 0) + 1 });
  }

  addTokens(input = 0, output = 0): void {
    const { usage } = this;
    usage.inputTokens = (usage.inputTokens ?? 0) + input;
    usage.outputTokens = (usage.outputTokens ?? 0) + output;
    usage.totalTokens = usage.inputTokens + usage.outputTokens;
  }

  /** Logs a whole message. The last message is the run's answer. */
  say(text: string | undefined): void {
    if (!text?.trim()) return;
    this.answer = text;
    this.write('agent_message', `${text.trimEnd()}\n`);
  }

  warn(text: string | undefined): void {
    if (text) this.run.log(warning(this.cut(text, ERROR_CHARACTERS)));
  }

  startTool({ id, name }: ToolCall, input: unknown): void {
    const { command = input ?? '' } = Object(input) as { command?: unknown };
    const text = typeof command === 'string' ? command : JSON.stringify(command);
    this.write('command', this.cut(text || 'Started.', TOOL_CHARACTERS), { title: name, groupId: id });
  }

  endTool({ id, name }: ToolCall, output: string | undefined, hasFailed: boolean): void {
    const text = this.cut(output || (hasFailed ? 'Failed.' : 'Done.'), TOOL_CHARACTERS);
    this.write('command', text, { title: name, groupId: id, level: hasFailed ? 'warning' : 'info' });
  }

  write(kind: TranscriptEntry['kind'], text: string | undefined, rest: Partial<TranscriptEntry> = {}): void {
    if (text) this.run.log({ kind, level: 'info', source: 'agent', message: this.cut(text), ...rest });
  }

  resultOf({ error, ...ending }: RunResult): RunResult {
    return {
      ...ending,
      error: error && this.cut(error, ERROR_CHARACTERS),
      output: this.answer && this.cut(this.answer.trim()),
      usage: Object.keys(this.usage).length ? this.usage : undefined,
    };
  }

  /** Masks first, since half a secret is no longer recognisable. */
  private cut(text: string, max = OUTPUT_CHARACTERS): string {
    return keepTail(maskSecrets(text, this.run.secrets), max);
  }
}
