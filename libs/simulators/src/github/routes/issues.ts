import { z } from 'zod';
import { validationFailed } from '../api-error.js';
import type { Call, Reply, Routes } from './call.js';
import { LabelNames, replaceLabels } from './labels.js';
import { cursorPage, ItemListing, ItemOrder, listed, offsetPage, Since } from './paging.js';

const Listing = ItemListing.extend({ since: Since });
const Logins = z.array(z.string());
const NewIssue = z.object({
  title: z.string().min(1),
  body: z.string().nullish(),
  labels: LabelNames.optional(),
  assignees: Logins.optional(),
});
const Update = NewIssue.partial().extend({ state: z.enum(['open', 'closed']).optional() });
const Assignees = z.object({ assignees: Logins.default([]) });

export const issueRoutes: Routes = {
  'get /issues': listIssues,
  'post /issues': createIssue,
  'get /issues/:number': (call) => ({ body: call.withHtml(call.item.issueView(), call.item.body) }),
  'patch /issues/:number': updateIssue,
  'post /issues/:number/assignees': addAssignees,
  'get /issues/:number/events': (call) => offsetPage(call, call.item.history.events()),
  'get /issues/:number/timeline': (call) => offsetPage(call, call.item.history.timeline()),
};

function listIssues(call: Call): Reply {
  const { repo } = call;
  const { since, ...listing } = call.query(Listing);
  const items = repo.items.filter((item) => item.updatedAt >= since && (repo.hasPullRequests || item.headSha === null));
  return cursorPage(call, listed(items, listing), new ItemOrder(listing, listing.direction ?? 'desc'));
}

function createIssue(call: Call): Reply {
  const { labels, assignees = [], ...text } = call.body(NewIssue);
  const triage = call.can('triage') ? { labels, assignees: requireAssignable(call, assignees) } : {};
  return { status: 201, body: call.repo.openIssue({ ...text, ...triage, by: call.by }).issueView() };
}

/** Labels and assignees replace the whole set, and are silently ignored from a caller who may not change them. */
function updateIssue(call: Call): Reply {
  const { item, by } = call;
  const { title, body, labels, assignees, state } = call.body(Update);
  if (item.author !== by) call.require('triage');

  if (call.can('triage')) {
    const next = requireAssignable(call, assignees ?? []);
    if (labels) replaceLabels(call, labels);
    const dropped = assignees ? item.assignees.filter((login) => !next.some((kept) => sameLogin(kept, login))) : [];
    for (const login of dropped) item.unassign(login, by);
    for (const login of next) item.assign(login, by);
  }
  item.edit({ title, body }, by);
  if (state === 'closed') item.close(by);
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

function sameLogin(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
