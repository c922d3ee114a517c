import type { Usage } from '../executor.js';
import type { Accepted } from './checkpoint.js';
import type { Gateway } from './gateway.js';
import { readSession } from './session.js';
import type { WireRun } from './wire.js';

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
