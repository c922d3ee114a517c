import { Projects, ProjectTrackers, type Project } from '#domain/projects';
import { Pauses } from '#pipeline/agent-lock';
import { backoffMs, Handles, Queues, SendingStep, type Lease } from '#platform/queue';
import { isRecentAbsence, LONGEST_ABSENCE_DAYS, messageOf, stackOf } from '#rules';
import { TrackerError } from '#sources/port';
import { sourceKeyOf } from '../adoption.js';
import { FollowedPulls, Outdated, type WatchedPull } from '../store/followed-pulls.js';
import { Watches, type Watch } from '../store/watches.js';
import { Looks } from './looks.js';
import { Pass } from './pass.js';

/** A pass that asks the forge nothing notices a pause, a changed route or a closed item within this time. */
const PASS_EVERY_MS = 10_000;

/** The summaries of many pull requests are read less often, so that their cost an hour stays level. */
const LEAST_MS_A_SUMMARY = 150;

/** No delivery says that the forge has worked out a mergeability, so it is asked once more after a base has moved. */
const MERGEABILITY_MS = 4000;

interface Passed {
  hasLooked: boolean;
  /** When to read the summaries again. Undefined if this pass has not read them. */
  readInMs?: number | undefined;
}

const retryInMs = (error: unknown, failures: number) =>
  Math.max(
    backoffMs(failures),
    error instanceof TrackerError && error.notBefore ? error.notBefore.getTime() - Date.now() : 0,
  );

/** Looks at those of a project's pull requests for which something has changed. The key is the project's uid. */
@Handles('follow', 8)
export class FollowStep extends SendingStep<Passed | { error: unknown }> {
  protected override readonly turnMs = 30_000;

  constructor(
    protected readonly queues: Queues,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly pauses: Pauses,
    private readonly watches: Watches,
    private readonly pulls: FollowedPulls,
    private readonly looks: Looks,
  ) {
    super();
  }

  protected async comingDue(horizonMs: number) {
    return (await this.watches.nextPasses()).filter(({ waitMs }) => waitMs < horizonMs);
  }

  protected async take(projectUid: string): Promise<Lease<Passed | { error: unknown }> | number> {
    const watch = await this.watches.take(projectUid);
    if (typeof watch === 'number') return watch;
    return {
      renew: () => this.watches.renew(watch),
      send: (signal) => this.pass(watch, signal).catch((error: unknown) => ({ error })),
      settle: async (result) => {
        if ('error' in result) {
          await this.watches.postpone(watch, retryInMs(result.error, watch.failures), messageOf(result.error));
          if (!(result.error instanceof TrackerError)) throw result.error;
        } else {
          // A look may have freed a turn that an older pull request waits for.
          await this.watches.release(watch, result.hasLooked ? 0 : PASS_EVERY_MS, result.readInMs);
        }
        return 0;
      },
    };
  }

  private async pass(watch: Watch, signal: AbortSignal): Promise<Passed> {
    const project = (await this.projects.byUid(watch.projectUid))!;
    const pass = await this.begin(project, signal);
    const pulls = [...pass.pulls.values()];
    const summaries = watch.isReadDue ? await pass.forge.summaries(pulls.map(({ number }) => number)) : undefined;
    let hasLooked = false;
    for (const pull of pulls) {
      if (this.isStopping || signal.aborted) return { hasLooked: true };
      if (!(await pass.needsLook(pull, summaries && (summaries.get(pull.number) ?? null)))) continue;
      hasLooked = true;
      await this.look(pass, pull);
    }
    if (!summaries) return { hasLooked };
    const intervalMs = Math.max(project.pollSeconds * 1000, pulls.length * LEAST_MS_A_SUMMARY);
    const isUnknown = ({ state, number }: WatchedPull) =>
      state === 'open' && summaries.get(number)?.mergeability === 'unknown';
    return {
      hasLooked,
      readInMs: watch.hints && pulls.some(isUnknown) ? Math.min(MERGEABILITY_MS, intervalMs) : intervalMs,
    };
  }

  private async begin(project: Project, signal: AbortSignal): Promise<Pass> {
    const { uid, id, orgId, removedAt, lastPolledAt } = project;
    if (removedAt && !isRecentAbsence(removedAt))
      await this.pulls.abandon(uid, `The project "${id}" has been removed for ${LONGEST_ABSENCE_DAYS} days.`, null);
    if (removedAt) throw new TrackerError('transient', `Waiting for the project "${id}" to be put back.`);
    // Until a poll has shown which repository the project names, a number could be another pull request's.
    if (!lastPolledAt) throw new TrackerError('transient', `Waiting for the project "${id}" to be polled.`);
    const { tracker } = await this.trackers.connect(project);
    let pulls = await this.pulls.unsettled(uid);
    if (pulls.some(({ sourceKey }) => sourceKey !== sourceKeyOf(project))) {
      await this.pulls.abandon(uid, `The project "${id}" now watches another repository.`, sourceKeyOf(project));
      pulls = await this.pulls.unsettled(uid);
    }
    if (!tracker.forge) throw new TrackerError('permanent', `The project "${id}" cannot follow pull requests.`);
    const byId = new Map(pulls.map((pull) => [pull.id, pull]));
    return new Pass(project, tracker, tracker.forge, signal, byId, await this.pauses.list(orgId));
  }

  /** One pull request that cannot be read or written does not hold up the others. */
  private async look(pass: Pass, { id, ref, failures }: WatchedPull): Promise<void> {
    try {
      await this.looks.look(pass, id);
    } catch (error) {
      if (error instanceof Outdated) await this.pulls.wake(id);
      else if (error instanceof TrackerError && error.kind === 'limited') throw error;
      else if (!pass.signal.aborted) {
        if (!(error instanceof TrackerError))
          this.logger.error(`Following ${ref} failed and will be tried again: ${stackOf(error)}`);
        await this.pulls.noteFailure(id, `It will be tried again: ${messageOf(error)}`, retryInMs(error, failures));
      }
    }
    const saved = await this.pulls.find(id);
    if (saved) pass.pulls.set(id, saved);
  }
}
