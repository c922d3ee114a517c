import { cleanText, THREAD_REPLY_KEY, type Item } from '#rules';
import { markOf, readMark, type FetchedOccurrence, type OccurrenceQuery } from '#sources/port';
import { CONDITIONAL, type GithubApi } from './github-api.js';
import { readFailedChecks } from './github-checks.js';
import type { Schemas } from './github-items.js';

async function readComments(
  api: GithubApi,
  item: Item,
  { since, effectIds }: OccurrenceQuery,
): Promise<FetchedOccurrence[]> {
  // The query starts a second early, since GitHub does not promise that `since` is inclusive.
  const from = new Date(Math.max(0, since.getTime() - 1000)).toISOString().replace(/\.\d+Z$/, 'Z');
  const path = `${api.repo}/issues/${item.number}/comments?per_page=100&since=${encodeURIComponent(from)}`;
  return (await api.all<Schemas['issue-comment']>(path)).map(({ id, user, body = '', html_url, created_at }) => {
    const effectId = effectIds.find((candidate) => body.startsWith(markOf(candidate)));
    return {
      type: 'comment',
      id: String(id),
      author: user?.login ?? '',
      url: html_url,
      label: '',
      at: new Date(created_at),
      effectId,
      body: cleanText(effectId ? body.slice(markOf(effectId).length) : body),
    };
  });
}

/** GitHub wraps each reply in a thread in an empty review. These are the ids of the reviews that hold a reply of ours. */
async function reviewsOfOurReplies(api: GithubApi, item: Item) {
  const path = `${api.repo}/pulls/${item.number}/comments?per_page=100`;
  const comments = await api.all<Schemas['review-comment']>(path, undefined, CONDITIONAL);
  const isOurs = ({ body }: { body: string }) => readMark(body, (key) => key.startsWith(THREAD_REPLY_KEY)).ownKey;
  return new Set(comments.filter(isOurs).map((comment) => String(comment.pull_request_review_id)));
}

async function readReviews(api: GithubApi, item: Item, { since }: OccurrenceQuery): Promise<FetchedOccurrence[]> {
  const reviews = await api.all<Schemas['pull-request-review']>(
    `${api.repo}/pulls/${item.number}/reviews?per_page=100`,
  );
  const mayBeReply = ({ state, body, submitted_at }: (typeof reviews)[number]) =>
    state === 'COMMENTED' && !body && Date.parse(submitted_at ?? '') >= since.getTime() - 1000;
  const ours = reviews.some(mayBeReply) ? await reviewsOfOurReplies(api, item) : undefined;
  return reviews.flatMap(({ id, user, body, state, html_url, submitted_at }): FetchedOccurrence[] => {
    if (!submitted_at || state === 'DISMISSED' || (!body && ours?.has(String(id)))) return [];
    const said = { author: user?.login ?? '', body: cleanText(body ?? ''), label: state.toLowerCase() };
    return [{ type: 'pr_review', id: String(id), ...said, url: html_url, at: new Date(submitted_at) }];
  });
}

export async function readOccurrences(
  api: GithubApi,
  item: Item,
  query: OccurrenceQuery,
): Promise<FetchedOccurrence[]> {
  const { interests } = query;
  const isPull = item.kind === 'pull_request';
  return [
    ...(interests.has('comment') ? await readComments(api, item, query) : []),
    ...(isPull && interests.has('pr_review') ? await readReviews(api, item, query) : []),
    ...(isPull && !item.isClosed && interests.has('check_failed') ? await readFailedChecks(api, item.headSha) : []),
  ].sort((a, b) => a.at.getTime() - b.at.getTime());
}
