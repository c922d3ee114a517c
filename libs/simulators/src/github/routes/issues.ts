import { z } from 'zod';
import { validationFailed } from '../api-error.js';
import type { GithubItem } from '../item.js';
import type { Call, Reply, Routes } from './call.js';
import { LabelNames, replaceLabels } from './labels.js';
import { cursorPage, ItemOrder, offsetPage, Since } from './paging.js';

const SORT_KEYS = {
  created: (item: GithubItem) => item.createdAt,
  updated: (item: GithubItem) => item.updatedAt,
  comments: (item: GithubItem) => item.comments.length,
};

const Listing = z.object({
  state: z.enum(['open', 'closed', 'all']).default('open'),
  sort: z.enum(['created', 'updated', 'comments']).default('created'),
  direction: z.enum(['asc', 'desc']).default('desc'),
  labels: z.string().default(''),
  assignee: z.string().optional(),
  creator: z.string().optional(),
  since: Since,
});
const Logins = z.array(z.string());
const NewIssue = z.object({
  title: z.string().min(1),
  body: z.string().nullish(),
  labels: LabelNames.optional(),
  assignees: Logins.optional(),
});
const Update = NewIssue.partial().extend({
  state: z.enum(['open', 'closed']).optional(),
  state_reason: z.enum(['completed', 'not_planned', 'duplicate', 'reopened']).nullish(),
});
const Assignees = z.object({ assignees: Logins.default([]) });

export const issueRoutes: Routes = {
  'get /issues': listIssues,
  'post /issues': createIssue,
  'get /issues/:number': ({ item }) => ({ body: item.issueView() }),
  'patch /issues/:number': updateIssue,
  'post /issues/:number/assignees': addAssignees,
  'get /issues/:number/events': (call) => offsetPage(call, call.item.history.events()),
  'get /issues/:number/timeline': (call) => offsetPage(call, call.item.history.timeline()),
};

function listIssues(call: Call): Reply {
  const { state, sort, direction, labels, assignee, creator, since } = call.query(Listing);
  const { repo } = call;
  const wanted = labels
    .split(',')
    .filter(Boolean)
    .map((name) => repo.labelSet.find(name.trim())?.name ?? name);
  const items = repo.items.filter(
    (item) =>
      item.updatedAt >= since &&
      !item.deleted &&
      (repo.hasPullRequests || item.headSha === null) &&
      (state === 'all' || item.state === state) &&
      wanted.every((name) => item.labels.includes(name)) &&
      (creator === undefined || sameLogin(item.author, creator)) &&
      (assignee === undefined || isAssigned(item, assignee)),
  );
  return cursorPage(call, items, new ItemOrder(SORT_KEYS[sort], direction));
}

function createIssue(call: Call): Reply {
  const { labels, assignees = [], ...text } = call.body(NewIssue);
  const triage = call.can('triage') ? { labels, assignees: requireAssignable(call, assignees) } : {};
  return { status: 201, body: call.repo.openIssue({ ...text, ...triage, by: call.by }).issueView() };
}

/** Labels and assignees replace the whole set, and are silently ignored from a caller who may not change them. */
function updateIssue(call: Call): Reply {
  const { item, by } = call;
  const { title, body, labels, assignees, state, state_reason: reason } = call.body(Update);
  if (item.author !== by) call.require('triage');

  if (call.can('triage')) {
    const next = requireAssignable(call, assignees ?? []);
    if (labels) replaceLabels(call, labels);
    const dropped = assignees ? item.assignees.filter((login) => !next.some((kept) => sameLogin(kept, login))) : [];
    for (const login of dropped) item.unassign(login, by);
    for (const login of next) item.assign(login, by);
  }
  item.edit({ title, body }, by);
  if (state === 'closed') item.closeAs(reason ?? 'completed', by);
  if (state === 'open') item.reopen(by);
  return { body: item.issueView() };
}

/** Someone who cannot be assigned is skipped silently, which only the returned issue shows. */
function addAssignees(call: Call): Reply {
  const { item } = call;
  const logins = call.body(Assignees).assignees.filter((login) => call.can('triage') && isAssignable(call, login));
  for (const login of logins) item.assign(login, call.by);
  return { status: 201, body: item.issueView() };
}

function isAssignable({ repo, world }: Call, login: string): boolean {
  return world.accounts.find(login)?.type === 'User' && repo.roleOf(login) !== 'none';
}

function requireAssignable(call: Call, logins: string[]): string[] {
  if (logins.every((login) => isAssignable(call, login))) return logins;
  throw validationFailed({ resource: 'Issue', field: 'assignees', code: 'invalid' });
}

function isAssigned({ assignees }: GithubItem, filter: string): boolean {
  if (filter === 'none') return assignees.length === 0;
  return assignees.some((login) => filter === '*' || sameLogin(login, filter));
}

function sameLogin(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
