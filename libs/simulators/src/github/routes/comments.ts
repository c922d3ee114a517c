import { z } from 'zod';
import { notFound, validationFailed } from '../api-error.js';
import { commentView } from '../views.js';
import type { Call, Reply, Routes } from './call.js';
import { offsetPage, Since } from './paging.js';

const MAX_CHARACTERS = 65_536;

const Listing = z.object({ since: Since });
const Text = z.object({ body: z.string() });

export const commentRoutes: Routes = {
  'get /issues/:number/comments': listItemComments,
  'post /issues/:number/comments': (call) => ({
    status: 201,
    body: commentView(call.item.comment(textOf(call), call.by)),
  }),
  'patch /issues/comments/:id': editComment,
};

/** Whoever can push may edit anyone's comment. */
function editComment(call: Call): Reply {
  const comment = call.repo.items.flatMap(({ comments }) => comments).find(({ id }) => String(id) === call.param('id'));
  if (!comment) throw notFound();
  if (comment.author !== call.by) call.require('write');
  comment.edit(textOf(call), call.by);
  return { body: commentView(comment) };
}

/** An item's comments are always listed oldest first. */
function listItemComments(call: Call): Reply {
  const { since } = call.query(Listing);
  return offsetPage(
    call,
    call.item.comments.filter(({ updatedAt }) => updatedAt >= since),
    (comment) => call.withHtml(commentView(comment), comment.body),
  );
}

export function textOf(call: Call): string {
  const { body } = call.body(Text);
  const refuse = (message: string) =>
    validationFailed({ resource: 'IssueComment', field: 'data', code: 'unprocessable', message });
  if (body.trim() === '') throw refuse('Body cannot be blank');
  if ([...body].length > MAX_CHARACTERS) throw refuse(`Body is too long (maximum is ${MAX_CHARACTERS} characters)`);
  return body;
}
