import { z } from 'zod';
import { filesLeftSchema, keptFileSchema } from './kept-files.js';
import { shaSchema } from './lane-order.js';

const claimSchema = z.object({
  kind: z.enum(['commit', 'pull_request', 'tests']),
  text: z.string().describe('What the agent cited or said.'),
  verdict: z.enum(['confirmed', 'refuted', 'unchecked']),
  detail: z.string(),
});

const checkSchema = z.object({
  name: z.string().describe('Such as `committed`, `protected-paths` or `pull-request`.'),
  passed: z.boolean(),
  detail: z.string().describe('A sentence. When it failed, the agent is told this.'),
  isFinal: z.boolean().optional().describe('It failed for a reason that the agent cannot mend.'),
});

const gateSchema = z.object({
  name: z.string(),
  command: z.string(),
  exitCode: z.int().nullable().describe('Null when it was killed.'),
  output: z.string().describe('The end of its output and errors.'),
  seconds: z.number(),
  failsOnBase: z.boolean().optional().describe('It failed, and fails on the base too. No fix is asked for it.'),
});

const mergeSchema = z.object({
  ref: z.string(),
  branch: z.string(),
  status: z.enum(['merged', 'already_merged', 'conflict', 'gates_failed', 'not_reached']),
  wasRebased: z.boolean().describe('Its base was stale.'),
  conflicts: z.array(z.string()).describe('The paths that did not merge.'),
  gates: z.array(gateSchema),
});

/** What the runner saw for itself. */
export const evidenceSchema = z.object({
  lane: z.object({
    repository: z.string().describe("Its name in the runner's config."),
    source: z.string().nullable().describe('Its `owner/repo`.'),
    remote: z.string().optional().describe("Its remote's URL, without a user name or password."),
    provider: z.string().optional().describe("Set when the runner's config states `source` for this provider."),
    branch: z.string().nullable().describe('Null for a read-only run.'),
    baseBranch: z.string(),
    base: shaSchema,
    commit: shaSchema.describe('The commit that was judged.'),
    isPushed: z.boolean(),
  }),
  commits: z.array(z.object({ sha: shaSchema, subject: z.string() })).describe('Since the base, oldest first.'),
  diff: z.object({
    filesChanged: z.int(),
    added: z.int(),
    removed: z.int(),
    files: z.array(z.object({ path: z.string(), added: z.int(), removed: z.int() })),
    patch: z.string().describe('A unified diff.'),
    isCut: z.boolean().describe('The list of files or the patch is not whole.'),
  }),
  checks: z.array(checkSchema),
  gates: z.array(gateSchema),
  claims: z.array(claimSchema),
  unchecked: z
    .array(z.string())
    .optional()
    .describe('What could not be checked, and why. Any entry rules out `verified`.'),
  files: z.array(keptFileSchema).optional().describe('Results that no commit holds. The server keeps them.'),
  filesLeft: filesLeftSchema.optional().describe('Such results that stayed on the runner.'),
  merges: z.array(mergeSchema).optional().describe('For an integration: each lane, in order.'),
});

export const RUN_VERDICTS = ['verified', 'failed', 'unverified', 'pending'] as const;
export type RunVerdict = (typeof RUN_VERDICTS)[number];

export const receiptSchema = evidenceSchema.extend({
  verdict: z
    .enum(RUN_VERDICTS)
    .describe('`unverified` when nothing was checked or something is `unchecked`, `pending` until the run has ended.'),
  model: z.string().nullable(),
  turns: z.int().nullable().describe('This and the next three add up the run, its fixes and its reviews.'),
  inputTokens: z.int().nullable(),
  outputTokens: z.int().nullable(),
  costUsd: z.number().nullable(),
  lane: evidenceSchema.shape.lane.nullable(),
  diff: evidenceSchema.shape.diff.nullable(),
  pullRequest: z.object({ number: z.int(), url: z.string(), headSha: z.string() }).nullable(),
  followUps: z
    .array(
      z.object({
        kind: z.enum(['fix', 'review']),
        runId: z.string().nullable().describe('Null while its request waits.'),
        agentProfile: z.string(),
        reason: z.string().describe('For a fix, what the agent was told to mend.'),
      }),
    )
    .describe('Oldest first. The rest of the receipt is of the last attempt.'),
});

export type JudgedClaim = z.output<typeof claimSchema>;
export type Check = z.output<typeof checkSchema>;
export type GateResult = z.output<typeof gateSchema>;
export type Merge = z.output<typeof mergeSchema>;
export type Evidence = z.output<typeof evidenceSchema>;
export type Receipt = z.output<typeof receiptSchema>;

/** Why the work does not pass, a line for each reason. */
export function faultsIn({ checks, gates, claims }: Pick<Evidence, 'checks' | 'gates' | 'claims'>): string[] {
  const ending = (exitCode: number | null) => (exitCode === null ? 'was killed' : `exited with code ${exitCode}`);
  const onBase = ' It already fails on the base, without this work.';
  return [
    ...checks.flatMap(({ passed, detail }) => (passed ? [] : detail)),
    ...gates.flatMap(({ name, exitCode, failsOnBase }) =>
      exitCode === 0 ? [] : `The gate "${name}" ${ending(exitCode)}.${failsOnBase ? onBase : ''}`,
    ),
    ...claims.flatMap(({ verdict, text, detail }) => (verdict === 'refuted' ? `"${text}" is refuted. ${detail}` : [])),
  ];
}
