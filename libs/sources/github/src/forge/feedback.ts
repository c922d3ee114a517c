import { cleanText } from '#rules';
import {
  ItemGone,
  readMark,
  withMark,
  type Comment,
  type KeyedComment,
  type PullSnapshot,
  type Review,
} from '#sources/port';
import type { GithubApi } from '../github-api.js';
import { allNodes, loginOf, type GithubGraphql } from '../github-graphql.js';
import { COMMENTS, RESOLVE_THREAD, REVIEWS, THREAD, THREADS } from '../github-operations.js';
import type * as Shape from '../github-shapes.js';

const VERDICTS: Record<Exclude<Shape.Review['state'], 'PENDING'>, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  COMMENTED: 'commented',
  DISMISSED: 'dismissed',
};

/** The token may be a person's own, so a comment is ours only if it has both that author and a mark. */
const markIn = ({ body, viewerDidAuthor }: Shape.Authored) => readMark(body, () => viewerDidAuthor);

function toComment(comment: Shape.Authored, at: string): Comment {
  const author = comment.author ? loginOf(comment.author) : '';
  return {
    id: String(comment.fullDatabaseId),
    author,
    authorName: author,
    isBot: comment.author?.__typename === 'Bot',
    url: comment.url,
    createdAt: new Date(at),
    updatedAt: new Date(comment.lastEditedAt ?? at),
    ...markIn(comment),
  };
}

/** Reads and writes a pull request's comments, reviews and threads. */
export class Feedback {
  constructor(
    private readonly api: GithubApi,
    private readonly graphql: GithubGraphql,
  ) {}

  /** Completes the first pages that came with the snapshot. GitHub shows the token's owner their own unsubmitted review. */
  async read(number: number, pull: Shape.Snapshot): Promise<Pick<PullSnapshot, 'comments' | 'reviews' | 'threads'>> {
    const threads: PullSnapshot['threads'] = [];
    for (const thread of await allNodes(pull.reviewThreads, this.pagesOf(THREADS, number))) {
      const comments = (await this.commentsOf(thread.id, thread.comments)).filter(({ state }) => state !== 'PENDING');
      if (!comments[0]) continue;
      threads.push({
        id: thread.id,
        path: cleanText(thread.path),
        line: thread.line ?? thread.originalLine,
        hunk: cleanText(comments[0].diffHunk),
        isResolved: thread.isResolved,
        isOutdated: thread.isOutdated,
        comments: comments.map((comment) => ({
          ...toComment(comment, comment.publishedAt ?? comment.createdAt),
          reviewId: comment.pullRequestReview && String(comment.pullRequestReview.fullDatabaseId),
        })),
      });
    }

    // GitHub wraps each reply in a review of its own.
    const replies = threads.flatMap(({ comments }) => comments).filter(({ ownKey }) => ownKey);
    const reviews = (await allNodes(pull.reviews, this.pagesOf(REVIEWS, number))).flatMap((review) => {
      const { state, submittedAt, commit } = review;
      if (state === 'PENDING' || !submittedAt) return [];
      if (replies.some(({ reviewId }) => reviewId === String(review.fullDatabaseId))) return [];
      return [{ ...toComment(review, submittedAt), verdict: VERDICTS[state], commitSha: commit?.oid ?? null }];
    });
    const comments = await allNodes(pull.comments, this.pagesOf(COMMENTS, number));
    return {
      threads,
      reviews: reviews.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime()),
      comments: comments.map((comment) => toComment(comment, comment.createdAt)),
    };
  }

  async reply(number: number, threadId: string, reply: KeyedComment, signal?: AbortSignal): Promise<void> {
    const comments = await this.commentsOf(threadId, (await this.thread(threadId, null, signal))?.comments, signal);
    if (!comments[0] || comments.some((comment) => markIn(comment).ownKey === reply.key)) return;
    // GitHub takes a reply only to a thread's first comment.
    const path = `${this.api.repo}/pulls/${number}/comments/${comments[0].fullDatabaseId}/replies`;
    await this.api.send('POST', path, { body: { body: withMark(reply) }, signal });
  }

  async resolve(threadId: string, signal?: AbortSignal): Promise<void> {
    const thread = await this.thread(threadId, null, signal);
    if (thread && !thread.isResolved) await this.graphql.mutate(RESOLVE_THREAD, { id: threadId }, signal);
  }

  async setComment(number: number, wanted: KeyedComment, signal?: AbortSignal): Promise<void> {
    const { api } = this;
    const readPage = this.pagesOf(COMMENTS, number, signal);
    const first = await readPage(null);
    if (!first) throw new ItemGone(`There is no pull request ${number}.`);
    const existing = (await allNodes(first, readPage)).find((comment) => markIn(comment).ownKey === wanted.key);
    const body = withMark(wanted);
    const call = { body: { body }, signal };
    if (!existing) await api.send('POST', `${api.repo}/issues/${number}/comments`, call);
    else if (existing.body.trim() !== body.trim())
      await api.send('PATCH', `${api.repo}/issues/comments/${existing.fullDatabaseId}`, call);
  }

  private pagesOf<Node>(
    operation: Shape.Operation<
      { repository: { pull: { list: Shape.Page<Node> } | null } },
      { repository: string; number: number; after: string | null }
    >,
    number: number,
    signal?: AbortSignal,
  ) {
    return async (after: string | null) =>
      (await this.graphql.query(operation, { number, after }, signal)).data.repository.pull?.list;
  }

  private async thread(id: string, after: string | null, signal?: AbortSignal) {
    return (await this.graphql.query(THREAD, { id, after }, signal)).data.thread;
  }

  private commentsOf(threadId: string, first: Shape.Page<Shape.ThreadComment> | undefined, signal?: AbortSignal) {
    return allNodes(first, async (after) => (await this.thread(threadId, after, signal))?.comments);
  }
}
