import { isUnchanged, ItemReads, Items, Projects, ProjectTrackers, Sources, type Project } from '#domain/projects';
import { Router, Routes } from '#pipeline/routing';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { Handles, Queues, Step } from '#platform/queue';
import { messageOf } from '#rules';
import { TrackerError, type PollResult } from '#sources/port';
import { Observer } from './observation/observer.js';
import { awaitsHiddenChanges, interestsOf } from './observation/occurrences.js';
import { PollSchedules } from './poll-schedules.js';

/** The tracker's clock comes in whole seconds, so what the first poll lists may look a little newer than it. */
const CLOCK_SLACK_MS = 2000;

/** Polls one project. The key is its uid. */
@Handles('poll', 16)
export class PollStep extends Step {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly schedules: PollSchedules,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly sources: Sources,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly observer: Observer,
    private readonly router: Router,
    private readonly routes: Routes,
  ) {
    super();
  }

  sweep(): Promise<void> {
    return this.schedules.reconcile();
  }

  protected async handle(uid: string): Promise<void> {
    const project = await this.projects.byUid(uid);
    if (!project || project.removedAt) return;
    try {
      const eventIds = await this.pollSource(await this.sources.identify(project));
      if (eventIds) await this.decideAndSummarise(project, eventIds);
    } catch (error) {
      const lastError = messageOf(error);
      const isRefusal =
        error instanceof TrackerError && error.kind === 'permanent' && [401, 403].includes(error.status ?? 0);
      await this.projects.notePoll(project, { lastError, ...(isRefusal && { tokenRefused: true }) });
      if (!(error instanceof TrackerError)) throw error;
      if (lastError !== project.lastError) this.logger.warn(`poll: ${project.id} failed: ${lastError}`);
    }
  }

  private async pollSource(project: Project): Promise<number[] | undefined> {
    try {
      return await this.poll(project);
    } catch (error) {
      if (!(error instanceof TrackerError) || error.status !== 404) throw error;
      const identified = await this.sources.identifyAgain(project);
      if (isUnchanged(identified, project)) throw error;
      return this.poll(identified);
    }
  }

  private async poll(project: Project): Promise<number[] | undefined> {
    if (project.removedAt) return undefined;
    const lastPolledAt = new Date();
    const { tracker } = await this.trackers.connect(project);
    const stamp = await this.items.nextStamp();
    const listening = await this.routes.listeningFor(project);
    const interests = interestsOf(listening);
    const openPulls = interests.has('check_failed') ? await this.items.openPulls(project.uid) : [];
    const distrustCache = await this.items.changedSinceLastPoll(project);
    const wasRefused = project.tokenRefused;
    const result = await tracker.poll(project.cursor, { distrustCache, wasRefused, interests, openPulls });
    const { fetchedItems, cursor, clock, refusal, missingPermissions = [] } = result;
    const followed = await this.sources.follow(project, result.sourceName);
    const checked = fetchedItems.length ? await this.sources.checkFormerNames(followed) : followed;
    // The fetched items carry the names that were known as the poll began.
    if (!isUnchanged(checked, project)) return this.poll(await this.sources.identify(checked));
    const watchedSince = project.watchedSince ?? clock;
    const newSince = project.watchedSince ?? new Date(clock.getTime() + CLOCK_SLACK_MS);

    return this.observer.observe(
      { project, tracker, listening, cause: 'poll', stamp, fetchedItems, watchedSince, newSince },
      async () => {
        const state = { cursor, watchedSince, polledStamp: stamp, lastPolledAt, quota: tracker.quota ?? null };
        const access = { lastError: refusal?.message ?? null, tokenRefused: !!refusal, missingPermissions };
        await this.projects.notePoll(project, { ...state, ...access });
        await this.reads.ask(project.uid, result.alsoRead);
        if (wasRefused) await this.reads.retryNow(project.uid);
        if (project.watchedSince && awaitsHiddenChanges(listening)) await this.lookAgainSoon(project, result);
        if (result.listsAllOpen) await this.lookForMissing(project, result);
        // Webhooks that came before the first poll have been waiting for it.
        if (!project.watchedSince) this.queues.wake('collect', project.uid);
      },
    );
  }

  /** A second comment or request within the same second leaves the update time as it is, and perhaps the list's ETag too. */
  private async lookAgainSoon({ uid }: Project, { fetchedItems, clock }: PollResult): Promise<void> {
    const fresh = fetchedItems.filter(({ updatedAt }) => updatedAt >= clock);
    await this.reads.ask(
      uid,
      fresh.map(({ key, item }) => ({ key, kind: item.kind, suspectHistory: true })),
      CLOCK_SLACK_MS,
    );
  }

  private async lookForMissing({ uid }: Project, { fetchedItems }: PollResult): Promise<void> {
    const listed = new Set(fetchedItems.map(({ key }) => key));
    await this.reads.ask(
      uid,
      (await this.items.openAddresses(uid)).filter(({ key }) => !listed.has(key)),
    );
  }

  /** The events are routed here and not by a job, so that the summary is logged as the decisions commit, before any run can have ended. */
  private async decideAndSummarise(project: Project, eventIds: number[]): Promise<void> {
    if (!eventIds.length) return this.logger.log(pollSummary(project.id, []));
    await this.db.transaction(async () => {
      await this.router.decidePending(project.uid);
      const summary = pollSummary(project.id, await this.log.tally(eventIds));
      this.db.afterCommit(() => this.logger.log(summary));
    });
  }
}

type Tally = Awaited<ReturnType<EventLog['tally']>>;

/** Such as `poll: 12 event(s) (shop 12) · dispatched 1 · skipped 11 (no-route 10, duplicate 1)`. */
function pollSummary(projectId: string, tally: Tally): string {
  const sum = (rows: Tally) => rows.reduce((total, { count }) => total + count, 0);
  const part = (outcome: string) => {
    const rows = tally.filter((row) => row.outcome === outcome);
    const reasons = rows.flatMap(({ reason, count }) => (reason ? [`${reason} ${count}`] : []));
    return `${outcome} ${sum(rows)}${reasons.length ? ` (${reasons.join(', ')})` : ''}`;
  };
  const held = tally.some(({ outcome }) => outcome === 'held') ? [part('held')] : [];
  return [
    `poll: ${sum(tally)} event(s) (${projectId} ${sum(tally)})`,
    part('dispatched'),
    ...held,
    part('skipped'),
  ].join(' · ');
}
