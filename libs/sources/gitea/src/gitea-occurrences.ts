import { cleanText, type Item } from '#rules';
import { readFirstMark, type FetchedOccurrence, type OccurrenceQuery } from '#sources/port';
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

function commentsIn(timeline: TimelineEntry[], effectIds: readonly string[]): FetchedOccurrence[] {
  const comments = timeline.filter(({ type }) => type === 'comment');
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
  const found: FetchedOccurrence[] = [
    ...(interests.has('comment') ? commentsIn(timeline, effectIds) : []),
    ...submittedReviews(reviews, timeline)
      .filter(({ verdict }) => verdict !== 'dismissed')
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
