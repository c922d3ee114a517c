import { z } from 'zod';
import type { RunResult } from '#runner/executors';
import { leaderSchema } from '#runner/processes';

const placeSchema = z.object({
  folder: z.string(),
  baseBranch: z.string(),
  /** The commit that the work must descend from. */
  base: z.string(),
  /** What was checked out when the agent began. */
  start: z.string(),
  /** When the agent started, by the file system's clock. Files that changed earlier are not the agent's. */
  agentStartedAt: z.number().optional(),
  /** The remote's ref that the work is for, and its head as the run found it. */
  destination: z.object({ ref: z.string(), head: z.string().optional() }).optional(),
  /** The head that the lane knew before, if it is left to the agent to take in the new one. */
  previousHead: z.string().optional(),
  /** On a pull request: the head of the branch that it would be merged into. `base` is then the pull request's head. */
  target: z.string().optional(),
});

/** Wraps the executor's checkpoint. It is first saved with that one, so a run that only waits counts as not begun. */
const checkpointSchema = z.object({
  lane: z.object({
    repository: z.string(),
    /** The name of the lock that the run holds. */
    turn: z.string(),
    /** An integration has no place. */
    place: placeSchema.optional(),
    /** Git's author and committer, where the agent has none. Every attempt needs them. */
    identity: z.record(z.string(), z.string()).optional(),
    /** What is added to the prompt. It is kept for a run that is resumed after a crash. */
    note: z.string().optional(),
  }),
  executor: z.unknown().optional(),
  /** The agent's result. Once it is saved, the agent is never called again. */
  result: z.custom<RunResult>().optional(),
  gate: leaderSchema.optional(),
  /** The result is with the runner, and only tidying is left. */
  isConcluded: z.boolean().optional(),
});

export type Workplace = z.output<typeof placeSchema>;
export type LaneCheckpoint = z.output<typeof checkpointSchema>;

/** Undefined for a run that has not begun, or began without a lane. */
export const readCheckpoint = (checkpoint: unknown) => checkpointSchema.safeParse(checkpoint).data;
