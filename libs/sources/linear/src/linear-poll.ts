import type { LinearDocument as Linear } from '@linear/sdk';
import { byUpdateTime, type FetchedItem, type PollOptions, type PollResult } from '#sources/port';
import { allPages, nextCursor, type LinearApi } from './linear-api.js';
import { CLOSED_STATE_TYPES, isArchivedOrTrashed, requireTeam, toFetchedItem } from './linear-items.js';
import { ISSUES, NEWS } from './linear-operations.js';
import { teamFilterOf, teamKeyIn, watchesTeam } from './linear-project.js';
import type { CommentStamp, ForeignIssue, IssueStamp } from './linear-shapes.js';

/** An update can surface in a list a little after its timestamp. */
const OVERLAP_MS = 60_000;

/** An issue that is deleted for good, or moved to a team that we cannot see, shows in no list of changes. */
const FULL_WALK_EVERY_MS = 6 * 3_600_000;

const IDS_PER_REQUEST = 50;

export interface LinearCursor {
  /** Linear's clock as the last poll began. */
  polledAt: number;
  fullWalkAt: number;
  /** The changes that were already handled, and that the next poll's overlap will list again. */
  seen: string[];
}

const markOf = (id: string, updatedAt: string | Date) => `${id} ${new Date(updatedAt).getTime()}`;

function inTeam({ project }: LinearApi): Pick<Linear.IssueFilter, 'team'> {
  const team = teamFilterOf(project);
  return team ? { team } : {};
}

async function readIssues(api: LinearApi, filter: Linear.IssueFilter) {
  let clock: Date | undefined;
  const fetchedItems = await allPages(async (after) => {
    const answer = await api.send(ISSUES, { filter: { ...filter, ...inTeam(api) }, after });
    clock ??= answer.clock;
    const { organization, issues } = answer.data;
    const nodes: FetchedItem[] = [];
    for (const issue of issues.nodes)
      if (!isArchivedOrTrashed(issue)) nodes.push(await toFetchedItem(api, organization, issue));
    return { ...issues, nodes };
  });
  return { fetchedItems, clock: clock! };
}

async function readOpenIssues(api: LinearApi) {
  const open = await readIssues(api, { state: { type: { nin: CLOSED_STATE_TYPES } } });
  if (!open.fetchedItems.length) await requireTeam(api);
  return open;
}

/** Reads only ids and times, since Linear charges for a whole page even when nothing has changed. */
async function readChanges(api: LinearApi, since: Date, withComments: boolean) {
  const team = teamFilterOf(api.project);
  const lately = { gte: since.toISOString() };
  const filters = {
    own: { ...inTeam(api), or: [{ updatedAt: lately }, { archivedAt: lately }] },
    // An issue that has left the team shows only among the other teams' changes.
    foreign: { updatedAt: lately, ...(team && { team: teamFilterOf(api.project, 'neq') }) },
    comments: { createdAt: lately, ...(team && { issue: inTeam(api) }) },
    team: team ?? {},
  };
  const news = { own: [] as IssueStamp[], foreign: [] as ForeignIssue[], comments: [] as CommentStamp[] };
  let wanted = { withOwn: true, withForeign: !!team, withComments };
  let cursors: Record<'ownAfter' | 'foreignAfter' | 'commentsAfter', string | null> = {
    ownAfter: null,
    foreignAfter: null,
    commentsAfter: null,
  };
  let clock: Date | undefined;
  let teamKey: string | undefined;
  while (Object.values(wanted).includes(true)) {
    const answer = await api.send(NEWS, { ...filters, ...wanted, ...cursors });
    clock ??= answer.clock;
    const { own, foreign, comments, watched } = answer.data;
    if (watched && !watched.nodes.length) await requireTeam(api);
    teamKey ??= watched?.nodes[0]?.key;
    news.own.push(...(own?.nodes ?? []));
    news.foreign.push(...(foreign?.nodes ?? []));
    news.comments.push(...(comments?.nodes ?? []));
    cursors = { ownAfter: nextCursor(own), foreignAfter: nextCursor(foreign), commentsAfter: nextCursor(comments) };
    wanted = {
      withOwn: !!cursors.ownAfter,
      withForeign: !!cursors.foreignAfter,
      withComments: !!cursors.commentsAfter,
    };
  }
  const wasOurs = (ref: string) => watchesTeam(api.project, { key: teamKeyIn(ref) ?? '' });
  const movedOut = news.foreign.filter((issue) => issue.previousIdentifiers.some(wasOurs));
  return {
    clock: clock!,
    teamKey,
    changed: news.own.filter((issue) => !isArchivedOrTrashed(issue)),
    /** The issues that must be read singly, because they were removed or commented on. */
    singleReads: [
      ...[...news.own.filter(isArchivedOrTrashed), ...movedOut].map(({ id, updatedAt }) => ({
        key: id,
        mark: `gone ${markOf(id, updatedAt)}`,
      })),
      ...news.comments.flatMap(({ id, issueId }) => (issueId ? [{ key: issueId, mark: id }] : [])),
    ],
  };
}

export async function pollLinear(
  api: LinearApi,
  cursor: LinearCursor | null,
  { distrustCache, interests }: PollOptions,
): Promise<PollResult> {
  const seen = new Set(cursor?.seen);
  const news = cursor && (await readChanges(api, new Date(cursor.polledAt - OVERLAP_MS), interests.has('comment')));
  const fullWalk = !news || news.clock.getTime() - cursor.fullWalkAt > FULL_WALK_EVERY_MS;
  const open = fullWalk ? await readOpenIssues(api) : undefined;
  const { clock } = news ?? open!;

  const { changed = [], singleReads = [] } = news ?? {};
  const latest = new Map(open?.fetchedItems.map((fetched) => [fetched.key, fetched]));
  const isKnown = ({ id, updatedAt }: IssueStamp) => !distrustCache && seen.has(markOf(id, updatedAt));
  const unread = changed.filter((issue) => !isKnown(issue) && !latest.has(issue.id)).map(({ id }) => id);
  for (let start = 0; start < unread.length; start += IDS_PER_REQUEST) {
    const { fetchedItems } = await readIssues(api, { id: { in: unread.slice(start, start + IDS_PER_REQUEST) } });
    for (const fetched of fetchedItems) latest.set(fetched.key, fetched);
  }
  const fetchedItems = [...latest.values()].sort(byUpdateTime);

  const next: LinearCursor = {
    polledAt: clock.getTime(),
    fullWalkAt: cursor && !fullWalk ? cursor.fullWalkAt : clock.getTime(),
    seen: [
      ...changed.filter(isKnown).map(({ id, updatedAt }) => markOf(id, updatedAt)),
      // The times come from the read and not from the list, so a read that returned stale data is repeated.
      ...fetchedItems
        .filter(({ updatedAt }) => updatedAt.getTime() >= clock.getTime() - OVERLAP_MS)
        .map(({ key, updatedAt }) => markOf(key, updatedAt)),
      ...singleReads.map(({ mark }) => mark),
    ],
  };
  const toRead = new Set(singleReads.filter(({ mark }) => !seen.has(mark)).map(({ key }) => key));
  const alsoRead = [...toRead].map((key) => ({ key, kind: 'issue' as const }));
  return { fetchedItems, cursor: next, clock, listsAllOpen: fullWalk, alsoRead, sourceName: news?.teamKey };
}
