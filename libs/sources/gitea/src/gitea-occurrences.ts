import { cleanText, THREAD_REPLY_KEY, type Item } from '#rules';
import { readFirstMark, readMark, type FetchedOccurrence, type OccurrenceQuery } from '#sources/port';
import { readThreads } from './forge/threads.js';
import { unlessGone, type GiteaApi } from './gitea-api.js';
import { readReviews, submittedReviews } from './gitea-reviews.js';
import type { Comment, TimelineEntry } from './gitea-shapes.js';
import { readFailures } from './gitea-statuses.js';
import { loginOf, readTimeline } from './gitea-timeline.js';

const madeBy = ({ id, user, html_url: url }: Pick<Comment, 'id' | 'user' | 'html_url'>) => ({
  id: String(id),
  author: loginOf(user),
  url,
});

const isOurReply = ({ body }: { body: string }) => !!readMark(body, (key) => key.startsWith(THREAD_REPLY_KEY)).ownKey;

function commentsIn(timeline: TimelineEntry[], effectIds: readonly string[]): FetchedOccurrence[] {
  const comments = timeline.filter((entry) => entry.type === 'comment' && !isOurReply(entry));
  return comments.map((comment) => {
    const { body, ownKey } = readFirstMark(comment, comments, effectIds);
    const at = new Date(comment.created_at);
    return { type: 'comment', ...madeBy(comment), body, label: '', at, effectId: ownKey ?? undefined };
  });
}

export async function readOccurrences(api: GiteaApi, item: Item, { interests, effectIds }: OccurrenceQuery) {
  const number = item.number!;
  const isPull = item.kind === 'pull_request';
  // The reviews are read first, so that the timeline has the submission of each.
  const reviews = isPull && interests.has('pr_review') ? await readReviews(api, number) : [];
  const needsTimeline = interests.has('comment') || reviews.length > 0;
  const timeline = (needsTimeline ? await readTimeline(api, number).catch(unlessGone) : undefined) ?? [];
  // Each reply of ours in a thread is an empty review of its own.
  const threads = await readThreads(
    api,
    number,
    reviews.filter(({ state, body }) => state === 'COMMENT' && !body),
  );
  const ours = threads.flatMap(({ review, comments }) => (comments.every(isOurReply) ? review.id : []));
  const found: FetchedOccurrence[] = [
    ...(interests.has('comment') ? commentsIn(timeline, effectIds) : []),
    ...submittedReviews(reviews, timeline)
      .filter(({ id, verdict }) => verdict !== 'dismissed' && !ours.includes(id))
      .map((review) => ({
        type: 'pr_review' as const,
        ...madeBy(review),
        body: cleanText(review.body),
        label: review.verdict.replace('-', '_'),
        at: review.at,
      })),
    ...(isPull && !item.isClosed && interests.has('check_failed') ? await readFailures(api, item.headSha) : []),
  ];
  return found.sort((a, b) => a.at.getTime() - b.at.getTime());
}
