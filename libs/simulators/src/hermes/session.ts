import { unixSeconds } from './wire.js';

/** As on the wire: `input_tokens` includes cache reads. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
}

interface Message {
  role: 'user' | 'assistant' | 'tool';
  content: string;
  finish_reason?: string;
  tool_name?: string;
  tool_call_id?: string;
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
}

/** A transcript, with figures that add up over every run that continues it. */
export class Session {
  readonly messages: (Message & { id: number; timestamp: number })[] = [];
  readonly source = 'api_server';
  model: string | null = null;
  private readonly startedAt = unixSeconds();
  private costUsd: number | null = null;
  private readonly totals = {
    tool_call_count: 0,
    api_call_count: 0,
    input_tokens: 0,
    output_tokens: 0,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    reasoning_tokens: 0,
  };

  constructor(readonly id: string) {}

  append(message: Message): void {
    this.messages.push({ id: this.messages.length + 1, timestamp: unixSeconds(), ...message });
    if (message.role === 'tool') this.totals.tool_call_count += 1;
  }

  /** A model whose price Hermes does not know costs 0. */
  charge(usage: Usage, costUsd = 0): void {
    this.totals.api_call_count += 1;
    this.totals.input_tokens += usage.input_tokens - usage.cache_read_tokens;
    this.totals.output_tokens += usage.output_tokens;
    this.totals.cache_read_tokens += usage.cache_read_tokens;
    this.totals.cache_write_tokens += usage.cache_write_tokens;
    this.costUsd = (this.costUsd ?? 0) + costUsd;
  }

  view(): object {
    return {
      id: this.id,
      source: this.source,
      user_id: null,
      model: this.model,
      title: null,
      started_at: this.startedAt,
      ended_at: null,
      end_reason: null,
      message_count: this.messages.length,
      ...this.totals,
      estimated_cost_usd: this.costUsd,
      actual_cost_usd: null,
      parent_session_id: null,
    };
  }
}
