import { z } from 'zod';
import { notFound, validationFailed } from '../api-error.js';
import type { GithubComment } from '../comment.js';
import { commentView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage, Since } from './paging.js';

const MAX_CHARACTERS = 65_536;

const Listing = z.object({
  since: Since,
  sort: z.enum(['created', 'updated']).optional(),
  direction: z.enum(['asc', 'desc']).default('asc'),
});
const Text = z.object({ body: z.string() });

export const commentRoutes: Routes = {
  'get /issues/comments': listRepoComments,
  'get /issues/comments/:id': (call) => ({ body: commentView(commentOf(call)) }),
  'patch /issues/comments/:id': editComment,
  'delete /issues/comments/:id': deleteComment,
  'get /issues/:number/comments': listItemComments,
  'post /issues/:number/comments': (call) => ({
    status: 201,
    body: commentView(call.item.comment(textOf(call), call.by)),
  }),
};

/** Always oldest first: only the repository's list can be sorted. */
function listItemComments(call: Call): Reply {
  const { since } = call.query(Listing);
  return offsetPage(
    call,
    call.item.comments.filter(({ updatedAt }) => updatedAt >= since),
    commentView,
  );
}

function listRepoComments(call: Call): Reply {
  const { since, sort, direction } = call.query(Listing);
  const comments = [...call.repo.commentsById.values()].filter(
    ({ item, updatedAt }) => !item.deleted && updatedAt >= since,
  );
  if (sort === 'updated') comments.sort((a, b) => a.updatedAt - b.updatedAt);
  if (sort && direction === 'desc') comments.reverse();
  return offsetPage(call, comments, commentView);
}

function editComment(call: Call): Reply {
  const comment = changeableComment(call);
  comment.edit(textOf(call), call.by);
  return { body: commentView(comment) };
}

function deleteComment(call: Call): Reply {
  changeableComment(call).delete(call.by);
  return { status: 204 };
}

function commentOf(call: Call): GithubComment {
  const comment = call.repo.commentsById.get(Number(call.param('id')));
  if (!comment || comment.item.deleted) throw notFound();
  return comment;
}

function changeableComment(call: Call): GithubComment {
  const comment = commentOf(call);
  if (comment.author !== call.by) call.require('write');
  return comment;
}

function textOf(call: Call): string {
  const { body } = call.body(Text);
  const refuse = (message: string) =>
    validationFailed({ resource: 'IssueComment', field: 'data', code: 'unprocessable', message });
  if (body.trim() === '') throw refuse('Body cannot be blank');
  if ([...body].length > MAX_CHARACTERS) throw refuse(`Body is too long (maximum is ${MAX_CHARACTERS} characters)`);
  return body;
}
