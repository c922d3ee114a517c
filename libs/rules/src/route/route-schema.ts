import { z } from 'zod';

export const TRIGGER_TYPES = ['ticket', 'pr_event', 'pr_review_requested', 'manual'] as const;
export type TriggerType = (typeof TRIGGER_TYPES)[number];

export const ROUTE_LIMITS = { prompt: 100_000, pattern: 1_000, perOrganization: 10_000 };
export const DEFAULT_TIMEOUT_SECONDS = 1800;
export const DEFAULT_APPROVAL_TIMEOUT_SECONDS = 3600;
export const DEFAULT_GUARD = { refire: 'once', markers: true } as const;

/** Twenty days: a Node timer cannot count much further. */
export const LONGEST_TIMEOUT_SECONDS = 1_728_000;

const text = (max: number) => z.string().max(max).regex(/\S/, 'must not be blank');
const name = text(200);
const names = z.array(name).max(500);
const seconds = z.number().min(1).max(LONGEST_TIMEOUT_SECONDS);

/** Ids appear in URLs, so they hold nothing that a path would need to escape. */
export const idSchema = z
  .string()
  .max(100)
  .regex(/^\w[\w.:@-]*$/, 'must be letters, digits and _ . : @ - and start with a letter, digit or _');

const setClause = z
  .strictObject({
    any: names.optional().describe('At least one is present.'),
    all: names.optional().describe('Every one is present.'),
    none: names.optional().describe('None is present.'),
  })
  .optional();

const pattern = z.string().max(ROUTE_LIMITS.pattern).optional();

const matchSchema = z.strictObject({
  labels: setClause.describe('Current labels, without markers.'),
  assignees: setClause.describe('Current assignees.'),
  reviewers: setClause.describe('Pending reviewers: logins and team slugs.'),
  state: setClause.describe('The current state. A closed item matches only a route with this clause.'),
  baseBranch: setClause.describe("A pull request's base."),
  isDraft: z.boolean().optional().describe("A pull request's draft flag."),
  titleMatches: pattern.describe('A case-sensitive, unanchored regular expression.'),
  bodyMatches: pattern.describe('A case-sensitive, unanchored regular expression.'),
  labelsAdded: setClause.describe('Labels that this change added.'),
  labelsRemoved: setClause.describe('Labels that this change removed.'),
  assigneesAdded: setClause.describe('Assignees that this change added.'),
  reviewersAdded: setClause.describe('Reviewers that this change requested.'),
});

const agentRefSchema = z.strictObject({
  profile: text(100).optional().describe("The agent's name."),
  githubLogin: text(100).optional().describe('The agent with this login, which must be a reviewer or an assignee.'),
});

const executionSchema = z.strictObject({
  prompt: text(ROUTE_LIMITS.prompt).describe('A template with `{{variables}}`.'),
  timeoutSeconds: seconds.default(DEFAULT_TIMEOUT_SECONDS).describe('After this the run is stopped and fails.'),
  requireApproval: z.boolean().optional().describe('Hold each request until a person releases it.'),
  modelOverride: name.nullish().describe("Used instead of the agent's own model."),
  approvalTimeoutSeconds: seconds.optional().describe("How long an agent's question may wait. 3600 by default."),
  requireRepository: z.boolean().optional().describe('Match only open items with a known repository.'),
});

const outcomeSchema = z.strictObject({
  postComment: z
    .strictObject({ target: z.enum(['ticket', 'pr', 'none']) })
    .optional()
    .describe('Comment on the item with the summary, or with the error.'),
  labels: z
    .strictObject({ add: names.optional(), remove: names.optional() })
    .optional()
    .describe('Applied after success only.'),
});

const guardSchema = z.strictObject({
  refire: z.enum(['once', 'per-change', 'while-matched']).describe('How often the route may fire for one item.'),
  markers: z.boolean().default(true).describe('Show progress with `parallax:*` labels.'),
});

export const routeSchema = z.strictObject({
  id: idSchema.optional().describe('Unique in the organization. Claims hang on it.'),
  name: name.describe('A name for people.'),
  priority: z.int32().default(0).describe('The larger wins, in selection and in the line.'),
  enabled: z.boolean().default(true).describe('A disabled route never matches.'),
  trigger: z.strictObject({
    type: z.enum(TRIGGER_TYPES),
    projectId: text(100),
    provider: z.enum(['github', 'linear']).optional(),
  }),
  match: matchSchema.default({}),
  target: z.strictObject({ agentRef: agentRefSchema }),
  execution: executionSchema,
  outcome: outcomeSchema.default({}),
  guard: guardSchema.default(DEFAULT_GUARD),
});

export type RouteDraft = z.output<typeof routeSchema>;
export type Route = RouteDraft & { id: string };
export type RouteInput = z.input<typeof routeSchema>;
export type Match = Route['match'];
export type SetClause = NonNullable<Match['labels']>;
export type AgentRef = Route['target']['agentRef'];
