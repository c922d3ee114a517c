import { z } from 'zod';

const clocksSchema = z.object({ wallMs: z.number(), uptimeMs: z.number() }).optional();

const dialectName = z.enum(['A', 'B', 'C']);

/** What a run's usage is worked out from. */
const usageBasis = {
  /** What the session had cost and used before this run. Absent when that could not be learnt. */
  costBefore: z.number().optional(),
  tokensBefore: z.object({ input: z.number(), output: z.number() }).optional(),
  /** The model behind the alias that the run asked for. */
  servedModel: z.string().optional(),
};

/** The request that creates the run may have been sent, and no answer has been seen. */
const sentSchema = z.object({
  phase: z.literal('sent'),
  scope: z.string(),
  /** Hermes compares a repeat with the first body, so this is resent as it is. */
  body: z.string(),
  sentAt: z.number(),
  clocks: clocksSchema,
  dialect: z.object({ name: dialectName, keyRetentionMs: z.number(), canSteer: z.boolean().optional() }),
  ...usageBasis,
});

/** Hermes may be running the run under an id that the runner can never learn. */
const lostSchema = z.object({ phase: z.literal('lost'), error: z.string(), deadline: z.number() });

const questionSchema = z.object({
  id: z.string(),
  /** Hermes' own id. Dialect A has none, and applies an answer to whichever question is oldest. */
  requestId: z.string().optional(),
  generation: z.number().optional(),
  kind: z.literal('clarify').optional(),
  question: z.string().optional(),
  multiSelect: z.boolean().optional(),
  command: z.string().optional(),
  description: z.string().optional(),
  choices: z.array(z.string()),
  /** When Hermes asked, in seconds on its own clock. In dialect A, nothing else tells one question from the next. */
  askedAt: z.number().optional(),
  /** The stream did not bring the question, so its command was read from the session. */
  isFromSession: z.boolean().optional(),
  requestedAt: z.number(),
  expiresAt: z.number(),
  /** An answer has been sent, and may have arrived. */
  isAnswering: z.boolean().optional(),
});

const sentSteerSchema = z.object({
  seq: z.number(),
  /** `sending` is saved first: Hermes cannot tell a repeat, so a text that may have arrived is not sent again. */
  status: z.enum(['sending', 'accepted', 'delivered', 'undelivered', 'unconfirmed']),
  detail: z.string().optional(),
});

const acceptedSchema = z.object({
  phase: z.literal('accepted'),
  scope: z.string(),
  hermesRunId: z.string(),
  sessionId: z.string().optional(),
  dialect: dialectName.optional(),
  ...usageBasis,
  startedAt: z.number(),
  deadline: z.number(),
  /** Read when the deadlines were last known to be right. */
  clocks: clocksSchema,
  /** Since when an approval has held the clock. */
  pausedAt: z.number().optional(),
  openQuestions: z.array(questionSchema),
  closedQuestionIds: z.array(z.string()),
  canSteer: z.boolean().optional(),
  steers: z.array(sentSteerSchema).optional(),
  /** Why the runner stops the run. It is saved first, so that after a crash the stop is not taken for Hermes' own. */
  ending: z.object({ status: z.enum(['failed', 'canceled']), error: z.string().optional() }).optional(),
});

export const checkpointSchema = z.discriminatedUnion('phase', [sentSchema, lostSchema, acceptedSchema]).nullable();

export type Sent = z.output<typeof sentSchema>;
export type Lost = z.output<typeof lostSchema>;
export type Accepted = z.output<typeof acceptedSchema>;
export type SentSteer = z.output<typeof sentSteerSchema>;
export type Question = z.output<typeof questionSchema>;

export const OUT_OF_SCOPE =
  "The agent's baseUrl or apiKey has changed since this run began, and it may still be going where it started. " +
  'Change them back, or cancel the run';
