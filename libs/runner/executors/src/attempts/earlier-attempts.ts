import { z } from 'zod';
import type { Contract } from '#rules';
import { roundedCost } from '../coding/agent-run-report.js';
import { narrow } from '../contract/narrowing.js';
import type { RunRequest, Usage } from '../executor.js';

const earlierSchema = z.object({
  /** How many attempts a usage limit has stopped. */
  count: z.int(),
  /** The provider's message about the last of those limits. */
  message: z.string().default(''),
  resetsAt: z.string().optional(),
  /** How many attempts a stop or a crash of the runner has cut short. */
  interruptions: z.int().default(0),
  /** What ended the latest attempt. */
  cause: z.enum(['limit', 'interruption']).default('limit'),
  /** The prompt as the first attempt got it, with what its lane added. */
  prompt: z.string(),
  /** Set once an attempt has, or may have, done some of the work. */
  progress: z.object({ sessionId: z.string().optional(), folder: z.string().optional() }).optional(),
  usage: z.custom<Usage>().optional(),
  /** What counts against `maxCostUsd`. Unlike the cost in `usage`, it may include estimates. */
  spentUsd: z.number().optional(),
  secondsUsed: z.number().optional(),
});

/** What is kept of a run's attempts that ended at a usage limit or were interrupted. */
export type EarlierAttempts = z.output<typeof earlierSchema>;

const checkpointSchema = z.object({ earlierAttempts: earlierSchema, attempt: z.unknown() });

/** A run in its first attempt keeps its executor's checkpoint as it is. */
export function unwrap(checkpoint: unknown): { earlierAttempts?: EarlierAttempts; attempt: unknown } {
  return checkpointSchema.safeParse(checkpoint).data ?? { attempt: checkpoint };
}

const CAUSES = { limit: 'A usage limit', interruption: 'A restart of the program that runs you' };

const GO_ON =
  'interrupted your earlier attempt at the task below, and ended the processes that you had started. ' +
  'Check what is done already, do not repeat it, and finish the task.';

export const hasTokens = (usage: Usage = {}) => Boolean(usage.inputTokens || usage.outputTokens);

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

export const spentBy = (earlier?: EarlierAttempts) => earlier?.spentUsd ?? earlier?.usage?.costUsd ?? 0;

/** The caps hold for the whole run, so each attempt gets only what the earlier ones have left. */
export function capsLeft(own: Contract | undefined, asked: Contract | undefined, earlier: EarlierAttempts): Contract {
  const { maxCostUsd, maxTurns } = narrow(own, asked);
  return {
    ...(maxCostUsd !== undefined && { maxCostUsd: roundedCost(maxCostUsd - spentBy(earlier)) }),
    ...(maxTurns !== undefined && { maxTurns: maxTurns - (earlier.usage?.turns ?? 0) }),
  };
}

export function nextRequest(request: RunRequest, earlier: EarlierAttempts, own: Contract | undefined): RunRequest {
  const { count, interruptions, cause, prompt, progress, secondsUsed } = earlier;
  return {
    ...request,
    attempt: count + interruptions + 1,
    secondsUsed,
    earlierFolder: progress?.folder,
    prompt: progress ? `${CAUSES[cause]} ${GO_ON}\n\n${prompt}` : prompt,
    sessionId: progress?.sessionId ?? request.sessionId,
    contract: { ...request.contract, ...capsLeft(own, request.contract, earlier) },
  };
}
