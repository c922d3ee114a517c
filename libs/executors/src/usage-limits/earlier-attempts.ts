import { z } from 'zod';
import type { Contract } from '#rules';
import { roundedCost } from '../coding/account.js';
import { narrow } from '../contract/narrowing.js';
import type { RunRequest, Usage } from '../executor.js';

const earlierSchema = z.object({
  /** How many attempts a limit has stopped. */
  count: z.int(),
  /** The last of those limits. */
  message: z.string(),
  resetsAt: z.string().optional(),
  /** As the first attempt got it, with what its lane added. */
  prompt: z.string(),
  /** Set once an attempt has done some of the work. */
  progress: z.object({ sessionId: z.string().optional() }).optional(),
  usage: z.custom<Usage>().optional(),
});

/** What is kept of a run's attempts that ended at a usage limit. */
export type EarlierAttempts = z.output<typeof earlierSchema>;

const checkpointSchema = z.object({ earlierAttempts: earlierSchema, attempt: z.unknown() });

/** A run that has met no limit keeps its executor's checkpoint as it is. */
export function unwrap(checkpoint: unknown): { earlierAttempts?: EarlierAttempts; attempt: unknown } {
  return checkpointSchema.safeParse(checkpoint).data ?? { attempt: checkpoint };
}

const GO_ON =
  'A usage limit interrupted your earlier attempt at the task below. Check what is done already, do not repeat it, and finish the task.';

const hasTokens = (usage: Usage) => Boolean(usage.inputTokens || usage.outputTokens);

/** The cost is unknown if that of any attempt which used tokens is. */
export function totalUsage(before: Usage | undefined, latest: Usage | undefined): Usage | undefined {
  if (!before || !latest) return latest ?? before;
  const total: Usage = { model: latest.model ?? before.model };
  for (const field of ['inputTokens', 'outputTokens', 'totalTokens', 'turns', 'costUsd'] as const) {
    if ((before[field] ?? latest[field]) !== undefined)
      total[field] = roundedCost((before[field] ?? 0) + (latest[field] ?? 0));
  }
  if ([before, latest].some((usage) => hasTokens(usage) && usage.costUsd === undefined)) delete total.costUsd;
  return total;
}

/** The caps hold for the whole run, so each attempt gets only what the earlier ones have left. */
export function capsLeft(own: Contract | undefined, asked: Contract | undefined, used: Usage = {}): Contract {
  const { maxCostUsd, maxTurns } = narrow(own, asked);
  return {
    ...(maxCostUsd !== undefined && { maxCostUsd: roundedCost(maxCostUsd - (used.costUsd ?? 0)) }),
    ...(maxTurns !== undefined && { maxTurns: maxTurns - (used.turns ?? 0) }),
  };
}

export function nextRequest(request: RunRequest, earlier: EarlierAttempts, own: Contract | undefined): RunRequest {
  const { count, prompt, progress, usage } = earlier;
  return {
    ...request,
    attempt: count + 1,
    prompt: progress ? `${GO_ON}\n\n${prompt}` : prompt,
    sessionId: progress?.sessionId ?? request.sessionId,
    contract: { ...request.contract, ...capsLeft(own, request.contract, usage) },
  };
}
