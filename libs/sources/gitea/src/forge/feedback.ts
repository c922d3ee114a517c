import { cleanText } from '#rules';
import {
  readMark,
  withMark,
  type KeyedComment,
  type PullSnapshot,
  type Review as PortReview,
  type ReviewThread,
} from '#sources/port';
import type { GiteaApi } from '../gitea-api.js';
import { readComments, toComment } from '../gitea-discussions.js';
import { readReviews, type SubmittedReview } from '../gitea-reviews.js';
import type { Comment, Pull, Review, User } from '../gitea-shapes.js';
import { lineFollower, readThreads, type Thread } from './threads.js';

/** Gitea's API cannot reply in a thread. A reply is a new comment on the same line, whose mark names the thread. */
const replyKey = (key: string, threadId: string) => `${key}@thread-${threadId}`;
const REPLY_KEY = /^(.+)@thread-(\d+)$/;

/** Reads and writes a pull request's comments, reviews and threads. */
export class Feedback {
  private ownId: number | undefined;

  constructor(private readonly api: GiteaApi) {}

  async read(
    { number, head }: Pull,
    reviews: readonly SubmittedReview[],
    found: readonly Thread<SubmittedReview>[],
  ): Promise<Pick<PullSnapshot, 'comments' | 'reviews' | 'threads'>> {
    const markIn = await this.markReader();
    const follow = lineFollower(this.api, head.sha);
    const threads = new Map<string, ReviewThread>();
    const replyReviews = new Set<number>();

    /** Puts a reply of ours into the thread that it names, and says whether there was one. */
    const joinsThread = (comment: Comment, review?: Review) => {
      const { body, ownKey } = markIn(comment);
      const [, key, threadId = ''] = REPLY_KEY.exec(ownKey ?? '') ?? [];
      if (key && review) replyReviews.add(review.id);
      const reviewId = review ? String(review.id) : null;
      return !!threads.get(threadId)?.comments.push({ ...toComment(comment, { body, ownKey: key! }), reviewId });
    };

    for (const thread of found.toSorted((a, b) => Number(a.id) - Number(b.id))) {
      const { id, review, comments } = thread;
      const [first, ...answers] = comments;
      // A comment that was drafted with its review appeared only when that was submitted.
      const shown = (comment: Comment) => {
        const said = toComment(comment, markIn(comment));
        return {
          ...said,
          createdAt: said.createdAt < review.at ? review.at : said.createdAt,
          reviewId: String(review.id),
        };
      };
      if (joinsThread(first, review)) {
        // People answer where they see our reply, and may resolve the thread there.
        const joined = threads.get(REPLY_KEY.exec(markIn(first).ownKey!)![2]!)!;
        joined.comments.push(...answers.map(shown));
        joined.isResolved ||= !!first.resolver;
        continue;
      }
      threads.set(id, {
        id,
        path: cleanText(first.path),
        hunk: cleanText(first.diff_hunk.replace(/\n$/, '')),
        isResolved: !!first.resolver,
        comments: comments.map(shown),
        ...(await follow(thread)),
      });
    }
    const conversation = (await readComments(this.api, number)).filter((comment) => !joinsThread(comment));
    for (const { comments } of threads.values())
      comments.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime() || Number(a.id) - Number(b.id));

    return {
      threads: [...threads.values()],
      reviews: reviews.filter(({ id }) => !replyReviews.has(id)).map(toReview),
      comments: conversation.map((comment) => toComment(comment, markIn(comment))),
    };
  }

  async reply(number: number, threadId: string, reply: KeyedComment, signal?: AbortSignal): Promise<void> {
    const { api } = this;
    const markIn = await this.markReader();
    const key = replyKey(reply.key, threadId);
    const conversation = await readComments(api, number, signal);
    const reviews = await readReviews(api, number);
    const threads = await readThreads(api, number, reviews);
    const thread = threads.find(({ id }) => id === threadId);
    const said = [...conversation, ...threads.flatMap(({ comments }) => comments)];
    if (!thread || said.some((comment) => markIn(comment).ownKey === key)) return;

    const body = withMark({ key, markdown: reply.markdown });
    // A new review would also submit the draft that the token's owner is writing.
    if (reviews.some(({ state, user }) => state === 'PENDING' && user?.id === this.ownId))
      return void (await api.write('POST', `issues/${number}/comments`, { body }, signal));
    const [{ path, position, original_position: removedLine }] = thread.comments;
    const comments = [{ path, body, new_position: position, old_position: removedLine }];
    const review = { event: 'COMMENT', commit_id: thread.review.commit_id, comments };
    await api.write('POST', `pulls/${number}/reviews`, review, signal);
  }

  async setComment(number: number, wanted: KeyedComment, signal?: AbortSignal): Promise<void> {
    const { api } = this;
    const markIn = await this.markReader();
    const existing = (await readComments(api, number, signal)).find((one) => markIn(one).ownKey === wanted.key);
    const body = withMark(wanted);
    if (!existing) await api.write('POST', `issues/${number}/comments`, { body }, signal);
    else if (existing.body.trim() !== body.trim())
      await api.write('PATCH', `issues/comments/${existing.id}`, { body }, signal);
  }

  /** The token may be a person's own, so a comment is ours only if it has both that author and a mark. */
  private async markReader() {
    this.ownId ??= (await this.api.get<User>('/user')).id;
    return ({ body, user }: Comment) => readMark(body, () => user?.id === this.ownId);
  }
}

function toReview(review: SubmittedReview): PortReview {
  const text = { body: cleanText(review.body), ownKey: null };
  return {
    ...toComment({ ...review, created_at: review.at.toISOString() }, text),
    verdict: review.verdict,
    commitSha: review.commit_id || null,
  };
}
