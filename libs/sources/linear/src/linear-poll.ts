import type { LinearDocument as Linear } from '@linear/sdk';
import type { FetchedItem, PartialPoll, PollOptions, PollPage, PollResult } from '#sources/port';
import { nextCursor, type LinearApi } from './linear-api.js';
import { CLOSED_STATE_TYPES, isArchivedOrTrashed, requireTeam, toFetchedItem } from './linear-items.js';
import { ISSUES, NEWS } from './linear-operations.js';
import { teamFilterOf, teamKeyIn, watchesTeam } from './linear-project.js';
import type { IssueStamp, Page } from './linear-shapes.js';

/** An update can surface in a list a little after its timestamp. */
const OVERLAP_MS = 60_000;

/** An issue that is deleted for good, or moved to a team that we cannot see, shows in no list of changes. */
const FULL_WALK_EVERY_MS = 6 * 3_600_000;

/** The size of a page of issues, so that one request reads them all. */
const IDS_PER_REQUEST = 50;

export interface LinearCursor {
  /** Linear's clock as the last poll began. */
  polledAt: number;
  fullWalkAt: number;
  /** The changes that were already handled, and that the next poll's overlap will list again. */
  seen: string[];
}

/** The next page of each list of changes. A list that is absent has been read to its end, or is not wanted. */
type NewsPages = Partial<Record<'own' | 'foreign' | 'comments', { after: string | null } | undefined>>;

/** Where a poll stands. It reads the changes, and then in a full walk the open issues. */
interface Position {
  /** The cursor that the poll will end with, as far as it is known. */
  next: LinearCursor;
  news: NewsPages;
  /** The next page of open issues, while there is one. */
  open?: { after: string | null } | undefined;
  isFullWalk: boolean;
}

const FIRST_PAGE = { after: null };

function pageAfter(page: Page<unknown> | undefined) {
  const after = nextCursor(page);
  return after ? { after } : undefined;
}

const markOf = (id: string, updatedAt: string | Date) => `${id} ${new Date(updatedAt).getTime()}`;

function inTeam({ project }: LinearApi): Pick<Linear.IssueFilter, 'team'> {
  const team = teamFilterOf(project);
  return team ? { team } : {};
}

async function readIssues(api: LinearApi, filter: Linear.IssueFilter, after: string | null = null) {
  const { data, clock } = await api.send(ISSUES, { filter: { ...filter, ...inTeam(api) }, after });
  const fetchedItems: FetchedItem[] = [];
  for (const issue of data.issues.nodes)
    if (!isArchivedOrTrashed(issue)) fetchedItems.push(await toFetchedItem(api, data.organization, issue));
  return { fetchedItems, clock, nextPage: pageAfter(data.issues) };
}

async function readOpenIssues(api: LinearApi, after: string | null) {
  const open = await readIssues(api, { state: { type: { nin: CLOSED_STATE_TYPES } } }, after);
  if (!after && !open.fetchedItems.length) await requireTeam(api);
  return open;
}

/** Reads only ids and times, since Linear charges for a whole page even when nothing has changed. */
async function readNews(api: LinearApi, since: Date, pages: NewsPages) {
  const team = teamFilterOf(api.project);
  const lately = { gte: since.toISOString() };
  const filters = {
    own: { ...inTeam(api), or: [{ updatedAt: lately }, { archivedAt: lately }] },
    // An issue that has left the team shows only among the other teams' changes.
    foreign: { updatedAt: lately, ...(team && { team: teamFilterOf(api.project, 'neq') }) },
    comments: { createdAt: lately, ...(team && { issue: inTeam(api) }) },
    team: team ?? {},
  };
  const { data, clock } = await api.send(NEWS, {
    ...filters,
    withOwn: !!pages.own,
    ownAfter: pages.own?.after ?? null,
    withForeign: !!pages.foreign,
    foreignAfter: pages.foreign?.after ?? null,
    withComments: !!pages.comments,
    commentsAfter: pages.comments?.after ?? null,
  });
  const { own, foreign, comments, watched } = data;
  if (watched && !watched.nodes.length) await requireTeam(api);
  const wasOurs = (ref: string) => watchesTeam(api.project, { key: teamKeyIn(ref) ?? '' });
  const movedOut = foreign?.nodes.filter((issue) => issue.previousIdentifiers.some(wasOurs)) ?? [];
  const updated = own?.nodes ?? [];
  return {
    clock,
    teamKey: watched?.nodes[0]?.key,
    nextPages: { own: pageAfter(own), foreign: pageAfter(foreign), comments: pageAfter(comments) },
    changed: updated.filter((issue) => !isArchivedOrTrashed(issue)),
    /** The issues that must be read singly, because they were removed or commented on. */
    singleReads: [
      ...[...updated.filter(isArchivedOrTrashed), ...movedOut].map(({ id, updatedAt }) => ({
        key: id,
        mark: `gone ${markOf(id, updatedAt)}`,
      })),
      ...(comments?.nodes ?? []).flatMap(({ id, issueId }) => (issueId ? [{ key: issueId, mark: id }] : [])),
    ],
  };
}

const hasNewsLeft = ({ news }: Position) => Object.values(news).some(Boolean);

function beginAt(clock: Date, cursor: LinearCursor | null): Position {
  const polledAt = clock.getTime();
  const isFullWalk = !cursor || polledAt - cursor.fullWalkAt > FULL_WALK_EVERY_MS;
  const next = { polledAt, fullWalkAt: isFullWalk ? polledAt : cursor.fullWalkAt, seen: [] };
  return { next, news: {}, open: isFullWalk ? FIRST_PAGE : undefined, isFullWalk };
}

type ReadPage = Omit<PollPage, 'clock'> & { position: Position; handled: string[] };

async function readOpenPage(api: LinearApi, from: Position | undefined): Promise<ReadPage> {
  const { fetchedItems, clock, nextPage } = await readOpenIssues(api, from?.open?.after ?? null);
  return { fetchedItems, alsoRead: [], handled: [], position: { ...(from ?? beginAt(clock, null)), open: nextPage } };
}

async function readChangesPage(
  api: LinearApi,
  cursor: LinearCursor,
  from: Position | undefined,
  { distrustCache, interests }: PollOptions,
): Promise<ReadPage> {
  const pages = from?.news ?? {
    own: FIRST_PAGE,
    foreign: teamFilterOf(api.project) && FIRST_PAGE,
    comments: interests.has('comment') ? FIRST_PAGE : undefined,
  };
  const news = await readNews(api, new Date(cursor.polledAt - OVERLAP_MS), pages);
  const { changed, singleReads } = news;

  const seen = new Set(cursor.seen);
  const isKnown = ({ id, updatedAt }: IssueStamp) => !distrustCache && seen.has(markOf(id, updatedAt));
  const unread = changed.filter((issue) => !isKnown(issue)).map(({ id }) => id);
  const fetchedItems: FetchedItem[] = [];
  for (let start = 0; start < unread.length; start += IDS_PER_REQUEST) {
    const ids = unread.slice(start, start + IDS_PER_REQUEST);
    fetchedItems.push(...(await readIssues(api, { id: { in: ids } })).fetchedItems);
  }
  const toRead = new Set(singleReads.filter(({ mark }) => !seen.has(mark)).map(({ key }) => key));
  return {
    fetchedItems,
    alsoRead: [...toRead].map((key) => ({ key, kind: 'issue' })),
    sourceName: news.teamKey,
    handled: [
      ...changed.filter(isKnown).map(({ id, updatedAt }) => markOf(id, updatedAt)),
      ...singleReads.map(({ mark }) => mark),
    ],
    position: { ...(from ?? beginAt(news.clock, cursor)), news: news.nextPages },
  };
}

export async function pollLinear(
  api: LinearApi,
  cursor: LinearCursor | null,
  options: PollOptions,
): Promise<PartialPoll | PollResult> {
  const from = options.position as Position | undefined;
  const { position, handled, ...found } =
    cursor && (!from || hasNewsLeft(from))
      ? await readChangesPage(api, cursor, from, options)
      : await readOpenPage(api, from);

  const { polledAt, seen } = position.next;
  // The times come from the read and not from the list, so a read that returned stale data is repeated.
  const lately = found.fetchedItems
    .filter(({ updatedAt }) => updatedAt.getTime() >= polledAt - OVERLAP_MS)
    .map(({ key, updatedAt }) => markOf(key, updatedAt));
  const next = { ...position.next, seen: [...seen, ...handled, ...lately] };
  const page = { ...found, clock: new Date(polledAt) };
  const changesFollow = hasNewsLeft(position);
  return changesFollow || position.open
    ? { ...page, position: { ...position, next }, changesFollow }
    : { ...page, cursor: next, listsAllOpen: position.isFullWalk };
}
