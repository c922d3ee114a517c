import { byUpdateTime, TrackerError, type FetchedItem, type PollOptions, type PollResult } from '#sources/port';
import type { Answer, GithubApi } from './github-api.js';
import { pollChecks, type CheckEtags } from './github-checks.js';
import { fetchedIssue, fetchedPull, type GithubIssue, type GithubPull } from './github-items.js';
import type { GithubProject } from './github-project.js';

/** An update can surface in a list a little after its timestamp. */
const OVERLAP_MS = 60_000;

/** A walk can skip an item that moves under it, and a deletion shows in no list of changes. */
const FULL_WALK_EVERY_MS = 6 * 3_600_000;

interface PageMark {
  url: string;
  etag: string | undefined;
  next: string | undefined;
  newest: number;
  oldest: number;
}

interface ListCursor {
  /** The newest update time seen. */
  watermark: number;
  pages: PageMark[];
  /** The list had not changed for longer than the overlap, so any later change must show on its first page. */
  settled: boolean;
}

export interface GithubCursor {
  issues: ListCursor;
  /** Absent while the repository has pull requests turned off. */
  pulls?: ListCursor | undefined;
  polledAt?: number;
  fullWalkAt: number;
  changedSinceFullWalk: boolean;
  checks?: CheckEtags;
}

/** The URL has no `since`, because one that changes at every poll never gets a 304, which costs no quota. */
const listUrl = (api: GithubApi, list: string, state: string) =>
  `${api.repo}/${list}?state=${state}&sort=updated&direction=desc&per_page=100`;

/** Reads a list, newest change first, until it is past the watermark. */
async function walkChanges<Raw extends { updated_at: string }>(
  api: GithubApi,
  list: string,
  cursor: ListCursor | undefined,
  distrustCache: boolean,
) {
  const entries: Raw[] = [];
  const pages: PageMark[] = [];
  let clock: Date | undefined;
  let url: string | undefined = listUrl(api, list, 'all');
  while (url) {
    const known: PageMark | undefined = distrustCache ? undefined : cursor?.pages.find((page) => page.url === url);
    const answer: Answer<Raw[]> = await api.get(url, { etag: known?.etag });
    clock ??= answer.clock;
    const unchanged = answer.status === 304 ? known : undefined;
    if (unchanged && cursor?.settled && !pages.length) return { entries, cursor, clock, reachedEnd: false };
    if (!unchanged) entries.push(...answer.data);
    const page: PageMark = unchanged ?? markPage(url, answer);
    pages.push(page);
    url = page.next;
    if (page.oldest < (cursor?.watermark ?? pages[0]!.newest) - OVERLAP_MS) break;
  }
  const watermark = Math.max(cursor?.watermark ?? 0, pages[0]!.newest);
  const settled = clock!.getTime() - watermark > OVERLAP_MS;
  return { entries, cursor: { watermark, pages, settled }, clock: clock!, reachedEnd: !url };
}

/** Undefined when pull requests are turned off. Their list's 404 would cost quota, so the repository is read instead. */
async function walkPulls(api: GithubApi, cursor: ListCursor | undefined, distrustCache: boolean) {
  const areOff = async () => (await api.readRepository()).has_pull_requests === false;
  if (api.repository?.has_pull_requests === false && (await areOff())) return undefined;
  try {
    return await walkChanges<GithubPull>(api, 'pulls', cursor, distrustCache);
  } catch (error) {
    if (error instanceof TrackerError && error.status === 404 && (await areOff())) return undefined;
    throw error;
  }
}

function markPage(url: string, { data, etag, next }: Answer<{ updated_at: string }[]>): PageMark {
  const times = data.length ? data.map((entry) => Date.parse(entry.updated_at)) : [0];
  return { url, etag, next, newest: Math.max(...times), oldest: Math.min(...times) };
}

export async function pollGithub(
  api: GithubApi,
  project: GithubProject,
  cursor: GithubCursor | null,
  { distrustCache, interests, openPulls: checked }: PollOptions,
): Promise<PollResult> {
  const lastPolledAt = cursor?.polledAt ?? Infinity;
  // This list has no count of comments or reviews, so one made in the second of the last update leaves its ETag as it is.
  const pullsMayHideChange = interests.size > 0 && !!cursor?.pulls && cursor.pulls.watermark >= lastPolledAt;
  const issues = await walkChanges<GithubIssue>(api, 'issues', cursor?.issues, distrustCache);
  const pulls = await walkPulls(api, cursor?.pulls, distrustCache || pullsMayHideChange);
  const now = issues.clock.getTime();

  // An idle repository is never walked again, so it costs no quota at all.
  const changed = !!cursor?.changedSinceFullWalk || issues.entries.length > 0 || !!pulls?.entries.length;
  const pullsWereSwitched = !pulls !== !cursor?.pulls;
  const fullWalk = !cursor || pullsWereSwitched || (changed && now - cursor.fullWalkAt > FULL_WALK_EVERY_MS);
  const stillToRead = ({ reachedEnd }: { reachedEnd: boolean }) => fullWalk && (cursor || !reachedEnd);
  const openIssues = stillToRead(issues) ? await api.all<GithubIssue>(listUrl(api, 'issues', 'open')) : [];
  const openPulls = pulls && stillToRead(pulls) ? await api.all<GithubPull>(listUrl(api, 'pulls', 'open')) : [];

  const latest = new Map<string, FetchedItem>();
  for (const issue of [...issues.entries, ...openIssues]) if (!issue.pull_request) keep(fetchedIssue(project, issue));
  for (const pull of [...(pulls?.entries ?? []), ...openPulls]) keep(fetchedPull(project, pull));
  function keep(fetched: FetchedItem) {
    latest.set(fetched.key, { ...fetched, mayHideChange: fetched.updatedAt.getTime() >= lastPolledAt });
  }

  const { marks, changedPulls } = await pollChecks(api, checked, cursor?.checks);
  const next: GithubCursor = {
    checks: marks,
    issues: issues.cursor,
    pulls: pulls?.cursor,
    polledAt: now,
    fullWalkAt: fullWalk ? now : cursor.fullWalkAt,
    changedSinceFullWalk: changed && !fullWalk,
  };
  const fetchedItems = [...latest.values()].sort(byUpdateTime);
  return {
    fetchedItems,
    sourceName: fetchedItems.at(-1)?.sourceName,
    cursor: next,
    clock: issues.clock,
    listsAllOpen: fullWalk,
    alsoRead: changedPulls,
  };
}
