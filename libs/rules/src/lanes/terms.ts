import { z } from 'zod';
import { isMarker } from '../markers.js';
import { nonBlank } from '../problems.js';
import { plainLogin } from '../text.js';

export const DEFAULT_FIX_ATTEMPTS = 2;

/** The name of a repository or a gate. It is safe to use in a path and in a branch's name. */
export const LANE_NAME = /^[A-Za-z0-9][\w-]{0,59}$/;

export const LANE_NAME_PROBLEM = 'must be a letter or digit and then up to 59 letters, digits, _ and -';

export const laneNameSchema = z.string().regex(LANE_NAME, LANE_NAME_PROBLEM);

/** The limits of a run. The contract of a route, card or step can narrow the agent's own, but never widen it. */
export const contractSchema = z.strictObject({
  maxCostUsd: z.number().positive().max(100_000).optional().describe('The run is stopped past this many dollars.'),
  maxTurns: z.int().min(1).max(100_000).optional().describe('The run is stopped past this many calls of the model.'),
  allowedTools: z.array(nonBlank(200)).max(200).optional().describe("Only these, by the executor's own names."),
  deniedTools: z.array(nonBlank(200)).max(200).optional().describe('Never these.'),
  expectedModel: nonBlank(200).optional().describe('A run on any other model is stopped. `*` stands for any text.'),
  contextWindow: z.int().min(1).optional().describe("The model's context window must be at least this many tokens."),
});
export type Contract = z.output<typeof contractSchema>;

const CHECKS = ['auto', 'claims', 'diff', 'gates', 'pull-request', 'pull-request-checks'] as const;

const checkName = z
  .string()
  .regex(
    new RegExp(`^(${CHECKS.join('|')}|gate:[A-Za-z0-9][\\w-]{0,59})$`),
    `must be one of ${CHECKS.join(', ')}, or gate:NAME for one of the repository's gates`,
  );

const pullRequestSchema = z.strictObject({
  draft: z.boolean().optional().describe('Open it as a draft.'),
  labels: z
    .array(nonBlank(200).refine((label) => !isMarker(label), 'is a marker, which only the guard writes'))
    .max(20)
    .optional()
    .describe('Labels to put on it.'),
  reviewers: z
    .array(nonBlank(100).overwrite(plainLogin))
    .max(15)
    .optional()
    .describe('Logins, and teams as `owner/team`, whose review is requested.'),
});

/** The part of `execution` that routes, cards and workflow steps share. */
export const termsSchema = z.strictObject({
  verify: z
    .array(checkName)
    .max(50)
    .optional()
    .describe(`The checks that the work must pass: ${CHECKS.map((name) => `\`${name}\``).join(', ')}, \`gate:NAME\`.`),
  reviewer: nonBlank(100).optional().describe('An agent that reviews the work once its checks have passed.'),
  fixAttempts: z
    .int()
    .min(0)
    .max(10)
    .optional()
    .describe('How often failed checks or findings go back to the agent. 2 by default.'),
  contract: contractSchema.optional().describe("Narrows the agent's own contract."),
  lane: z
    .strictObject({
      repository: laneNameSchema.optional().describe("By its name in the runner's config. The item's own by default."),
      name: laneNameSchema
        .optional()
        .describe(
          'Runs that give one name share a lane: those on one item, those of one workflow run, or one-off runs.',
        ),
      readOnly: z.boolean().optional().describe('A throw-away checkout, and no branch.'),
      push: z.boolean().optional().describe("Push the lane's branch once the runner's checks have passed."),
      pullRequest: z
        .union([z.boolean(), pullRequestSchema], 'must be true, false, or an object with draft, labels or reviewers')
        .optional()
        .describe('Push it, and open a pull request: `true`, or the settings of that pull request.'),
      optional: z
        .boolean()
        .optional()
        .describe('With `push` or `pullRequest`: an agent that has no repositories runs without a lane.'),
    })
    .refine(
      ({ readOnly, push, pullRequest }) => !readOnly || !(push || pullRequest),
      'has no branch to push if it is readOnly',
    )
    .optional(),
});
export type Terms = z.output<typeof termsSchema>;

export const hasChecks = ({ verify, reviewer }: Terms = {}) => !!verify?.length || !!reviewer;

/** Expands `verify` into checks. `auto` depends on the lane, because the files of a run without one cannot be seen. */
export function checksFor(verify: readonly string[], isInLane: boolean) {
  const names = new Set(verify);
  if (names.has('auto')) for (const name of isInLane ? ['diff', 'gates'] : ['pull-request-checks']) names.add(name);
  const gates = [...names].flatMap((name) => /^gate:(.+)/.exec(name)?.[1] ?? []);
  return {
    /** Something must have changed. */
    diff: names.has('diff'),
    allGates: names.has('gates'),
    /** The gates that were asked for by name, which the repository must have. */
    gates,
    needsLane: names.has('diff') || names.has('gates') || gates.length > 0,
    pullRequest: names.has('pull-request') || names.has('pull-request-checks'),
    pullRequestChecks: names.has('pull-request-checks'),
  };
}
