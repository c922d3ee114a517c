import { Injectable } from '@nestjs/common';
import type { Project, StoredItem } from '#domain/projects';
import { Runs } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { Effects } from '#pipeline/outcomes';
import type { RouteWork } from '#pipeline/routing';
import { PARALLAX } from '#platform/events';
import { editsBetween, type Item } from '#rules';
import type { FetchedOccurrence, FetchedItem, Tracker } from '#sources/port';
import { closingOf, type Closing } from '../closing/closed-items.js';
import { MergedWork } from '../closing/merged-work.js';
import { AgentAccounts } from './agent-accounts.js';
import { asOwn, identify, type Doer, type Witnesses } from './attribution.js';
import { isSameItem } from './comparison.js';
import { interestsOf, mindsHiddenChanges, sift, type Listening } from './hearing.js';
import { Inquiry, type Account } from './inquiry.js';
import {
  changeSteps,
  firstSteps,
  lateSteps,
  occurrenceStep,
  rearmStep,
  removedVerdict,
  survivingRecord,
  type Plan,
  type Step,
} from './observation-plan.js';

/** What one visit to the tracker brought back. */
export interface Reading {
  project: Project;
  tracker: Tracker;
  listening: Listening;
  cause: 'poll' | 'read';
  /** Taken before the visit. */
  stamp: number;
  fetchedItems: FetchedItem[];
  /** A closed item that has not changed since is not stored. */
  watchedSince: Date;
  /** What was created before this is backlog. */
  newSince: Date;
  /** Of a single read: the history is wanted in any case, and whether to wait again for one that lags. */
  suspectHistory?: boolean | undefined;
  patient?: boolean;
}

/** Works out what one fetched item means. It may ask the tracker, so it runs outside any transaction and stores nothing. */
@Injectable()
export class Examiner {
  constructor(
    private readonly accounts: AgentAccounts,
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly effects: Effects,
    private readonly mergedWork: MergedWork,
  ) {}

  /** Undefined when there is nothing to store. `row` may be that of an item that we had stopped watching. */
  async examine(
    reading: Reading,
    fetched: FetchedItem,
    row: StoredItem | undefined,
    batch: string,
  ): Promise<Plan | undefined> {
    const { item, key, createdAt, updatedAt } = fetched;
    const stored = row?.watched ? row : undefined;
    const isBacklog = !stored && createdAt < reading.newSince;
    const isRead = reading.cause === 'read';
    const mayHaveMoved = !!fetched.mayHideChange && mindsHiddenChanges(reading.listening);
    const moved = !stored?.trackerUpdatedAt || updatedAt > stored.trackerUpdatedAt || mayHaveMoved;
    const changed = !stored || !isSameItem(stored.snapshot, item);
    if (!changed && !moved && !isRead) return undefined;

    const witnesses = await this.witnessesOf(reading, stored);
    const { news, heard } = await this.listen(reading, fetched, row, witnesses);
    const edited = !!stored && editsBetween(stored.snapshot, item).length > 0;
    const verdict = stored && removedVerdict(stored, item);
    const isLate = isBacklog && !!reading.project.watchedSince && updatedAt >= reading.watchedSince;
    const isSuspect = isRead ? !!reading.suspectHistory || !stored?.authorship : moved;
    const readHistory = stored
      ? edited || isSuspect || !!verdict || (!stored.authorship && news.length > 0)
      : !isBacklog || isLate || news.length > 0;
    if (!changed && !readHistory && !news.length) return undefined;

    const inquiry = new Inquiry(reading.tracker, witnesses, fetched, stored);
    const found = readHistory ? await inquiry.conduct({ patient: reading.patient ?? true }) : undefined;
    const authorship = found?.authorship ?? stored?.authorship ?? null;

    const first = { snapshot: item, revision: row?.revision ?? 1 };
    const steps = stored
      ? changeSteps(stored, item, found?.rounds ?? [])
      : isLate
        ? lateSteps(first, inquiry.membersAt(reading.watchedSince), batch)
        : firstSteps(first, found?.author, isBacklog ? batch : null);
    const moment = { snapshot: item, revision: steps.at(-1)?.moment.revision ?? first.revision };

    // Someone trusted who acts on a stranger's item vouches for its text as it was at that moment, and for no later one.
    const vouched = async (step: Step, at: Date): Promise<Step> =>
      authorship?.author.trusted === false
        ? { ...step, change: { ...step.change, vouchedText: await inquiry.textAt(at) } }
        : step;
    if (verdict) {
      const removal = inquiry.removalOf(verdict.label);
      const step = rearmStep(moment, verdict.routeId, await this.workOf(stored.orgId, verdict.runId), removal?.actor);
      steps.push(await vouched(step, removal?.at ?? new Date(0)));
    }
    // A check fails because of whoever pushed.
    const pushed = authorship?.facts.headSha ?? authorship?.author;
    const pusher: Doer = { actor: pushed?.by ?? null, trusted: pushed?.trusted ?? false, cause: pushed?.run };
    for (const entry of news) {
      const { type, doer, at } = entry;
      if (type === 'check_failed') steps.push(occurrenceStep(moment, entry, pusher));
      else if (doer.trusted && !doer.own) steps.push(await vouched(occurrenceStep(moment, entry, doer), at));
      else steps.push(occurrenceStep(moment, entry, doer));
    }

    // Until its history has been read, a later poll must still find the item moved.
    const trackerUpdatedAt = readHistory || !stored ? updatedAt : stored.trackerUpdatedAt;
    return {
      write: { key, watched: true, ...moment, marker: survivingRecord(row, item), authorship, heard, trackerUpdatedAt },
      steps,
      closing: stored && found && (await this.closingIn(stored, item, found)),
    };
  }

  private async closingIn(stored: StoredItem, item: Item, account: Account): Promise<Closing | undefined> {
    if (stored.snapshot.isClosed || !item.isClosed) return undefined;
    const deed = account.rounds.flat().find(({ edit }) => edit.field === 'state');
    if (deed?.own || (await this.mergedWork.explains(stored, { snapshot: item, authorship: account.authorship })))
      return undefined;
    return closingOf(item, deed?.entry?.actorName ?? deed?.actor ?? undefined);
  }

  private async listen(
    { project, tracker, listening, watchedSince }: Reading,
    fetched: FetchedItem,
    row: StoredItem | undefined,
    witnesses: Witnesses,
  ) {
    const interests = interestsOf(listening);
    const earlier = row?.watched ? row.heard : null;
    const news: (FetchedOccurrence & { doer: Doer })[] = [];
    if (!interests.size || !project.watchedSince) return { news, heard: earlier };

    const cursor = earlier ?? { since: watchedSince.getTime(), ids: {} };
    const ours = row && interests.has('comment') ? await this.effects.commentsOn(row.id) : [];
    const query = { since: new Date(cursor.since), interests, effectIds: ours.map(({ id }) => id) };
    const sifted = sift(await tracker.occurrences(fetched, query), cursor, listening);
    for (const entry of sifted.news) {
      const runId = ours.find(({ id }) => id === entry.effectId)?.runId;
      const doer = runId
        ? asOwn(await this.runs.link(runId), PARALLAX)
        : await identify(entry.author || null, entry.at, witnesses);
      news.push({ ...entry, doer });
    }
    return { news, heard: sifted.heard };
  }

  private async witnessesOf({ project, tracker }: Reading, stored: StoredItem | undefined): Promise<Witnesses> {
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
