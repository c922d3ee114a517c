import { TrackerError, type PartialPoll, type PollOptions, type PollResult } from '#sources/port';
import type { Answer, GithubApi } from './github-api.js';
import { pollChecks, type CheckEtags } from './github-checks.js';
import { fetchedIssue, fetchedPull, type GithubIssue, type GithubPull } from './github-items.js';
import type { GithubProject } from './github-project.js';

/** An update can surface in a list a little after its timestamp. */
const OVERLAP_MS = 60_000;

/** A deletion shows in no list of changes, and a walk can skip an item because of one. */
const FULL_WALK_EVERY_MS = 6 * 3_600_000;

const LISTS = ['issues', 'pulls'] as const;
type List = (typeof LISTS)[number];
type Entry = GithubIssue | GithubPull;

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
  /** When the last full walk read its last page by number. An item that was closed until then may have made it skip another. */
  offsetsReadAt?: number | undefined;
  changedSinceFullWalk: boolean;
  checks?: CheckEtags;
}

interface Page {
  list: List;
  /** Changes are found in the list of all items. */
  state: 'all' | 'open';
  url: string;
}

/** Where a poll stands. It reads the changes of both lists, and then in a full walk their open items. */
interface Position {
  /** The URLs hold only while the repository is reached at this address. */
  address: string;
  /** The next page of each list that is still to be read. */
  toRead: Page[];
  /** The lists' next cursors, as far as their changes have been read. */
  lists: Partial<Record<List, ListCursor | undefined>>;
  polledAt?: number;
  changed: boolean;
  isFullWalk: boolean;
  offsetsReadAt?: number;
}

/** The URL has no `since`, because one that changes at every poll never gets a 304, which costs no quota. */
const firstPage = (api: GithubApi, list: List, state: Page['state']): Page => ({
  list,
  state,
  url: `${api.repo}/${list}?state=${state}&sort=updated&direction=desc&per_page=100`,
});

/** GitHub pages pull requests by number. It pages issues with a cursor, which no change to the list disturbs. */
const isByOffset = ({ url }: Page) => /[?&]page=/.test(url) && !/[?&]after=/.test(url);

function markPage(url: string, { data, etag, next }: Answer<Entry[]>): PageMark {
  const times = data.length ? data.map((entry) => Date.parse(entry.updated_at)) : [0];
  return { url, etag, next, newest: Math.max(...times), oldest: Math.min(...times) };
}

/** Reads one page of a poll, and moves a copy of its position on. */
class PageReader {
  readonly position: Position;

  constructor(
    private readonly api: GithubApi,
    private readonly cursor: GithubCursor | null,
    private readonly options: PollOptions,
  ) {
    const address = api.baseUrl + api.repo;
    const given = options.position as Position | undefined;
    const toRead = LISTS.map((list) => firstPage(api, list, 'all'));
    const changed = !!cursor?.changedSinceFullWalk;
    this.position =
      given?.address === address ? structuredClone(given) : { address, toRead, lists: {}, changed, isFullWalk: false };
  }

  async read(): Promise<{ list: List; entries: Entry[] }> {
    const page = this.position.toRead.shift()!;
    const read = () => (page.state === 'all' ? this.readChanges(page) : this.readOpen(page));
    const entries = await (page.list === 'pulls' ? this.unlessPullsAreOff(read) : read());
    if (page.state === 'all' && !this.position.toRead.length) this.planFullWalk();
    return { list: page.list, entries };
  }

  /** A list is read, newest change first, until it is past the watermark. */
  private async readChanges(page: Page): Promise<Entry[]> {
    const { position } = this;
    const { list, url } = page;
    const before = this.cursor?.[list];
    const known = this.distrustsCache(list) ? undefined : before?.pages.find((mark) => mark.url === url);
    const answer = await this.api.get<Entry[]>(url, { etag: known?.etag });
    position.polledAt ??= answer.clock.getTime();
    const unchanged = answer.status === 304 ? known : undefined;
    if (unchanged && before?.settled && !position.lists[list]) {
      position.lists[list] = before;
      return [];
    }

    const mark = unchanged ?? markPage(url, answer);
    const watermark = Math.max(before?.watermark ?? 0, mark.newest);
    const settled = answer.clock.getTime() - watermark > OVERLAP_MS;
    const walked = (position.lists[list] ??= { watermark, pages: [], settled });
    walked.pages.push(mark);
    const isPastWatermark = mark.oldest < (before ?? walked).watermark - OVERLAP_MS;
    if (mark.next && !isPastWatermark) position.toRead.unshift({ ...page, url: mark.next });
    const entries = unchanged ? [] : answer.data;
    position.changed ||= entries.length > 0;
    position.isFullWalk ||= entries.some((entry) => this.wasClosedDuringLastWalk(entry));
    return entries;
  }

  private async readOpen(page: Page): Promise<Entry[]> {
    const { data, next, clock } = await this.api.get<Entry[]>(page.url);
    if (isByOffset(page)) this.position.offsetsReadAt = clock.getTime();
    if (next) this.position.toRead.unshift({ ...page, url: next });
    if (this.cursor) return data;
    // What has changed since a first poll began is left to the next poll, which does not take it for backlog.
    const watermark = this.position.lists[page.list]?.watermark ?? Infinity;
    return data.filter((entry) => Date.parse(entry.updated_at) < watermark);
  }

  /** Closing it moved the later items up, and so perhaps one of them onto a page that had been read. */
  private wasClosedDuringLastWalk({ closed_at: closed }: Entry): boolean {
    const { fullWalkAt = Infinity, offsetsReadAt = -Infinity } = this.cursor ?? {};
    return !!closed && Date.parse(closed) >= fullWalkAt && Date.parse(closed) < offsetsReadAt + 1000;
  }

  /** The list's 404 would cost quota, so the repository is read instead. */
  private async unlessPullsAreOff(read: () => Promise<Entry[]>): Promise<Entry[]> {
    const { api } = this;
    const areOff = async () => (await api.readRepository()).has_pull_requests === false;
    try {
      if (api.repository?.has_pull_requests !== false || !(await areOff())) return await read();
    } catch (error) {
      if (!(error instanceof TrackerError && error.status === 404 && (await areOff()))) throw error;
    }
    this.position.lists.pulls = undefined;
    return [];
  }

  private distrustsCache(list: List): boolean {
    const { distrustCache, interests } = this.options;
    const { pulls, polledAt = Infinity } = this.cursor ?? {};
    // This list has no count of comments or reviews, so one made in the second of the last update leaves its ETag as it is.
    const mayHideChange = list === 'pulls' && interests.size > 0 && !!pulls && pulls.watermark >= polledAt;
    return distrustCache || mayHideChange;
  }

  /** An idle repository is never walked again, so it costs no quota at all. */
  private planFullWalk(): void {
    const { cursor, position } = this;
    const { lists, changed, polledAt = 0 } = position;
    const pullsWereSwitched = !lists.pulls !== !cursor?.pulls;
    position.isFullWalk ||=
      !cursor || pullsWereSwitched || (changed && polledAt - cursor.fullWalkAt > FULL_WALK_EVERY_MS);
    if (!position.isFullWalk) return;
    // A first poll that has read a list to its end has seen all of its items.
    const stillToRead = LISTS.filter((list) => lists[list] && (cursor ?? lists[list].pages.at(-1)?.next));
    position.toRead = stillToRead.map((list) => firstPage(this.api, list, 'open'));
  }
}

export async function pollGithub(
  api: GithubApi,
  project: GithubProject,
  cursor: GithubCursor | null,
  options: PollOptions,
): Promise<PartialPoll | PollResult> {
  const reader = new PageReader(api, cursor, options);
  const { list, entries } = await reader.read();
  const { position } = reader;
  const { toRead, lists, polledAt = 0, changed, isFullWalk } = position;

  const found =
    list === 'pulls'
      ? (entries as GithubPull[]).map((pull) => fetchedPull(project, pull))
      : (entries as GithubIssue[]).flatMap((issue) => (issue.pull_request ? [] : fetchedIssue(project, issue)));
  const lastPolledAt = cursor?.polledAt ?? Infinity;
  const page = {
    fetchedItems: found.map((fetched) => ({ ...fetched, mayHideChange: fetched.updatedAt.getTime() >= lastPolledAt })),
    sourceName: found[0]?.sourceName,
    clock: new Date(polledAt),
  };
  if (toRead[0]) return { ...page, alsoRead: [], position, changesFollow: toRead[0].state === 'all' };

  const { marks, changedPulls } = await pollChecks(api, options.openPulls, cursor?.checks);
  const next: GithubCursor = {
    checks: marks,
    issues: lists.issues!,
    pulls: lists.pulls,
    polledAt,
    fullWalkAt: cursor && !isFullWalk ? cursor.fullWalkAt : polledAt,
    offsetsReadAt: (isFullWalk ? position : cursor)?.offsetsReadAt,
    changedSinceFullWalk: changed && !isFullWalk,
  };
  return { ...page, alsoRead: changedPulls, cursor: next, listsAllOpen: isFullWalk };
}
