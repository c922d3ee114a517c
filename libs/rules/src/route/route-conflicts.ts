import { descriptionOf } from '#descriptions';
import { ACCOUNT_SOURCES } from '../accounts.js';
import { BEADS } from '../beads.js';
import { termsSchema } from '../lanes/terms.js';
import { isMarker } from '../markers.js';
import { TRANSITION_CLAUSES } from '../matching/event-clauses.js';
import type { Problem } from '../problems.js';
import { includesName, normalizeName, plainLogin } from '../text.js';
import { isGlob, unusableGlob } from './branch-globs.js';
import { unusablePattern } from './pattern.js';
import { isOccurrenceTrigger, ROUTE_LIMITS, TRIGGER_TYPES, type TriggerType } from './route-schema.js';
import { ITEMS, oneOf, PULL_REQUESTS, stateProblems } from './source-problems.js';
import { valueAt } from '../payload.js';

/** Reads a field of a route that has not been validated yet. */
type Read = (...path: string[]) => unknown;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

const ANY_PULL_REQUEST = { name: 'a pull request', states: { names: ['open', 'closed'] } };

/** Which triggers can give each clause something to test. */
const CLAUSE_TRIGGERS: [string[], readonly TriggerType[], string][] = [
  [['labels', 'assignees', 'reviewers', 'author', 'state', 'issueType', 'titleMatches', 'bodyMatches'], ITEMS, 'items'],
  [['isDraft', 'baseBranch', 'headBranch'], [...PULL_REQUESTS, 'comment', 'manual'], 'pull requests'],
  [[...TRANSITION_CLAUSES], ['ticket', 'pr_event', 'pr_review_requested', 'manual'], 'changes'],
  [['command', 'mentions', 'commentMatches'], ['comment', 'message'], 'comments and messages'],
  [['channel'], ['message'], 'messages'],
  [['reviewState'], ['pr_review'], 'reviews'],
  [['checkName'], ['check_failed'], 'checks'],
  [['payload'], ['webhook'], 'webhooks'],
];

const REVIEW_STATES = ['approved', 'changes_requested', 'commented'];

/** Finds fields that are each well formed, but cannot work together. */
export function conflicts(route: unknown): Problem[] {
  const read: Read = (...path) => valueAt(route, path.join('.'));
  const type = TRIGGER_TYPES.find((known) => known === read('trigger', 'type'));
  const byTrigger = type
    ? [triggerConflicts, targetConflicts, clauseConflicts, guardConflicts, followConflicts].map((check) =>
        check(read, type),
      )
    : [];
  const writes = [['outcome'], ['outcome', 'onFailure']].map((path) => writeConflicts(read, type, path));
  return [
    promptProblems(read),
    ...byTrigger,
    patternProblems(read),
    globProblems(read),
    singleValueProblems(read),
    ...writes,
  ].flatMap((problems) => [...problems]);
}

function* promptProblems(read: Read): Generator<Problem> {
  const template = read('execution', 'promptTemplate');
  if (isObject(read('execution')) && template === undefined && read('execution', 'prompt') === undefined)
    yield { path: ['execution', 'prompt'], message: 'is required' };
  if (template === 'lane-implementation' && !read('execution', 'lane', 'pullRequest')) {
    const message = 'tells the agent that Parallax opens its pull request, which needs "lane: { pullRequest: true }"';
    yield { path: ['execution', 'promptTemplate'], message };
  }
}

function* triggerConflicts(read: Read, type: TriggerType): Generator<Problem> {
  if ((type === 'schedule') !== (read('trigger', 'everyMinutes') !== undefined)) {
    const message = type === 'schedule' ? 'is required for a schedule' : 'applies to a schedule only';
    yield { path: ['trigger', 'everyMinutes'], message };
  }
  const source = descriptionOf(read('trigger', 'provider'));
  if (PULL_REQUESTS.includes(type) && source && !source.code) {
    yield { path: ['trigger', 'provider'], message: 'has no pull requests' };
  }
  if (PULL_REQUESTS.includes(type) && read('execution', 'lane', 'pullRequest')) {
    yield {
      path: ['execution', 'lane', 'pullRequest'],
      message: 'could start the route again for ever, on a pull request trigger',
    };
  }
  const projects = read('trigger', 'projectId');
  if (type === 'message' && Array.isArray(projects) && new Set(projects).size > 1) {
    const message = 'must be one project on a message trigger, or each message would be answered once for each';
    yield { path: ['trigger', 'projectId'], message };
  }
  if (type === 'pr_merged' && read('execution', 'requireRepository') === true) {
    yield { path: ['execution', 'requireRepository'], message: 'wants an open item, which a merged one never is' };
  }
}

function* targetConflicts(read: Read, type: TriggerType): Generator<Problem> {
  const path = ['target', 'agentRef'];
  const agentRef = read(...path) ?? {};
  if (!isObject(agentRef) || !isObject(read('target'))) return;
  const has = (field: string) => agentRef[field] !== undefined;
  const named = ACCOUNT_SOURCES.filter(
    ({ account: { kind, id, host } }) => has(id.name) || (kind === 'member' && has(host.name)),
  );
  if (read('target', 'workflowId') !== undefined) {
    if (has('profile') || named.length) yield { path, message: 'cannot be given beside a workflowId' };
    for (const field of ['modelOverride', 'session', 'follow', ...Object.keys(termsSchema.shape)].filter((name) =>
      read('execution', name),
    ))
      yield { path: ['execution', field], message: 'applies to an agent, not to a workflow' };
    return;
  }
  if (!has('profile') && !named.length) {
    const fields = ['profile', ...ACCOUNT_SOURCES.map(({ account }) => account.id.name)];
    yield { path, message: `needs ${oneOf(fields.map((field) => `a ${field}`))}` };
  }
  const stated = read('trigger', 'provider');
  for (const { provider, account } of named) {
    const { id, host } = account;
    if (account.kind === 'member') {
      const isAlone = !has('profile') && named.length === 1;
      if (has(id.name) && has(host.name) && isAlone && type === 'ticket' && stated === provider) continue;
      const message = `takes ${id.name} and ${host.name} as a pair, alone, on a ticket trigger with provider "${provider}"`;
      yield { path, message };
    } else if (
      PULL_REQUESTS.includes(type)
        ? (stated ?? provider) !== provider
        : !(['ticket', 'comment'].includes(type) && stated === provider)
    ) {
      const message = `needs a pull request trigger, or a ticket or comment trigger, with provider "${provider}"`;
      yield { path: [...path, id.name], message };
    }
  }
  const logins = named.filter(({ account }) => account.kind === 'login').map(({ account }) => account.id.name);
  if (logins.length > 1) yield { path, message: `takes only one of ${logins.join(' and ')}` };
}

function* clauseConflicts(read: Read, type: TriggerType): Generator<Problem> {
  for (const [clauses, triggers, subject] of CLAUSE_TRIGGERS) {
    for (const clause of triggers.includes(type) ? [] : clauses.filter((name) => read('match', name) !== undefined)) {
      yield { path: ['match', clause], message: `applies to ${subject} only, not to a ${type} trigger` };
    }
  }
  const provider = read('trigger', 'provider');
  const mayBeBead = (provider === undefined || provider === BEADS) && !PULL_REQUESTS.includes(type);
  if (!mayBeBead && read('match', 'issueType') !== undefined) {
    yield { path: ['match', 'issueType'], message: 'applies to beads only' };
  }
  const source = descriptionOf(provider);
  if (source && !source.code && read('match', 'headBranch') !== undefined && type === 'comment') {
    yield { path: ['match', 'headBranch'], message: `applies to pull requests only, and ${String(provider)} has none` };
  }
  const states = ['any', 'all', 'none'].flatMap((operator) => read('match', 'reviewState', operator));
  if (states.some((state) => typeof state === 'string' && !includesName(REVIEW_STATES, state))) {
    yield { path: ['match', 'reviewState'], message: `knows only ${REVIEW_STATES.join(', ')}` };
  }
}

function* guardConflicts(read: Read, type: TriggerType): Generator<Problem> {
  const refire = read('guard', 'refire');
  if (refire === 'per-change' && read('guard', 'markers') === false && !isOccurrenceTrigger(type)) {
    yield { path: ['guard', 'markers'], message: 'must be true when refire is "per-change"' };
  }
  if (refire === 'while-matched' && isOccurrenceTrigger(type)) {
    yield { path: ['guard', 'refire'], message: `cannot be "while-matched": a ${type} has no stretch of matching` };
  }
}

function* followConflicts(read: Read, type: TriggerType): Generator<Problem> {
  if (!read('execution', 'follow')) return;
  const path = ['execution', 'follow'];
  if (type === 'pr_merged') yield { path, message: 'has nothing to follow once the pull request is merged' };
  if (read('execution', 'lane', 'readOnly') === true) yield { path, message: 'cannot repair in a readOnly lane' };
  const state = read('outcome', 'state');
  if (typeof state === 'string' && normalizeName(state) === 'closed') {
    const message = 'would end the following at once. Leave it out: the item is closed after the merge';
    yield { path: ['outcome', 'state'], message };
  }
}

function* patternProblems(read: Read): Generator<Problem> {
  for (const clause of ['titleMatches', 'bodyMatches', 'commentMatches']) {
    const source = read('match', clause);
    if (typeof source !== 'string' || source.length > ROUTE_LIMITS.pattern) continue;
    yield* unusablePattern(source, ['match', clause]);
  }
}

function namesAt(read: Read, ...path: string[]): string[] {
  const list = read(...path);
  return Array.isArray(list) ? list.slice(0, 500).map((name) => (typeof name === 'string' ? name : '')) : [];
}

function* globProblems(read: Read): Generator<Problem> {
  for (const clause of ['baseBranch', 'headBranch']) {
    for (const operator of ['any', 'all', 'none']) {
      for (const [index, name] of namesAt(read, 'match', clause, operator).entries())
        yield* unusableGlob(name, ['match', clause, operator, index]);
    }
  }
}

function* singleValueProblems(read: Read): Generator<Problem> {
  const demanded = {
    author: namesAt(read, 'match', 'author', 'all').map(plainLogin),
    headBranch: namesAt(read, 'match', 'headBranch', 'all').filter((name) => !isGlob(name)),
  };
  for (const [clause, names] of Object.entries(demanded)) {
    if (new Set(names.map(normalizeName)).size > 1)
      yield { path: ['match', clause, 'all'], message: 'can never hold, since an item has only one. Use "any"' };
  }
}

function* writeConflicts(read: Read, type: TriggerType | undefined, at: string[]): Generator<Problem> {
  if (type && !ITEMS.includes(type)) {
    for (const field of ['postComment', 'labels', 'state', 'assignee'].filter(
      (name) => read(...at, name) !== undefined,
    )) {
      yield { path: [...at, field], message: `has no item to be written to on a ${type} trigger` };
    }
  }
  const isOnPull = type && PULL_REQUESTS.includes(type);
  const source = descriptionOf(read('trigger', 'provider')) ?? (isOnPull ? ANY_PULL_REQUEST : undefined);
  if (source) yield* stateProblems(read(...at, 'state'), source, at);
  const listed = (key: string) => namesAt(read, ...at, 'labels', key);
  const added = listed('add');
  for (const key of ['add', 'remove']) {
    for (const [index, label] of listed(key).entries()) {
      const path = [...at, 'labels', key, index];
      if (isMarker(label)) yield { path, message: `"${label}" is a marker, which only the guard writes` };
      else if (key === 'remove' && label && includesName(added, label))
        yield { path, message: `"${label}" is both added and removed` };
    }
  }
}
