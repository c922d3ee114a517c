import type { SessionConfigOption, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { maskSecrets, maskSoFar } from '#rules';
import { roundedCost, type AgentRunReport } from '../coding/agent-run-report.js';
import { OUTPUT_CHARACTERS } from '../command/supervision.js';
import type { RunContext } from '../executor.js';
import { TextTail } from '../text-tail.js';

export const modelOptionOf = (options: SessionConfigOption[] | null | undefined) =>
  options?.find(({ category }) => category === 'model');

/** Turns a session's updates into a report. */
export class SessionUpdateReader {
  /** Until the prompt is sent, what comes is the replay of earlier runs. */
  isLive = false;
  /** An agent gives the cost of the whole session. Undefined while that of its earlier runs is unknown. */
  costBefore: number | undefined;
  costSoFar: number | undefined;
  private readonly titles = new Map<string, string>();
  private readonly answer = new TextTail(OUTPUT_CHARACTERS);
  private unwritten = { kind: 'agent_message' as 'agent_message' | 'reasoning', text: '' };

  constructor(
    private readonly run: RunContext,
    private readonly report: AgentRunReport,
  ) {}

  handle(update: SessionUpdate): void {
    const { report } = this;
    if (update.sessionUpdate === 'usage_update') {
      const cost = update.cost?.currency === 'USD' ? update.cost.amount : undefined;
      this.costSoFar = cost ?? this.costSoFar;
      if (!this.isLive) this.costBefore = cost ?? this.costBefore;
      else if (cost !== undefined && this.costBefore !== undefined)
        report.observe({ costUsd: roundedCost(Math.max(cost - this.costBefore, 0)) });
      if (this.isLive) report.observe({ contextWindow: update.size || undefined });
    }
    if (!this.isLive) return;
    if (update.sessionUpdate === 'config_option_update') {
      const model = modelOptionOf(update.configOptions)?.currentValue;
      if (typeof model === 'string') report.observe({ model });
    }
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
      this.handleText('agent_message', update.content.text);
    if (update.sessionUpdate === 'agent_thought_chunk' && update.content.type === 'text')
      this.handleText('reasoning', update.content.text);
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') this.handleTool(update);
  }

  /** Logs the text so far. Unless `isWhole`, it holds back an end that may be the start of a secret. */
  flush({ isWhole }: { isWhole: boolean }): void {
    const { kind, text } = this.unwritten;
    const { secrets } = this.run;
    const { ready, withheld } = isWhole
      ? { ready: maskSecrets(text, secrets), withheld: '' }
      : maskSoFar(text, secrets);
    this.report.write(kind, ready);
    if (kind === 'agent_message') this.answer.push(ready);
    this.unwritten.text = withheld;
  }

  /** What was said since the last tool is the answer. */
  endMessage(): void {
    this.flush({ isWhole: true });
    this.report.answer = this.answer.take().trim() || this.report.answer;
  }

  private handleText(kind: 'agent_message' | 'reasoning', text: string): void {
    if (kind !== this.unwritten.kind) this.flush({ isWhole: true });
    this.unwritten = { kind, text: this.unwritten.text + text };
  }

  private handleTool({ toolCallId: id, title, name, kind, status, rawInput, content }: ToolCallUpdate): void {
    // A pending call may not have its input yet.
    if (status === 'pending') return;
    if (!this.titles.has(id)) {
      this.endMessage();
      this.titles.set(id, name ?? kind ?? title ?? 'tool');
      this.report.startTool({ id, name: this.titles.get(id) }, rawInput ?? title);
    }
    if (status !== 'completed' && status !== 'failed') return;
    const output = content?.flatMap((part) => {
      if (part.type === 'diff') return `Changed ${part.path}`;
      return part.type === 'content' && part.content.type === 'text' ? part.content.text : [];
    });
    this.report.endTool({ id, name: this.titles.get(id) }, output?.join('\n'), status === 'failed');
  }
}
