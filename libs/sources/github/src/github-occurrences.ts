import { cleanText, type Item } from '#rules';
import { markOf, type FetchedOccurrence, type OccurrenceQuery } from '#sources/port';
import type { GithubApi } from './github-api.js';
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

async function readReviews(api: GithubApi, item: Item): Promise<FetchedOccurrence[]> {
  const reviews = await api.all<Schemas['pull-request-review']>(
    `${api.repo}/pulls/${item.number}/reviews?per_page=100`,
  );
  return reviews.flatMap(({ id, user, body, state, html_url, submitted_at }): FetchedOccurrence[] => {
    if (!submitted_at || state === 'DISMISSED') return [];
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
    ...(isPull && interests.has('pr_review') ? await readReviews(api, item) : []),
    ...(isPull && !item.isClosed && interests.has('check_failed') ? await readFailedChecks(api, item.headSha) : []),
  ].sort((a, b) => a.at.getTime() - b.at.getTime());
}
