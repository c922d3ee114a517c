import { z } from 'zod';
import { PROVIDERS } from '#descriptions';
import { targetAccountFields } from '../accounts.js';
import { PROMPT_TEMPLATE_IDS } from '../catalog/prompts.js';
import { termsSchema } from '../lanes/terms.js';
import { nonBlank } from '../problems.js';
import { followSchema } from './follow.js';
import { plainLogin } from '../text.js';

/** Each of these is a single event with its own id and not a change of state, so it fires per change by default. */
const OCCURRENCE_TRIGGERS = ['comment', 'pr_review', 'check_failed', 'schedule', 'webhook', 'message'] as const;

export const TRIGGER_TYPES = [
  'ticket',
  'pr_event',
  'pr_review_requested',
  'pr_merged',
  'manual',
  ...OCCURRENCE_TRIGGERS,
] as const;
export type TriggerType = (typeof TRIGGER_TYPES)[number];

export const isOccurrenceTrigger = (type: unknown) => OCCURRENCE_TRIGGERS.some((known) => known === type);

export const ROUTE_LIMITS = { prompt: 100_000, pattern: 1_000, projects: 100, wildcards: 3, perOrganization: 10_000 };
export const DEFAULT_TIMEOUT_SECONDS = 1800;
export const DEFAULT_APPROVAL_TIMEOUT_SECONDS = 3600;
export const DEFAULT_GUARD = { refire: 'once', markers: true } as const;

/** This is twenty days. A Node timer cannot wait much longer. */
export const LONGEST_TIMEOUT_SECONDS = 1_728_000;

const name = nonBlank(200);
const names = z.array(name).max(500);
export const secondsSchema = z.number().min(1).max(LONGEST_TIMEOUT_SECONDS);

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

/** A list of one is stored as that id, so a program meets a list only on a route that has several projects. */
const projectsSchema = z
  .union([nonBlank(100), z.array(nonBlank(100)).min(1).max(ROUTE_LIMITS.projects)], {
    error: ({ input }) =>
      input === undefined ? 'is required' : `must be a project's id, or a list of at most ${ROUTE_LIMITS.projects}`,
  })
  .overwrite((given) => {
    const ids = Array.isArray(given) ? [...new Set(given)] : [given];
    return ids.length === 1 ? ids[0]! : ids;
  })
  .describe('The project that it watches, or a list of several.');

const matchSchema = z.strictObject({
  labels: setClause.describe('Current labels, without markers.'),
  assignees: setClause.describe('Current assignees.'),
  reviewers: setClause.describe('Pending reviewers: logins and team slugs.'),
  state: setClause.describe('The current state. A closed item matches only a route with this clause.'),
  issueType: setClause.describe(
    "A bead's type. A `ticket` route takes an epic, milestone, decision or event only if it names it.",
  ),
  author: setClause.describe('Who opened the item. On a comment or review, that is not who wrote it.'),
  baseBranch: setClause.describe("A pull request's base: names, or globs such as `release/*`."),
  headBranch: setClause.describe("A pull request's own branch: names, or globs such as `renovate/**`."),
  isDraft: z.boolean().optional().describe("A pull request's draft flag."),
  titleMatches: pattern.describe('A case-sensitive, unanchored regular expression.'),
  bodyMatches: pattern.describe('A case-sensitive, unanchored regular expression.'),
  labelsAdded: setClause.describe('Labels that this change added.'),
  labelsRemoved: setClause.describe('Labels that this change removed.'),
  assigneesAdded: setClause.describe('Assignees that this change added.'),
  reviewersAdded: setClause.describe('Reviewers that this change requested.'),
  command: z
    .string()
    .regex(/^\/[\w-]{1,50}$/, 'must be a slash and a word, such as /review')
    .optional()
    .describe('A line of the comment or message starts with this. Quotes and code do not count.'),
  mentions: setClause.describe('The names that the comment or message mentions with @. Quotes and code do not count.'),
  commentMatches: pattern.describe('A regular expression for the text of the comment or message.'),
  channel: setClause.describe("A message's channel: `@profile`, or the name of a room."),
  reviewState: setClause.describe('`approved`, `changes_requested` or `commented`.'),
  checkName: setClause.describe('The name of the check that failed.'),
  payload: z.record(name, setClause.unwrap()).optional().describe("By dotted path, the values in a webhook's payload."),
});

const agentRefSchema = z.strictObject({
  profile: nonBlank(100).optional().describe("The agent's name."),
  ...targetAccountFields,
});

function withPlainLogins(agentRef: z.output<typeof agentRefSchema>) {
  const fields = Object.entries(agentRef);
  return Object.fromEntries(fields.map(([field, id]) => [field, id && field !== 'profile' ? plainLogin(id) : id]));
}

const executionSchema = z.strictObject({
  prompt: nonBlank(ROUTE_LIMITS.prompt)
    .optional()
    .describe('A text with `{{variables}}`. Required unless `promptTemplate` is given.'),
  promptTemplate: z
    .enum(PROMPT_TEMPLATE_IDS)
    .optional()
    .describe("A built-in prompt, as this version of Parallax words it. The route's own `prompt` is put before it."),
  timeoutSeconds: secondsSchema.default(DEFAULT_TIMEOUT_SECONDS).describe('After this the run is stopped and fails.'),
  requireApproval: z.boolean().optional().describe('Hold each request until a person releases it.'),
  modelOverride: name.nullish().describe("Used instead of the agent's own model."),
  approvalTimeoutSeconds: secondsSchema.optional().describe("How long an agent's question may wait. 3600 by default."),
  requireRepository: z.boolean().optional().describe('Match only open items with a known repository.'),
  session: z.enum(['new', 'item']).optional().describe("`item` continues the agent's last session on the item."),
  ...termsSchema.shape,
  follow: followSchema
    .optional()
    .describe("Follow the run's pull request to its merge. On a pull request, follow that one."),
});

const writesSchema = z.strictObject({
  postComment: z
    .strictObject({
      target: z.enum(['ticket', 'pr', 'none']),
      mentions: z.boolean().optional().describe("Let the summary's `@names` notify people, and fire routes."),
    })
    .optional()
    .describe('Comment on the item with the summary, or with the error.'),
  labels: z.strictObject({ add: names.optional(), remove: names.optional() }).optional(),
  state: name.optional().describe("One of the source's states, such as `closed`, or `review` on the board."),
  assignee: name
    .overwrite(plainLogin)
    .nullish()
    .describe("A login, a user's id or email, or a card's agent, to be the one assignee. Null clears it."),
});

const outcomeSchema = writesSchema.extend({
  onFailure: writesSchema
    .optional()
    .describe('Applied after a failure instead. `postComment` is inherited unless given.'),
});

const guardSchema = z.strictObject({
  refire: z.enum(['once', 'per-change', 'while-matched']).describe('How often the route may fire for one item.'),
  markers: z.boolean().default(true).describe('Show progress with `parallax:*` labels.'),
  trust: z
    .enum(['collaborators', 'anyone'])
    .optional()
    .describe('Whose actions may fire it, on a source where strangers can act. `collaborators` by default.'),
});

export const routeSchema = z.strictObject({
  id: idSchema.optional().describe('Unique in the organization. Claims hang on it.'),
  name: name.describe('A name for people.'),
  priority: z.int32().default(0).describe('The larger wins, in selection and in the line.'),
  enabled: z.boolean().default(true).describe('A disabled route never matches.'),
  trigger: z.strictObject({
    type: z.enum(TRIGGER_TYPES),
    projectId: projectsSchema,
    provider: z.enum(PROVIDERS).optional(),
    everyMinutes: z.number().min(0.01).max(527_040).optional().describe('For `schedule`: the time between runs.'),
  }),
  match: matchSchema.default({}),
  target: z.strictObject({
    agentRef: agentRefSchema.overwrite(withPlainLogins).default({}),
    workflowId: idSchema
      .optional()
      .describe('Instead of an agent: the workflow to start. The prompt is its `{{input}}`.'),
  }),
  execution: executionSchema,
  outcome: outcomeSchema.default({}),
  guard: guardSchema
    .default(DEFAULT_GUARD)
    .describe('`refire` is `once` by default, or `per-change` for a trigger such as `comment`.'),
});

export type RouteDraft = z.output<typeof routeSchema>;
export type Route = RouteDraft & { id: string };
export type RouteInput = z.input<typeof routeSchema>;
export type Writes = NonNullable<Route['outcome']['onFailure']>;
export type Match = Route['match'];
export type SetClause = NonNullable<Match['labels']>;
export type AgentRef = Route['target']['agentRef'];

const WORKFLOW_AGENT = 'workflow:';

/** A workflow is queued as if it were an agent, so its route gets the same guard, claims and outcome as any other. */
export const workflowAgent = (workflowId: string) => WORKFLOW_AGENT + workflowId;

export const isWorkflowAgent = (profile: string | null | undefined) => !!profile?.startsWith(WORKFLOW_AGENT);

export const workflowIdOf = (profile: string) => profile.slice(WORKFLOW_AGENT.length);

/** The agent, or the workflow acting as one, whose line the route's requests join. */
export function targetOf({ target }: Pick<RouteDraft, 'target'>): AgentRef {
  return target.workflowId ? { profile: workflowAgent(target.workflowId) } : target.agentRef;
}
