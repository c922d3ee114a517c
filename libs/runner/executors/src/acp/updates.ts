import type { SessionConfigOption, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { maskSecrets, maskSoFar } from '#rules';
import { roundedCost, type Account } from '../coding/account.js';
import { OUTPUT_CHARACTERS } from '../command/supervision.js';
import type { RunContext } from '../executor.js';
import { TextTail } from '../text-tail.js';

export const modelOptionOf = (options: SessionConfigOption[] | null | undefined) =>
  options?.find(({ category }) => category === 'model');

/** Turns a session's updates into an account. */
export class Updates {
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
    private readonly account: Account,
  ) {}

  hear(update: SessionUpdate): void {
    const { account } = this;
    if (update.sessionUpdate === 'usage_update') {
      const cost = update.cost?.currency === 'USD' ? update.cost.amount : undefined;
      this.costSoFar = cost ?? this.costSoFar;
      if (!this.isLive) this.costBefore = cost ?? this.costBefore;
      else if (cost !== undefined && this.costBefore !== undefined)
        account.observe({ costUsd: roundedCost(Math.max(cost - this.costBefore, 0)) });
      if (this.isLive) account.observe({ contextWindow: update.size || undefined });
    }
    if (!this.isLive) return;
    if (update.sessionUpdate === 'config_option_update') {
      const model = modelOptionOf(update.configOptions)?.currentValue;
      if (typeof model === 'string') account.observe({ model });
    }
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
      this.hearText('agent_message', update.content.text);
    if (update.sessionUpdate === 'agent_thought_chunk' && update.content.type === 'text')
      this.hearText('reasoning', update.content.text);
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') this.hearTool(update);
  }

  /** Writes the text so far. Unless that is all of it, an end that may be the start of a secret waits. */
  flush({ isWhole }: { isWhole: boolean }): void {
    const { kind, text } = this.unwritten;
    const { secrets } = this.run;
    const { ready, withheld } = isWhole
      ? { ready: maskSecrets(text, secrets), withheld: '' }
      : maskSoFar(text, secrets);
    this.account.write(kind, ready);
    if (kind === 'agent_message') this.answer.push(ready);
    this.unwritten.text = withheld;
  }

  /** What was said since the last tool is the answer. */
  endMessage(): void {
    this.flush({ isWhole: true });
    this.account.answer = this.answer.take().trim() || this.account.answer;
  }

  private hearText(kind: 'agent_message' | 'reasoning', text: string): void {
    if (kind !== this.unwritten.kind) this.flush({ isWhole: true });
    this.unwritten = { kind, text: this.unwritten.text + text };
  }

  private hearTool({ toolCallId: id, title, name, kind, status, rawInput, content }: ToolCallUpdate): void {
    // A pending call may not have its input yet.
    if (status === 'pending') return;
    if (!this.titles.has(id)) {
      this.endMessage();
      this.titles.set(id, name ?? kind ?? title ?? 'tool');
      this.account.startTool({ id, name: this.titles.get(id) }, rawInput ?? title);
    }
    if (status !== 'completed' && status !== 'failed') return;
    const output = content?.flatMap((part) => {
      if (part.type === 'diff') return `Changed ${part.path}`;
      return part.type === 'content' && part.content.type === 'text' ? part.content.text : [];
    });
    this.account.endTool({ id, name: this.titles.get(id) }, output?.join('\n'), status === 'failed');
  }
}
