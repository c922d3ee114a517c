import { Injectable, Logger } from '@nestjs/common';
import {
  isUnchanged,
  ItemReads,
  Items,
  Projects,
  ProjectTrackers,
  Sources,
  type PollProgress,
  type Project,
} from '#domain/projects';
import { Routes } from '#pipeline/routing';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { Queues } from '#platform/queue';
import { newId } from '#rules';
import { TrackerError, type PollOptions, type PollResult, type Tracker } from '#sources/port';
import type { TrackerRead } from '../observation/item-planner.js';
import { awaitsHiddenChanges, interestsOf, type Listening } from '../observation/occurrences.js';
import { PollIntake } from './poll-intake.js';
import { readPages, type Pages } from './poll-pages.js';
import { pollSummary } from './poll-summary.js';

/** The tracker's clock comes in whole seconds, so what the first poll lists may look a little newer than it. */
const CLOCK_SLACK_MS = 2000;

export interface Interruptions {
  isStopping: () => boolean;
  isNextPollDue: () => boolean;
}

/** One go at a poll, from its first page or from where an earlier go left off. */
interface Attempt extends Interruptions {
  project: Project;
  tracker: Tracker;
  listening: Listening;
  options: PollOptions;
  /** As it is stored. */
  progress: PollProgress | null;
  eventIds: number[];
  /** The project's row, if it has changed, as by a rename. */
  changed?: Project;
}

export const isRefusal = (error: unknown) =>
  error instanceof TrackerError && error.kind === 'permanent' && [401, 403].includes(error.status ?? 0);

/** Polls a project page by page. Its progress is stored with the pages, so that a failure or a restart repeats none of them. */
@Injectable()
export class Poller {
  private readonly logger = new Logger('PollStep');

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly sources: Sources,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly routes: Routes,
    private readonly intake: PollIntake,
  ) {}

  async poll(project: Project, interruptions: Interruptions): Promise<void> {
    if (project.removedAt) return;
    const { tracker } = await this.trackers.connect(project);
    const listening = await this.routes.listeningFor(project);
    const interests = interestsOf(listening);
    const options = {
      interests,
      openPulls: interests.has('check_failed') ? await this.items.openPulls(project.uid) : [],
      distrustCache: false,
      wasRefused: project.tokenRefused,
    };
    const progress = project.pollProgress;
    const attempt: Attempt = { ...interruptions, project, tracker, listening, options, progress, eventIds: [] };
    try {
      while ((await this.takePages(attempt)) && !attempt.isStopping());
    } catch (error) {
      await this.forgetBadPosition(attempt, error);
      if (attempt.eventIds.length) await this.summarise(project, attempt.eventIds);
      throw error;
    }
    // The fetched items carried the names that were known as the poll began.
    if (attempt.changed) await this.poll(await this.sources.identify(attempt.changed), interruptions);
  }

  /** Reads and stores the next pages. Returns whether to go on. */
  private async takePages(attempt: Attempt): Promise<boolean> {
    const { project, tracker, progress: before } = attempt;
    const [beganAt, readingSince] = [Date.now(), performance.now()];
    const stamp = await this.items.nextStamp();
    const distrustCache = await this.items.changedSinceLastPoll(project);
    const options = { ...attempt.options, distrustCache, position: before?.position };
    const pages = await readPages(tracker, project.cursor, options, attempt.isStopping);
    const followed = await this.sources.follow(project, pages.sourceName);
    const checked = pages.fetchedItems.length ? await this.sources.checkFormerNames(followed) : followed;
    if (!isUnchanged(checked, project)) {
      attempt.changed = checked;
      return false;
    }

    const start = before ?? { clock: pages.clock.getTime(), beganAt, stamp, batch: newId('batch') };
    const progress = { ...start, position: pages.position, lastStamp: stamp };
    // The next poll lists the same pages again, and any wanted change that has come since. Listing takes at most half of the time.
    const leaveAt = 2 * performance.now() - readingSince;
    const givesWay = () => !before && !!project.watchedSince && attempt.isNextPollDue() && performance.now() > leaveAt;
    let hasMore = false;
    const eventIds = await this.intake.take(
      readOf(attempt, progress),
      pages.fetchedItems,
      () => attempt.isStopping() || givesWay(),
      async ({ locked, eventIds, isWhole }) => {
        // Of two servers that poll a project at once, the one that stores its pages first goes on.
        const isOvertaken =
          locked.pollProgress?.lastStamp !== before?.lastStamp || locked.polledStamp !== project.polledStamp;
        hasMore = isWhole && !pages.end && !isOvertaken;
        if (isWhole) await this.askForReads(attempt, pages);
        if (hasMore) await this.storeProgress(project, pages, progress);
        else await this.summarise(project, [...attempt.eventIds, ...eventIds]);
        if (isWhole && pages.end) await this.finish(attempt, pages, pages.end, progress);
      },
    );
    if (!eventIds || !hasMore) return false;
    attempt.progress = progress;
    attempt.eventIds.push(...eventIds);
    if (pages.failure) throw pages.failure;
    return true;
  }

  private async askForReads({ project, listening }: Attempt, { alsoRead, fetchedItems, clock }: Pages) {
    await this.reads.ask(project.uid, alsoRead);
    if (!project.watchedSince || !awaitsHiddenChanges(listening)) return;
    // A second comment or request within the same second leaves the update time as it is, and perhaps the list's ETag too.
    const fresh = fetchedItems.filter(({ updatedAt }) => updatedAt >= clock);
    const addresses = fresh.map(({ key, item }) => ({ key, kind: item.kind, suspectHistory: true }));
    await this.reads.ask(project.uid, addresses, CLOCK_SLACK_MS);
  }

  private async storeProgress(project: Project, { fetchedItems }: Pages, pollProgress: PollProgress): Promise<void> {
    const keys = fetchedItems.map(({ key }) => key);
    await this.items.noteListed(project.uid, keys, pollProgress.stamp);
    await this.projects.notePoll(project, { pollProgress });
  }

  private async finish({ project, tracker }: Attempt, pages: Pages, end: PollResult, progress: PollProgress) {
    const { uid } = project;
    await this.projects.notePoll(project, {
      cursor: end.cursor,
      pollProgress: null,
      watchedSince: project.watchedSince ?? new Date(progress.clock),
      polledStamp: progress.stamp,
      lastPolledAt: new Date(progress.beganAt),
      quota: tracker.quota ?? null,
      lastError: end.refusal?.message ?? null,
      tokenRefused: !!end.refusal,
      missingPermissions: end.missingPermissions ?? [],
    });
    if (project.tokenRefused) await this.reads.retryNow(uid);
    if (end.listsAllOpen) {
      const listed = new Set(pages.fetchedItems.map(({ key }) => key));
      const missing = (await this.items.openUnseenSince(uid, progress.stamp)).filter(({ key }) => !listed.has(key));
      await this.reads.ask(uid, missing);
    }
    // Webhooks that came before the first poll ended have been waiting for it.
    if (!project.watchedSince) this.queues.wake('collect', uid);
    // A poll that was interrupted has not seen what changed since its first page.
    if (project.pollProgress) this.queues.wake('poll', uid);
  }

  /** A position that the tracker rejects would fail for ever. A first poll keeps its clock, since that says what is backlog. */
  private async forgetBadPosition({ project, progress }: Attempt, error: unknown): Promise<void> {
    const isRejected = error instanceof TrackerError && error.kind === 'permanent' && !isRefusal(error);
    if (!isRejected || !progress) return;
    const pollProgress = project.watchedSince ? null : { ...progress, position: undefined };
    await this.projects.notePoll(project, { pollProgress });
  }

  /** In the poll's last transaction, the summary is logged as the decisions commit, before their runs can have ended. */
  private async summarise({ id }: Project, eventIds: number[]): Promise<void> {
    const summary = pollSummary(id, eventIds.length ? await this.log.tally(eventIds) : []);
    this.db.afterCommit(() => this.logger.log(summary));
  }
}

function readOf({ project, tracker, listening, progress: before }: Attempt, progress: PollProgress): TrackerRead {
  const { clock, lastStamp: stamp, batch } = progress;
  const watchedSince = project.watchedSince ?? new Date(clock);
  const newSince = project.watchedSince ?? new Date(clock + CLOCK_SLACK_MS);
  // The later pages of a first poll may show changes that were made while it was under way.
  const changedSince = before ? watchedSince : newSince;
  return { project, tracker, listening, cause: 'poll', stamp, batch, watchedSince, newSince, changedSince };
}
