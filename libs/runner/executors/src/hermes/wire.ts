import { z } from 'zod';
import { amount, count, flag, maybe, text } from '../lenient.js';

/** An error of the API itself. An unknown profile or route, or a proxy, answers in another shape. */
export const apiErrorSchema = z.object({ error: z.object({ message: text, code: text }) });

export const capabilitiesSchema = z.object({
  /** The name of the listener's own profile, even under a prefix. */
  model: text,
  features: z.object({
    runs_idempotency: maybe(z.object({ supported: flag, durable: flag, retention_seconds: amount })),
    run_unknown_resolution: flag,
    run_steer: flag,
    model_options: flag,
  }),
});

/** The first is the profile's name. The others are its `model_routes` aliases, each with its model as `root`. */
export const modelListSchema = z.object({ data: z.array(z.object({ id: z.string(), root: text })) });

export const createdSchema = z.object({ run_id: z.string().min(1), replayed: flag });

const promptSchema = z.object({
  kind: text,
  request_id: text,
  prompt_id: text,
  execution_generation: count,
  command: text,
  description: text,
  choices: maybe(z.array(z.string())),
  timeout_s: amount,
  question: text,
  multi_select: flag,
  timestamp: amount,
});
export type WirePrompt = z.output<typeof promptSchema>;

export const runSchema = z.object({
  status: z.string(),
  updated_at: amount,
  last_event: text,
  session_id: text,
  output: text,
  error: text,
  turn_exit_reason: text,
  usage: maybe(z.object({ input_tokens: count, output_tokens: count, total_tokens: count })),
  runtime: maybe(z.object({ model: text })),
  approval: maybe(promptSchema),
  pending_controls: maybe(z.array(promptSchema)),
  completed: flag,
  pending_steer: text,
  admission_id: text,
  execution_generation: count,
});
export type WireRun = z.output<typeof runSchema>;

export const eventSchema = promptSchema.extend({
  event: z.string(),
  delta: text,
  text,
  already_streamed: flag,
  tool: text,
  tool_call_id: text,
  preview: text,
  error: maybe(z.union([z.string(), z.boolean()])),
  turn_exit_reason: text,
  subagent_id: text,
  goal: text,
  summary: text,
  completed: flag,
  pending_steer: text,
});
export type WireEvent = z.output<typeof eventSchema>;

export const sessionSchema = z.object({
  session: z.object({
    model: text,
    estimated_cost_usd: amount,
    actual_cost_usd: amount,
    input_tokens: count,
    output_tokens: count,
    cache_read_tokens: count,
    cache_write_tokens: count,
  }),
});

export const sessionListSchema = z.object({ data: z.array(z.object({ model: text })) });

const messageSchema = z.object({
  id: z.number(),
  role: text,
  content: text,
  timestamp: amount,
  finish_reason: text,
  tool_name: text,
  tool_call_id: text,
  tool_calls: maybe(z.array(z.object({ id: text, function: maybe(z.object({ name: text, arguments: text })) }))),
});
export type WireMessage = z.output<typeof messageSchema>;

export const messageListSchema = z.object({
  data: z.array(messageSchema),
  /** Not the one asked for, once Hermes has compressed the conversation into a new session. */
  session_id: text,
  /** Absent where the gateway ignores the paging parameters and sends every message. */
  pagination: maybe(z.object({})),
});

export const modelOptionsSchema = z.object({ model: text, provider: text });

export const namedListSchema = z.object({ data: z.array(z.object({ name: z.string(), enabled: flag })) });

export const healthSchema = z.object({
  api_server: maybe(z.object({ active_runs: count })),
  readiness: maybe(z.object({ checks: z.object({ background_queues: z.object({ active_api_runs: count }) }) })),
});

const TERMINAL_STATUSES = ['completed', 'failed', 'cancelled', 'interrupted'];

export const isTerminal = ({ status }: WireRun) => TERMINAL_STATUSES.includes(status);
export const isTerminalEvent = ({ event }: WireEvent) => TERMINAL_STATUSES.some((status) => event === `run.${status}`);
