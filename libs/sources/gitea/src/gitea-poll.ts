import type { FetchedItem, ItemAddress, PartialPoll, PollOptions, PollResult } from '#sources/port';
import type { GiteaApi, Page } from './gitea-api.js';
import { fetchedIssue, fetchedPull, hasIssues, hasPulls, readPull } from './gitea-items.js';
import type { Issue, Pull } from './gitea-shapes.js';
import { readFailures } from './gitea-statuses.js';

/** A change is dated before its transaction commits, so it can surface in a list a little after its time. */
const OVERLAP_MS = 60_000;

/** A pull request that is read this long after its update time has no further change under that time. */
const SETTLED_MS = 5000;

/** Deleting an item, and renaming or deleting a label, show in no list of changes. */
const FULL_WALK_EVERY_MS = 3_600_000;

export interface GiteaCursor {
  /** The newest update time seen, and never later than `polledAt`. */
  watermark: number;
  polledAt: number;
  fullWalkAt: number;
  /** The update times, by number, of the pull requests within the overlap that need not be read again. */
  settledPulls: Record<number, string>;
  /** The ids of each open pull request's failed statuses, by key. */
  failures: Record<string, string>;
}

/** Where a poll stands. It reads the changes, and then in a full walk the open items. */
interface Position {
  /** The first of them is being read. */
  lists: ('changes' | 'issues' | 'pulls')[];
  page: number;
  /** The length of that list, as the last page gave it. */
  total: number;
  isFullWalk: boolean;
  sourceName: string;
  next: Omit<GiteaCursor, 'failures'>;
}

async function begin(api: GiteaApi, cursor: GiteaCursor | null): Promise<Position> {
  const repository = await api.locate();
  const now = repository.clock.getTime();
  const isFullWalk = !cursor || Math.abs(now - cursor.fullWalkAt) > FULL_WALK_EVERY_MS;
  const lists: Position['lists'] = cursor ? ['changes'] : [];
  // With both kinds turned off, the list of issues is still asked for, and its refusal is the project's error.
  if (isFullWalk && (hasIssues(repository) || !hasPulls(repository))) lists.push('issues');
  if (isFullWalk && hasPulls(repository)) lists.push('pulls');
  const watermark = Math.min(cursor?.watermark ?? now, now);
  const next = { watermark, polledAt: now, fullWalkAt: isFullWalk ? now : cursor.fullWalkAt, settledPulls: {} };
  return { lists, page: 1, total: 0, isFullWalk, sourceName: repository.full_name, next };
}

/** Gitea sorts this list by creation, whatever is asked, so all of it is read. It has too little of a pull request. */
async function readChanges(api: GiteaApi, cursor: GiteaCursor, { page, next }: Position, distrustCache: boolean) {
  const since = new Date(Math.min(cursor.watermark, next.polledAt) - OVERLAP_MS).toISOString();
  const listed = await api.page<Issue>(`${api.repo}/issues?state=all&since=${since}`, page);
  const found: FetchedItem[] = [];
  for (const issue of listed.data) {
    const { number, updated_at: updated } = issue;
    next.watermark = Math.min(Math.max(next.watermark, Date.parse(updated)), next.polledAt);
    if (!issue.pull_request) {
      found.push(fetchedIssue(api, issue));
      continue;
    }
    if (Date.parse(updated) + SETTLED_MS < next.polledAt) next.settledPulls[number] = updated;
    const pull = (distrustCache || cursor.settledPulls[number] !== updated) && (await readPull(api, number));
    if (pull) found.push(await fetchedPull(api, pull));
  }
  return { ...listed, data: found };
}

async function readOpen(api: GiteaApi, { lists: [list], page }: Position): Promise<Page<FetchedItem>> {
  if (list === 'issues') {
    const issues = await api.page<Issue>(`${api.repo}/issues?state=open&type=issues`, page);
    return { ...issues, data: issues.data.map((issue) => fetchedIssue(api, issue)) };
  }
  const pulls = await api.page<Pull>(`${api.repo}/pulls?state=open`, page);
  const found: FetchedItem[] = [];
  for (const pull of pulls.data) found.push(await fetchedPull(api, pull));
  return { ...pulls, data: found };
}

/** A status does not change its pull request's update time, so each open one's head is asked about. */
async function pollFailures(api: GiteaApi, pulls: PollOptions['openPulls'], known: GiteaCursor['failures'] = {}) {
  const failures: GiteaCursor['failures'] = {};
  const alsoRead: ItemAddress[] = [];
  for (const { key, headSha } of pulls) {
    const ids = (await readFailures(api, headSha)).map(({ id }) => id).sort();
    if (!ids.length) continue;
    failures[key] = ids.join();
    if (failures[key] !== known[key]) alsoRead.push({ key, kind: 'pull_request' });
  }
  return { failures, alsoRead };
}

/** Reads one page of a poll. */
export async function pollGitea(
  api: GiteaApi,
  cursor: GiteaCursor | null,
  options: PollOptions,
): Promise<PartialPoll | PollResult> {
  const given = options.position as Position | undefined;
  if (given) await api.locate();
  const position = given ? structuredClone(given) : await begin(api, cursor);
  const { lists, next } = position;
  const {
    data,
    total = 0,
    hasMore,
  } = cursor && lists[0] === 'changes'
    ? await readChanges(api, cursor, position, options.distrustCache)
    : await readOpen(api, position);

  // When items leave a list, later ones move up onto pages that were already read.
  const lost = position.page > 1 ? position.total - total : 0;
  if (lost > 0)
    Object.assign(position, { page: Math.max(1, position.page - Math.ceil(lost / (data.length || 1))), total });
  else if (hasMore) Object.assign(position, { page: position.page + 1, total });
  else Object.assign(position, { lists: lists.slice(1), page: 1, total: 0 });

  const page = {
    fetchedItems: data
      // What has changed since a first poll began is left to the next poll, which does not take it for backlog.
      .filter(({ updatedAt }) => cursor ?? updatedAt.getTime() <= next.polledAt)
      .map((fetched) => ({ ...fetched, mayHideChange: fetched.updatedAt.getTime() >= (cursor?.polledAt ?? Infinity) })),
    sourceName: position.sourceName,
    clock: new Date(next.polledAt),
  };
  const [following] = position.lists;
  if (following) return { ...page, alsoRead: [], position, changesFollow: following === 'changes' };
  const { failures, alsoRead } = await pollFailures(api, options.openPulls, cursor?.failures);
  return { ...page, alsoRead, cursor: { ...next, failures }, listsAllOpen: position.isFullWalk };
}
