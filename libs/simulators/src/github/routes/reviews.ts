import { z } from 'zod';
import { ApiError, notFound } from '../api-error.js';
import { isVisibleTo } from '../reviews.js';
import { pullView, reviewView, threadCommentView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { textOf } from './comments.js';
import { offsetPage } from './paging.js';

const Names = z.array(z.string()).default([]);
const ReviewRequest = z.object({ reviewers: Names, team_reviewers: Names });

export const reviewRoutes: Routes = {
  'get /pulls/:number/reviews': listReviews,
  'get /pulls/:number/comments': listThreadComments,
  'post /pulls/:number/comments/:id/replies': reply,
  'post /pulls/:number/requested_reviewers': requestReviewers,
};

function listReviews(call: Call): Reply {
  const { pull, by } = call;
  const reviews = pull.reviews.all.filter((review) => isVisibleTo(by, review));
  return offsetPage(call, reviews, (review) => reviewView(pull, review));
}

function listThreadComments(call: Call): Reply {
  const all = call.pull.threads.flatMap((thread) => thread.comments.map((comment) => ({ thread, comment })));
  const visible = all.filter(({ comment }) => isVisibleTo(call.by, comment.review));
  return offsetPage(call, visible, ({ thread, comment }) => threadCommentView(thread, comment));
}

/** Only a thread's first comment takes replies. */
function reply(call: Call): Reply {
  const thread = call.pull.reviews.threads.find(({ comments }) => String(comments[0]?.id) === call.param('id'));
  if (!thread) throw notFound();
  return { status: 201, body: threadCommentView(thread, thread.reply(textOf(call), call.by)) };
}

/** One name that cannot be asked fails the whole request. */
function requestReviewers(call: Call): Reply {
  const { repo, pull, by } = call;
  call.require('triage');
  const { reviewers, team_reviewers: teams } = call.body(ReviewRequest);
  if (reviewers.some((login) => call.world.accounts.find(login)?.login === pull.author))
    throw new ApiError(422, 'Review cannot be requested from pull request author.');
  if (reviewers.some((login) => repo.roleOf(login) === 'none'))
    throw new ApiError(422, 'Reviews may only be requested from collaborators.');
  for (const login of reviewers) pull.requestReview(login, by);
  for (const slug of teams) pull.requestTeamReview(slug, by);
  return { status: 201, body: pullView(pull) };
}
