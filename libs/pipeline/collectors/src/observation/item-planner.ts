import { Injectable } from '@nestjs/common';
import type { Project, StoredItem } from '#domain/projects';
import { Runs } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import type { RouteWork } from '#pipeline/routing';
import { PARALLAX } from '#platform/events';
import { editsBetween, STATUS_COMMENT_KEY, type Item } from '#rules';
import type { FetchedItem, FetchedOccurrence, HistoryEntry, Tracker } from '#sources/port';
import { closingOf, type Closing } from '../closing/closed-items.js';
import { MergedWork } from '../closing/merged-work.js';
import { AgentAccounts } from './agent-accounts.js';
import { asOwn, identifyAuthor, type AttributionContext, type ChangeAuthor } from './attribution.js';
import { isSameItem } from './comparison.js';
import { keepsUpWith } from './history.js';
import { HistoryAttribution, type Attribution } from './history-attribution.js';
import {
  eventsOfChange,
  eventsOfNewItem,
  eventsOfOldItem,
  occurrenceEvent,
  rearmEvent,
  removedResultMarker,
  survivingMarker,
  type ItemPlan,
  type PlannedEvent,
} from './observation-plan.js';
import { awaitsHiddenChanges, interestsOf, newOccurrences, type Listening } from './occurrences.js';

/** The circumstances of some pages of a poll, or of one read of a single item. */
export interface TrackerRead {
  project: Project;
  tracker: Tracker;
  listening: Listening;
  cause: 'poll' | 'read';
  /** The stamp that was drawn before the tracker was asked. */
  stamp: number;
  /** The backlog's events get this id, so that many requests from it are held together. */
  batch: string;
  /** A closed item that has not changed since this time is not stored. */
  watchedSince: Date;
  /** What was created before this is backlog. */
  newSince: Date;
  /** Backlog that was updated from this time on has its history read, for what it has gained since watching began. */
  changedSince: Date;
  /** For a single read: whether to read the history in any case, and whether to read again if the history lags. */
  suspectHistory?: boolean | undefined;
  waitsForHistory?: boolean;
  /** The history that was fetched together with the item, and so may be a moment older than it. */
  earlyHistory?: HistoryEntry[] | undefined;
}

export const isBacklogItem = (read: TrackerRead, { createdAt }: FetchedItem, row: StoredItem | undefined) =>
  !row?.watched && createdAt < read.newSince;

/** Works out the row and the events for one fetched item. It may ask the tracker, so it runs outside any transaction. */
@Injectable()
export class ItemPlanner {
  constructor(
    private readonly accounts: AgentAccounts,
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly effects: Effects,
    private readonly mergedWork: MergedWork,
  ) {}

  /** Undefined when there is nothing to store. `row` may be that of an item that we had stopped watching. */
  async planFor(read: TrackerRead, fetched: FetchedItem, row: StoredItem | undefined): Promise<ItemPlan | undefined> {
    const { item, key, createdAt, updatedAt } = fetched;
    const stored = row?.watched ? row : undefined;
    const { batch, earlyHistory } = read;
    const isBacklog = isBacklogItem(read, fetched, row);
    const isLate = isBacklog && updatedAt >= read.changedSince && updatedAt > createdAt;
    const isRead = read.cause === 'read';
    const mayHaveMoved = !!fetched.mayHideChange && awaitsHiddenChanges(read.listening);
    const moved = !stored?.trackerUpdatedAt || updatedAt > stored.trackerUpdatedAt || mayHaveMoved;
    const changed = !stored || !isSameItem(stored.snapshot, item);
    if (!changed && !moved && !isRead) return undefined;

    // A first poll costs a request for each page, and none for an item that has not changed meanwhile.
    const { news, heard } =
      isBacklog && !isLate && !read.project.watchedSince
        ? { news: [], heard: null }
        : await this.readOccurrences(read, fetched, row);
    const edited = !!stored && editsBetween(stored.snapshot, item).length > 0;
    const removedMarker = stored && removedResultMarker(stored, item);
    const isSuspect = isRead ? !!read.suspectHistory || !stored?.authorship : moved;
    const readHistory = stored
      ? edited || isSuspect || !!removedMarker || (!stored.authorship && news.length > 0)
      : !isBacklog || isLate || news.length > 0;
    if (!changed && !readHistory && !news.length) return undefined;

    // The runs are looked up after the comments were read, since a run may have begun and commented meanwhile.
    const context = await this.attributionContextOf(read, stored);
    const history = new HistoryAttribution(read.tracker, context, fetched, stored);
    const known =
      earlyHistory && !removedMarker && keepsUpWith(earlyHistory, fetched, stored) ? earlyHistory : undefined;
    const found = readHistory
      ? await history.attributeEdits({ known, waitsForHistory: read.waitsForHistory ?? true })
      : undefined;
    const authorship = found?.authorship ?? stored?.authorship ?? null;

    const first = { snapshot: item, revision: row?.revision ?? 1 };
    const events = stored
      ? eventsOfChange(stored, item, found?.rounds ?? [])
      : isLate
        ? eventsOfOldItem(first, history.membersAt(read.watchedSince), authorship, batch)
        : eventsOfNewItem(first, found?.author, isBacklog ? batch : null, found?.authorship);
    const moment = { snapshot: item, revision: events.at(-1)?.moment.revision ?? first.revision };

    // Someone trusted who acts on a stranger's item vouches for its text as it was at that moment, and for no later one.
    const vouched = async (event: PlannedEvent, at: Date): Promise<PlannedEvent> =>
      authorship?.author.trusted === false
        ? { ...event, change: { ...event.change, vouchedText: await history.textAt(at) } }
        : event;
    if (removedMarker) {
      const removal = history.removalOf(removedMarker.label);
      const work = await this.workOf(stored.orgId, removedMarker.runId);
      const event = rearmEvent(moment, removedMarker.routeId, work, removal?.actor);
      events.push(await vouched(event, removal?.at ?? new Date(0)));
    }
    // A failed check is attributed to whoever pushed.
    const pushed = authorship?.facts.headSha ?? authorship?.author;
    const pusher: ChangeAuthor = { actor: pushed?.by ?? null, trusted: pushed?.trusted ?? false, cause: pushed?.run };
    for (const entry of news) {
      const { type, author, at, runId } = entry;
      const madeBy = runId
        ? asOwn(await this.runs.link(runId), PARALLAX)
        : await identifyAuthor(author || null, at, context);
      if (type === 'check_failed') events.push(occurrenceEvent(moment, entry, pusher));
      else if (!madeBy.trusted || madeBy.own) events.push(occurrenceEvent(moment, entry, madeBy));
      else if (found?.author.trusted === false && (await history.hasLostBodyAt(at)))
        events.push(occurrenceEvent(moment, entry, found.author));
      else events.push(await vouched(occurrenceEvent(moment, entry, madeBy), at));
    }

    // The old time is kept until the history has been read, so that a later poll still sees the item as updated.
    const trackerUpdatedAt = readHistory || !stored ? updatedAt : stored.trackerUpdatedAt;
    return {
      write: { key, watched: true, ...moment, marker: survivingMarker(row, item), authorship, heard, trackerUpdatedAt },
      events,
      closing: stored && found && (await this.closingIn(stored, item, found)),
    };
  }

  private async closingIn(
    stored: StoredItem,
    item: Item,
    { rounds, authorship }: Attribution,
  ): Promise<Closing | undefined> {
    if (stored.snapshot.isClosed || !item.isClosed) return undefined;
    const attributed = rounds.flat().find(({ edit }) => edit.field === 'state');
    if (attributed?.own || (await this.mergedWork.explains(stored, { snapshot: item, authorship }))) return undefined;
    return closingOf(item, attributed?.entry?.actorName ?? attributed?.actor ?? undefined);
  }

  /** A comment that Parallax posted comes with the id of its run. */
  private async readOccurrences(
    read: TrackerRead,
    fetched: FetchedItem,
    row: StoredItem | undefined,
  ): Promise<{ news: (FetchedOccurrence & { runId?: string })[]; heard: StoredItem['heard'] }> {
    const { tracker, listening, watchedSince } = read;
    const interests = interestsOf(listening);
    const earlier = row?.watched ? row.heard : null;
    if (!interests.size) return { news: [], heard: earlier };

    const cursor = earlier ?? { since: watchedSince.getTime(), ids: {} };
    const ourComments = async () => (row && interests.has('comment') ? this.effects.commentsOn(row.id) : []);
    const ours = await ourComments();
    const query = {
      since: new Date(cursor.since),
      interests,
      effectIds: [...ours.map(({ id }) => id), STATUS_COMMENT_KEY],
    };
    // The status comment of a followed pull request is no news to anybody.
    const seen = (await tracker.occurrences?.(fetched, query))?.filter(
      ({ effectId }) => effectId !== STATUS_COMMENT_KEY,
    );
    const { news, heard } = newOccurrences(seen ?? [], cursor, listening);
    // A comment that we planned and posted during the read would be taken for a person's.
    if (news.length && (await ourComments()).length > ours.length) return this.readOccurrences(read, fetched, row);
    const runOf = (effectId: string | undefined) => ours.find(({ id }) => id === effectId)?.runId;
    return { news: news.map((entry) => ({ ...entry, runId: runOf(entry.effectId) })), heard };
  }

  private async attributionContextOf(
    { project, tracker }: TrackerRead,
    stored: StoredItem | undefined,
  ): Promise<AttributionContext> {
    return {
      vetting: tracker.vetting,
      recent: stored ? await this.runs.recentOn([stored.id]) : [],
      agentLogin: (actor) => this.accounts.loginOf(project, actor),
      runOf: (login, at) => this.runs.ofLoginAt(project.orgId, login, at),
    };
  }

  private async workOf(orgId: string, runId: string): Promise<RouteWork> {
    const { requestId } = await this.runs.get(orgId, runId);
    return (await this.requests.get<RouteWork>(orgId, requestId)).work;
  }
}
