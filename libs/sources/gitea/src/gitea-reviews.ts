import { includesName } from '#rules';
import { ignoreStatus, withoutOwner, type Review as PortReview } from '#sources/port';
import type { GiteaApi } from './gitea-api.js';
import type { Review, TimelineEntry } from './gitea-shapes.js';
import { readTimeline } from './gitea-timeline.js';

const VERDICTS: Partial<Record<Review['state'], PortReview['verdict']>> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changes-requested',
  COMMENT: 'commented',
};

export const readReviews = (api: GiteaApi, number: number) => api.all<Review>(`${api.repo}/pulls/${number}/reviews`);

export const isRequest = ({ state }: Review) => state === 'REQUEST_REVIEW';

export const isSubmitted = ({ state }: Review) => state in VERDICTS;

export interface SubmittedReview extends Review {
  verdict: PortReview['verdict'];
  at: Date;
}

/** Oldest first. Only the timeline has the time at which a review that began as a draft was submitted. */
export function submittedReviews(reviews: readonly Review[], timeline: readonly TimelineEntry[]): SubmittedReview[] {
  const entryOf = (type: string, { id }: Review) =>
    timeline.findLast((entry) => entry.type === type && entry.review_id === id);
  // Gitea also calls a verdict dismissed when its author has only given a newer one.
  const isReplaced = ({ id, user }: Review) =>
    reviews.some(
      (later) =>
        later.id > id &&
        later.user?.id === user?.id &&
        !later.dismissed &&
        isSubmitted(later) &&
        later.state !== 'COMMENT',
    );
  const isDismissed = (review: Review) =>
    review.dismissed && (!!entryOf('dismiss_review', review) || !isReplaced(review));
  return reviews
    .filter(isSubmitted)
    .map((review) => ({
      ...review,
      verdict: isDismissed(review) ? 'dismissed' : VERDICTS[review.state]!,
      at: new Date(entryOf('review', review)?.created_at ?? review.submitted_at),
    }))
    .sort((a, b) => a.at.getTime() - b.at.getTime());
}

/**
 * The requests that no review has answered. A pull request's `requested_reviewers` also lists everyone who has reviewed,
 * and a request stays in the list of reviews when the answer had comments on lines.
 */
export function pendingRequests(reviews: readonly Review[], timeline: readonly TimelineEntry[]): Review[] {
  // A draft that is begun through the API has an entry in the timeline too.
  const submitted = reviews.filter(isSubmitted).map(({ id }) => id);
  const isAnswered = ({ user }: Review) =>
    !!user &&
    timeline.findLast(
      (entry) =>
        (entry.type === 'review' && entry.user?.id === user.id && submitted.includes(entry.review_id)) ||
        (entry.type === 'review_request' && entry.assignee?.id === user.id),
    )?.type === 'review';
  return reviews.filter((review) => isRequest(review) && !isAnswered(review));
}

/** As `pendingRequests`, reading the timeline only if someone who is asked has reviewed. */
export async function readRequests(api: GiteaApi, number: number) {
  const reviews = await readReviews(api, number);
  const requests = reviews.filter(isRequest);
  const hasReviewed = ({ user }: Review) => reviews.some((one) => isSubmitted(one) && one.user?.id === user?.id);
  const pending = pendingRequests(reviews, requests.some(hasReviewed) ? await readTimeline(api, number) : []);
  return { pending, answered: requests.filter((request) => !pending.includes(request)) };
}

/** Gitea stops at the first name that it cannot ask, so each is asked by itself. */
export async function requestReviewers(api: GiteaApi, number: number, names: readonly string[], signal?: AbortSignal) {
  const refused: string[] = [];
  if (!names.length) return { refused };
  const answered = (await readRequests(api, number)).answered.flatMap(({ user }) => user?.login ?? []);
  const path = `pulls/${number}/requested_reviewers`;
  for (const name of names) {
    const isTeam = name.includes('/');
    const body = isTeam ? { team_reviewers: [withoutOwner(name)] } : { reviewers: [name] };
    // Gitea ignores a new request while it still holds the one that was answered.
    if (includesName(answered, name)) await api.write('DELETE', path, body, signal).catch(ignoreStatus(422));
    const asked = await api.write('POST', path, body, signal).catch(ignoreStatus(404, 422));
    // A repository that is no organization's passes over a team without an error.
    const isAsked =
      asked !== undefined &&
      (!isTeam ||
        includesName(
          (await readRequests(api, number)).pending.flatMap(({ team }) => team?.name ?? []),
          withoutOwner(name),
        ));
    if (!isAsked) refused.push(name);
  }
  return { refused };
}
