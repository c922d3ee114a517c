import { z } from 'zod';
import { siteSchema } from './remotes.js';
import { checksFor, laneNameSchema } from './terms.js';

export const shaSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

/** How many lanes a runner asks the server about in one call. */
export const LANES_AT_A_TIME = 1000;

const resultSchema = z.object({
  ref: z.string().describe('Whose result it is, such as `board#3`.'),
  branch: z.string().describe('Where to fetch it from, if it was pushed.'),
  base: shaSchema.describe('What its own commits stand on.'),
  commit: shaSchema,
});

/** Where the server wants a run to work. It names no path and no command: those are in the runner's config alone. */
export const laneOrderSchema = z.object({
  key: z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]{0,149}$/)
    .describe('Runs with one key share a worktree and a branch, one after the other.'),
  repository: laneNameSchema.optional().describe("By its name in the runner's config."),
  source: z.string().optional().describe("The item's `owner/repo`."),
  formerSources: z.array(z.string()).optional().describe("Its earlier names, which a clone's remote may still have."),
  site: siteSchema.optional().describe('The server that it is on.'),
  otherSites: z.array(siteSchema).optional().describe('Other servers on which a repository of that name is watched.'),
  pull: z.int().min(1).optional().describe('The item is this pull request. The run works on its head.'),
  pullBranches: z
    .object({
      head: z.string().describe('Where a push goes.'),
      base: z.string(),
      isFork: z.boolean().optional().describe('The head is in another repository. Absent when that is not known.'),
    })
    .optional(),
  isFix: z.boolean().optional().describe('The run mends the attempt before it, and is judged together with that.'),
  round: z
    .object({ mergesBase: z.boolean().describe("The work must contain the newest commit of the pull request's base.") })
    .optional()
    .describe('The run repairs a followed pull request. It may only add commits, and need not add any.'),
  mergeCheck: z
    .object({ head: shaSchema })
    .optional()
    .describe("Instead of running the agent, run the gates on this commit's merge with the pull request's base."),
  readOnly: z.boolean().optional().describe("A throw-away checkout of the lane's last commit, or else of the base."),
  at: resultSchema.optional().describe('With `readOnly`: check out exactly this.'),
  mustAdvance: z.boolean().optional().describe('The commits that the lane has already do not count as a change.'),
  isOptional: z.boolean().optional().describe('An agent that has no repositories runs without a lane.'),
  push: z.boolean().optional(),
  opensPullRequest: z.boolean().optional().describe('The server needs to know which repository the lane is of.'),
  verify: z.array(z.string()).optional(),
  parents: z.array(resultSchema).optional().describe('Results that the base must contain.'),
  integration: z
    .object({
      name: laneNameSchema.optional().describe('The last part of the name of the branch.'),
      lanes: z.array(resultSchema).describe('Parents before their children.'),
    })
    .optional()
    .describe('Merge these instead of running the agent.'),
});
export type LaneOrder = z.output<typeof laneOrderSchema>;
export type LaneResult = z.output<typeof resultSchema>;

export function requiresLane({ repository, parents, push, verify = [], integration, mergeCheck }: LaneOrder): boolean {
  return (
    Boolean(repository ?? integration ?? mergeCheck) ||
    !!parents?.length ||
    !!push ||
    checksFor(verify, false).needsLane
  );
}
