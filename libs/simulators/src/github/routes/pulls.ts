import { z } from 'zod';
import { ApiError, validationFailed } from '../api-error.js';
import { allows } from '../grants.js';
import { GithubPull } from '../pull.js';
import { pullView, teamView, userView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { isAssignable } from './issues.js';
import { ItemOrder, offsetPage } from './paging.js';

const REVIEW_STATES = { APPROVE: 'approved', REQUEST_CHANGES: 'changes_requested', COMMENT: 'commented' } as const;

/** There is no `since` and no label filter: both are ignored. */
const Listing = z.object({
  state: z.enum(['open', 'closed', 'all']).default('open'),
  sort: z.enum(['created', 'updated', 'popularity', 'long-running']).default('created'),
  direction: z.enum(['asc', 'desc']).optional(),
  base: z.string().optional(),
  head: z.string().optional(),
});
const Opening = z.object({ title: z.string(), head: z.string(), base: z.string(), body: z.string().optional() });
const Requested = z.object({
  reviewers: z.array(z.string()).default([]),
  team_reviewers: z.array(z.string()).default([]),
});
const NewReview = z.object({ event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']), body: z.string().optional() });

export const pullRoutes: Routes = {
  'get /pulls': listPulls,
  'post /pulls': createPull,
  'get /pulls/:number': ({ pull }) => ({ body: pullView(pull, { full: true }) }),
  'get /pulls/:number/reviews': (call) => offsetPage(call, call.pull.reviews),
  'post /pulls/:number/reviews': submitReview,
  'get /pulls/:number/requested_reviewers': listRequested,
  'post /pulls/:number/requested_reviewers': requestReviews,
  'delete /pulls/:number/requested_reviewers': removeRequests,
};

function listPulls(call: Call): Reply {
  const { repo } = call;
  // Only the default sort defaults to newest first.
  const { state, sort, direction = sort === 'created' ? 'desc' : 'asc', base, head } = call.query(Listing);
  const pulls = repo.items
    .filter((item) => item instanceof GithubPull)
    .filter(
      (pull) =>
        !pull.deleted &&
        (state === 'all' || pull.state === state) &&
        (base === undefined || pull.base === base) &&
        (head === undefined || `${repo.owner}:${pull.head}` === head),
    );
  const order = new ItemOrder((pull) => {
    if (sort === 'popularity') return pull.comments.length;
    return sort === 'updated' ? pull.updatedAt : pull.createdAt;
  }, direction);
  return offsetPage(call, order.sort(pulls), (pull) => pullView(pull));
}

function createPull(call: Call): Reply {
  const { repo, by } = call;
  call.require('write');
  const opening = call.body(Opening);
  if (!allows(call.grant, 'contents', 'read', repo.isPrivate))
    throw validationFailed({ resource: 'PullRequest', code: 'custom', message: 'not all refs are readable' });
  if (repo.items.some((item) => item instanceof GithubPull && item.state === 'open' && item.head === opening.head))
    throw new ApiError(422, `A pull request already exists for ${repo.owner}:${opening.head}.`);
  return { status: 201, body: pullView(repo.openPull({ ...opening, by }), { full: true }) };
}

function submitReview(call: Call): Reply {
  const { pull, by } = call;
  const { event, body } = call.body(NewReview);
  if (event !== 'COMMENT' && pull.author === by) throw new ApiError(422, 'Can not review your own pull request');
  pull.review({ state: REVIEW_STATES[event], body }, by);
  return { body: pull.reviews.at(-1) };
}

function listRequested({ pull, world }: Call): Reply {
  return { body: { users: pull.reviewers.map((login) => userView(world, login)), teams: pull.teams.map(teamView) } };
}

function requestReviews(call: Call): Reply {
  const { pull, by } = call;
  call.require('triage');
  const { reviewers, team_reviewers: teams } = call.body(Requested);
  if (!reviewers.every((login) => isAssignable(call, login))) {
    throw new ApiError(422, 'Reviews may only be requested from collaborators.');
  }
  if (reviewers.some((login) => login.toLowerCase() === pull.author.toLowerCase())) {
    throw new ApiError(422, 'Review cannot be requested from pull request author.');
  }
  for (const login of reviewers) pull.requestReview(login, by);
  for (const slug of teams) pull.requestTeam(slug, by);
  return { status: 201, body: pullView(pull) };
}

function removeRequests(call: Call): Reply {
  const { pull, by } = call;
  call.require('triage');
  const { reviewers, team_reviewers: teams } = call.body(Requested);
  for (const login of reviewers) pull.removeReviewRequest(login, by);
  for (const slug of teams) pull.removeTeamRequest(slug, by);
  return { body: pullView(pull) };
}
