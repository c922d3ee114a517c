import type { RunRequest, Usage } from '../executor.js';
import type { Accepted } from './checkpoint.js';
import type { Gateway, Reply } from './gateway.js';
import { messageListSchema, sessionSchema, type WireMessage, type WireRun } from './wire.js';

/**
 * The poll counts no tokens for a run that was stopped, failed or forgotten, and never gives a cost. The session counts
 * both as it goes, so the run is charged what the session has gained.
 */
export async function usageOf(gateway: Gateway, state: Accepted, polled?: WireRun): Promise<Usage | undefined> {
  const session = await readSession(gateway, state.sessionId ?? state.hermesRunId);
  const gain = (now: number | undefined, before: number | undefined) =>
    now === undefined || before === undefined ? undefined : Math.max(now - before, 0);

  const inputTokens = polled?.usage?.input_tokens ?? gain(session.tokens?.input, state.tokensBefore?.input);
  const outputTokens = polled?.usage?.output_tokens ?? gain(session.tokens?.output, state.tokensBefore?.output);
  const usage: Usage = {
    // No model call is free of input, so 0 means that Hermes counted nothing.
    ...(inputTokens && {
      inputTokens,
      outputTokens,
      totalTokens: polled?.usage?.total_tokens ?? inputTokens + (outputTokens ?? 0),
    }),
    // Hermes gives a cost of 0 for a model whose price it does not know.
    costUsd: Number(gain(session.costUsd, state.costBefore)?.toFixed(8)) || undefined,
    // The poll's own `model` is an alias, not the model that served the run.
    model: polled?.runtime?.model || state.servedModel || session.model,
  };
  return Object.values(usage).some((value) => value !== undefined) ? usage : undefined;
}

/** Reading the cost must not hold up a start or a result for long. */
const TIMEOUT_MS = 2000;

const MESSAGES_TIMEOUT_MS = 10_000;
const MESSAGES_A_PAGE = 500;
const MOST_MESSAGES = 10_000;

/** Hermes dates a prompt a little before we hear that it was accepted. */
const CLOCK_SLACK_MS = 10_000;

const sessionPath = (sessionId: string) => `/api/sessions/${encodeURIComponent(sessionId)}`;

/** The figures are those of the whole session so far. */
export interface SessionFacts {
  model?: string;
  costUsd?: number;
  tokens?: { input: number; output: number };
}

export const UNUSED_SESSION: SessionFacts = { costUsd: 0, tokens: { input: 0, output: 0 } };

/** Best effort: empty when the gateway does not say. A session that does not exist yet has used nothing. */
export async function readSession(gateway: Gateway, sessionId: string): Promise<SessionFacts> {
  const reply = await gateway.call(sessionPath(sessionId), { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (reply.code === 'session_not_found') return UNUSED_SESSION;
  const session = sessionSchema.safeParse(reply.json).data?.session;
  if (!session) return {};
  const { input_tokens = 0, cache_read_tokens = 0, cache_write_tokens = 0, output_tokens = 0 } = session;
  return {
    model: session.model || undefined,
    costUsd: session.actual_cost_usd || session.estimated_cost_usd || 0,
    // A run's own count of input includes what was cached, and the session's does not.
    tokens: { input: input_tokens + cache_read_tokens + cache_write_tokens, output: output_tokens },
  };
}

export async function readMessages(gateway: Gateway, sessionId: string, query: string, signal: AbortSignal) {
  const reply: Reply = await gateway.call(`${sessionPath(sessionId)}/messages${query}`, { signal });
  return messageListSchema.safeParse(reply.json).data ?? reply;
}

/** The messages that follow the run's prompt, oldest first. Undefined when they cannot be had, or told from an earlier run's. */
export async function messagesOfRun(
  gateway: Gateway,
  request: RunRequest,
  state: Accepted,
): Promise<WireMessage[] | undefined> {
  const signal = AbortSignal.timeout(MESSAGES_TIMEOUT_MS);
  const sessionId = state.sessionId ?? request.sessionId ?? state.hermesRunId;
  const isPrompt = ({ role, content, timestamp = Infinity }: WireMessage) =>
    role === 'user' &&
    content?.trim() === request.prompt.trim() &&
    timestamp * 1000 >= state.startedAt - CLOCK_SLACK_MS;

  const messages: WireMessage[] = [];
  while (messages.length < MOST_MESSAGES) {
    const query = `?order=latest&include_compacted=true&limit=${MESSAGES_A_PAGE}&offset=${messages.length}`;
    const page = await readMessages(gateway, sessionId, query, signal);
    if (!('data' in page)) return undefined;
    messages.unshift(...page.data.sort((a, b) => a.id - b.id));
    // A session that this run began is all its own.
    const prompt = request.sessionId ? messages.findLastIndex(isPrompt) : -1;
    if (prompt >= 0) return messages.slice(prompt + 1);
    if (!page.pagination || page.data.length < MESSAGES_A_PAGE) return request.sessionId ? undefined : messages;
  }
  return undefined;
}
