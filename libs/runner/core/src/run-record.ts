import { z } from 'zod';
import { assignmentSchema, type RunProgress, type RunResult } from '#runner/executors';

export type EndedResult = RunResult & { endedAt: string };

const hasStatus = (value: unknown) => typeof value === 'object' && value !== null && 'status' in value;

/** All that a later process needs to carry on with a run. */
export const runRecordSchema = z.object({
  request: assignmentSchema,
  eventId: z.number().optional(),
  /** The run's position among the held runs. */
  order: z.number(),
  controlsSeen: z.number(),
  isCanceled: z.boolean(),
  hasAsked: z.boolean().optional(),
  /** Choices and words, by the question's id. */
  answers: z.record(z.string(), z.string()),
  steers: z.array(z.object({ seq: z.number(), text: z.string() })).default([]),
  limitWaitsEnded: z.number().optional(),
  /** Present from just before the run may have begun. */
  begun: z.object({ executor: z.string(), resource: z.string(), checkpoint: z.unknown() }).optional(),
  progress: z.custom<RunProgress>(hasStatus).optional(),
  result: z.custom<EndedResult>(hasStatus).optional(),
  /** The executor has said that the agent is free, which can be later than the result. */
  isOver: z.boolean(),
});

export type RunRecord = z.output<typeof runRecordSchema>;
