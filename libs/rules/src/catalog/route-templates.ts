import { DEFAULT_SOURCE, sourcesWith, type SourceWith } from '#descriptions';
import { ACCOUNT_SOURCES } from '../accounts.js';
import type { RouteInput } from '../route/route-schema.js';
import { placeholdersIn, type Placeholder } from './placeholders.js';
import { assignedImplementation, PROMPTS } from './prompts.js';

export interface RouteTemplate {
  id: string;
  name: string;
  summary: string;
  description: string;
  placeholders: Placeholder[];
  route: Omit<RouteInput, 'id'>;
}

const projectId = '<PROJECT_ID>';
const LABEL = '<LABEL>';

const byProfile = { agentRef: { profile: '<AGENT_PROFILE>' } };
const postComment = { target: 'ticket' } as const;
const verify = ['auto'];
/** Parallax pushes the commits of an agent that has repositories. Any other agent pushes by itself. */
const lane = { push: true, optional: true };
/** Parallax also opens the pull request of an agent that has repositories. */
const withPullRequest = { pullRequest: true, optional: true };
const once = { refire: 'once', markers: true } as const;
const perChange = { refire: 'per-change', markers: true } as const;

/** What takes a ticket to a pull request in a lane. `init` writes the same. */
export const ISSUE_TO_MERGE = {
  promptTemplate: 'lane-implementation',
  timeoutSeconds: 3600,
  verify,
  lane: { pullRequest: true },
} as const;

type Draft = Omit<RouteTemplate, 'placeholders'>;

function byAccount({ account: { kind, id, host } }: SourceWith<'account'>) {
  return { agentRef: { [id.name]: id.placeholder, ...(kind === 'member' && { [host.name]: host.placeholder }) } };
}

function assignedTemplate(source: SourceWith<'account'>): Draft {
  const { provider, name, account, code, howTo } = source;
  const needsRepository = code ? '' : " The project's filters must name a repository.";
  return {
    id: `${provider}-assigned-implementation`,
    name: `Implement an assigned ${name} issue`,
    summary: `Implements a ${name} issue that is assigned${account.kind === 'member' ? ' or delegated' : ''} to the agent.`,
    description: `Runs once for each open issue given to the agent's ${account.id.label}, and posts the result.${needsRepository}`,
    route: {
      name: `Implement issues assigned to ${account.id.placeholder} in ${projectId}`,
      priority: 100,
      trigger: { type: 'ticket', provider, projectId },
      match: {},
      target: byAccount(source),
      execution: {
        prompt: assignedImplementation(!!howTo?.readTicket),
        timeoutSeconds: 1800,
        requireRepository: true,
        verify,
        lane: withPullRequest,
      },
      outcome: { postComment },
      guard: once,
    },
  };
}

/** These name the agent by its login, so each source that has pull requests gets a set of its own. */
function pullRequestTemplates(source: SourceWith<'account'>): Draft[] {
  const { provider, name, account } = source;
  const [prefix, suffix] = provider === DEFAULT_SOURCE.provider ? ['', ''] : [`${provider}-`, `, on ${name}`];
  const login = account.id.placeholder;
  const target = byAccount(source);
  return [
    {
      id: `${prefix}pr-review-cycle`,
      name: `Review on request${suffix}`,
      summary: "Reviews a pull request each time the agent's review is requested.",
      description:
        'Each request is one round. The agent submits the review under its own login, so nothing is posted for it.',
      route: {
        name: `Review as ${login} in ${projectId}`,
        priority: 100,
        trigger: { type: 'pr_review_requested', provider, projectId },
        match: { reviewers: { any: [login] } },
        target,
        execution: { prompt: PROMPTS.pullRequestReview, timeoutSeconds: 1800 },
        outcome: {},
        guard: { refire: 'while-matched', markers: true },
      },
    },
    {
      id: `${prefix}pr-review-feedback`,
      name: `Answer review feedback${suffix}`,
      summary: "Makes the changes that a review of the agent's pull request asks for.",
      description:
        'Runs for each review that requests changes to a pull request that the agent wrote or is assigned. It continues its last session on that pull request, and posts what it did.',
      route: {
        name: `Answer reviews as ${login} in ${projectId}`,
        priority: 100,
        trigger: { type: 'pr_review', provider, projectId },
        match: { reviewState: { any: ['changes_requested'] } },
        target,
        execution: { prompt: PROMPTS.reviewFeedback, timeoutSeconds: 3600, session: 'item', lane },
        outcome: { postComment: { target: 'pr' } },
        guard: perChange,
      },
    },
    {
      id: `${prefix}pr-assigned`,
      name: `Work on an assigned pull request${suffix}`,
      summary: 'Gets a pull request ready to merge when it is assigned to the agent.',
      description: "Runs each time the agent's login is assigned to a pull request that is not a draft.",
      route: {
        name: `Finish pull requests assigned to ${login} in ${projectId}`,
        priority: 90,
        trigger: { type: 'pr_event', provider, projectId },
        match: { assigneesAdded: { any: [login] }, isDraft: false },
        target,
        execution: { prompt: PROMPTS.pullRequestAssigned, timeoutSeconds: 1800, lane },
        outcome: {},
        guard: perChange,
      },
    },
  ];
}

// A route in a file gets its id from its name. The names hold tokens so that two uses of a template get different ids.
const TEMPLATES: Draft[] = [
  {
    id: 'ticket-label-analysis',
    name: 'Assess a labelled ticket',
    summary: 'Assesses a ticket that has a label, and writes no code.',
    description:
      'Runs once for each ticket with the label, old ones included. It posts the assessment, and swaps the label for "reviewed".',
    route: {
      name: `Assess ${LABEL} tickets in ${projectId}`,
      priority: 100,
      trigger: { type: 'ticket', projectId },
      match: { labels: { any: [LABEL] } },
      target: byProfile,
      execution: { prompt: PROMPTS.productReview, timeoutSeconds: 1800 },
      outcome: { postComment, labels: { add: ['reviewed'], remove: [LABEL] } },
      guard: once,
    },
  },
  {
    id: 'ticket-label-added-triage',
    name: 'Triage a newly labelled ticket',
    summary: 'Triages a ticket when a label is added, and writes no code.',
    description:
      'Runs once for a ticket, when it gains the label, and posts the findings. Tickets that have the label already are left alone.',
    route: {
      name: `Triage ${LABEL} tickets in ${projectId}`,
      priority: 90,
      trigger: { type: 'ticket', projectId },
      match: { labelsAdded: { any: [LABEL] } },
      target: byProfile,
      execution: { prompt: PROMPTS.triage, timeoutSeconds: 900 },
      outcome: { postComment },
      guard: once,
    },
  },
  {
    id: 'ticket-implementation',
    name: 'Implement a labelled ticket',
    summary: 'Implements a ticket that has a label, and opens a pull request.',
    description:
      'Runs once for each ticket with the label, old ones included. It posts the result, and swaps the label for "in-review".',
    route: {
      name: `Implement ${LABEL} tickets in ${projectId}`,
      priority: 80,
      trigger: { type: 'ticket', projectId },
      match: { labels: { any: [LABEL] } },
      target: byProfile,
      execution: { prompt: PROMPTS.implementation, timeoutSeconds: 3600, verify, lane: withPullRequest },
      outcome: { postComment, labels: { add: ['in-review'], remove: [LABEL] } },
      guard: once,
    },
  },
  {
    id: 'ticket-to-merge',
    name: 'Take a labelled ticket to its merge',
    summary: 'Implements a newly labelled ticket in a lane, and follows its pull request until it is merged.',
    description:
      'Runs once for a ticket, when it gains the label. Parallax opens the pull request, sends failed checks and reviews back to the agent, and merges once a person has approved. The agent needs a repository that allows pushes.',
    route: {
      name: `Take ${LABEL} tickets to their merge in ${projectId}`,
      priority: 80,
      trigger: { type: 'ticket', projectId },
      match: { labelsAdded: { any: [LABEL] } },
      target: byProfile,
      execution: { ...ISSUE_TO_MERGE, follow: { merge: 'approved' } },
      outcome: { postComment },
      guard: once,
    },
  },
  ...ACCOUNT_SOURCES.filter(({ triggers }) => triggers.includes('ticket')).map(assignedTemplate),
  ...sourcesWith('account', 'code').flatMap(pullRequestTemplates),
  {
    id: 'pr-label-added',
    name: "Act on a pull request's new label",
    summary: 'Does the work that a label stands for when it is added to a pull request.',
    description:
      'Runs each time a pull request that is not a draft gains the label, and then takes the label off, so adding it again asks again.',
    route: {
      name: `Act on ${LABEL} pull requests in ${projectId}`,
      priority: 80,
      trigger: { type: 'pr_event', projectId },
      match: { labelsAdded: { any: [LABEL] }, isDraft: false },
      target: byProfile,
      execution: { prompt: PROMPTS.pullRequestLabelled, timeoutSeconds: 1800, lane },
      outcome: { labels: { remove: [LABEL] } },
      guard: perChange,
    },
  },
  {
    id: 'pr-unblocked',
    name: 'Resume an unblocked pull request',
    summary: 'Resumes work on a pull request when a label is taken off.',
    description: 'Runs each time a pull request loses the label, such as "blocked".',
    route: {
      name: `Resume pull requests no longer ${LABEL} in ${projectId}`,
      priority: 70,
      trigger: { type: 'pr_event', projectId },
      match: { labelsRemoved: { any: [LABEL] } },
      target: byProfile,
      execution: { prompt: PROMPTS.pullRequestUnblocked, timeoutSeconds: 1800, lane },
      outcome: {},
      guard: perChange,
    },
  },
  {
    id: 'card-orchestrator',
    name: 'Split a card among agents',
    summary: 'Splits a labelled card into dependent cards for other agents, and implements nothing.',
    description:
      'Give the project `board`. It runs once for each card in todo with the label, in a read-only checkout, and moves that card to review with the plan. A Hermes agent needs its own key first.',
    route: {
      name: `Split ${LABEL} cards in ${projectId}`,
      priority: 100,
      trigger: { type: 'ticket', provider: 'board', projectId },
      match: { labels: { any: [LABEL] }, state: { any: ['todo'] } },
      target: byProfile,
      execution: { prompt: PROMPTS.orchestration, timeoutSeconds: 900, lane: { readOnly: true } },
      outcome: { postComment, state: 'review' },
      guard: once,
    },
  },
  {
    id: 'channel-mention',
    name: 'Answer messages',
    summary: "Answers what is sent to the agent's channel, and its mentions in any other.",
    description:
      'The answer is posted in the same channel, and each channel keeps its session. Give the project `board`, unless the agent needs a repository.',
    route: {
      name: 'Answer messages to <AGENT_PROFILE>',
      priority: 100,
      trigger: { type: 'message', projectId },
      match: { mentions: { any: ['<AGENT_PROFILE>'] } },
      target: byProfile,
      execution: { prompt: PROMPTS.channelMessage, timeoutSeconds: 900, session: 'item' },
      outcome: {},
      guard: perChange,
    },
  },
];

export const ROUTE_TEMPLATES: readonly RouteTemplate[] = TEMPLATES.map(({ route: { name, ...rest }, ...about }) => {
  const route = { name, enabled: true, ...rest, execution: { ...rest.execution, requireApproval: false } };
  return { ...about, placeholders: placeholdersIn(route), route };
});
