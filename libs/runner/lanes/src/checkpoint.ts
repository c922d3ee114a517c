import { z } from 'zod';
import type { RunResult } from '#runner/executors';

const placeSchema = z.object({
  folder: z.string(),
  baseBranch: z.string(),
  /** What the work must stand on. */
  base: z.string(),
  /** What was checked out when the agent began. */
  start: z.string(),
  /** By the file system's clock. Files that changed earlier are not the agent's. */
  agentStartedAt: z.number().optional(),
  /** The remote's ref that the work is for, and its head as the run found it. */
  destination: z.object({ ref: z.string(), head: z.string().optional() }).optional(),
  /** The head that the lane knew before, if it is left to the agent to take in the new one. */
  previousHead: z.string().optional(),
  /** On a pull request: the head of the branch that it would be merged into. `base` is then the pull request's head. */
  target: z.string().optional(),
});

const leaderSchema = z.object({ pid: z.int(), birth: z.string().optional() });

/** It goes round the executor's own, and is saved no sooner, so a run that only waits has not begun. */
const checkpointSchema = z.object({
  lane: z.object({
    repository: z.string(),
    /** What no other run may use meanwhile. */
    turn: z.string(),
    /** An integration has none. */
    place: placeSchema.optional(),
    /** Git's author and committer, where the agent has none. Every attempt needs them. */
    identity: z.record(z.string(), z.string()).optional(),
    /** What is added to the prompt. It is kept for a run that is resumed after a crash. */
    note: z.string().optional(),
  }),
  executor: z.unknown().optional(),
  /** The agent's. With it, the agent is never called again. */
  result: z.custom<RunResult>().optional(),
  gate: leaderSchema.optional(),
  /** The result is with the runner, and only tidying is left. */
  isConcluded: z.boolean().optional(),
});

export type Place = z.output<typeof placeSchema>;
export type LaneCheckpoint = z.output<typeof checkpointSchema>;

/** Undefined for a run that has not begun, or began without a lane. */
export const readCheckpoint = (checkpoint: unknown) => checkpointSchema.safeParse(checkpoint).data;
