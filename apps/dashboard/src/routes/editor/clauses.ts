import type { RouteInput } from '#sdk';
import { ITEM_TRIGGERS, PULL_REQUEST_TRIGGERS, type TriggerType } from '../route-model.js';
import type { Suggestions } from './suggestions.js';

type ClauseName = keyof NonNullable<RouteInput['match']>;

export interface Clause {
  label: string;
  kind: 'names' | 'pattern' | 'command' | 'draft' | 'payload';
  /** The triggers for which it is offered. */
  triggers: TriggerType[];
  suggest?: keyof Suggestions;
  example?: string;
}

const CHANGES: TriggerType[] = ['ticket', 'pr_event', 'pr_review_requested', 'manual'];
const PULL_REQUESTS: TriggerType[] = [...PULL_REQUEST_TRIGGERS, 'comment', 'manual'];

/** The keys come from the API's type, so a new clause does not compile until the form can edit it. */
export const CLAUSES: Record<ClauseName, Clause> = {
  labels: { label: 'Labels', kind: 'names', triggers: ITEM_TRIGGERS, suggest: 'labels' },
  labelsAdded: { label: 'Labels added', kind: 'names', triggers: CHANGES, suggest: 'labels' },
  labelsRemoved: { label: 'Labels removed', kind: 'names', triggers: CHANGES, suggest: 'labels' },
  assignees: { label: 'Assignees', kind: 'names', triggers: ITEM_TRIGGERS, suggest: 'people' },
  assigneesAdded: { label: 'Assignees added', kind: 'names', triggers: CHANGES, suggest: 'people' },
  reviewers: { label: 'Reviewers', kind: 'names', triggers: PULL_REQUESTS, suggest: 'people' },
  reviewersAdded: {
    label: 'Reviewers added',
    kind: 'names',
    triggers: ['pr_event', 'pr_review_requested', 'manual'],
    suggest: 'people',
  },
  author: { label: 'Opened by', kind: 'names', triggers: ITEM_TRIGGERS, suggest: 'people' },
  state: { label: 'State', kind: 'names', triggers: ITEM_TRIGGERS, suggest: 'states' },
  issueType: { label: 'Bead type', kind: 'names', triggers: ['ticket', 'comment', 'manual'] },
  titleMatches: { label: 'Title', kind: 'pattern', triggers: ITEM_TRIGGERS },
  bodyMatches: { label: 'Description', kind: 'pattern', triggers: ITEM_TRIGGERS },
  baseBranch: { label: 'Base branch', kind: 'names', triggers: PULL_REQUESTS, example: 'main, or release/*' },
  headBranch: { label: 'Head branch', kind: 'names', triggers: PULL_REQUESTS, example: 'renovate/**' },
  isDraft: { label: 'Draft', kind: 'draft', triggers: PULL_REQUESTS },
  command: { label: 'Command', kind: 'command', triggers: ['comment', 'message'] },
  mentions: { label: 'Mentions', kind: 'names', triggers: ['comment', 'message'], suggest: 'people' },
  commentMatches: { label: 'Comment', kind: 'pattern', triggers: ['comment', 'message'] },
  reviewState: { label: 'Review state', kind: 'names', triggers: ['pr_review'], suggest: 'reviewStates' },
  checkName: { label: 'Check name', kind: 'names', triggers: ['check_failed'] },
  channel: { label: 'Channel', kind: 'names', triggers: ['message'] },
  payload: { label: 'Payload field', kind: 'payload', triggers: ['webhook'] },
};

export const OPERATORS = { any: 'any of', all: 'all of', none: 'none of' };
