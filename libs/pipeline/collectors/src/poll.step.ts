import { isUnchanged, Projects, Sources, type Project } from '#domain/projects';
import { EVERY_KEY_AT_ONCE, Handles, Step } from '#platform/queue';
import { messageOf } from '#rules';
import { TrackerError } from '#sources/port';
import { PollSchedules } from './poll-schedules.js';
import { isRefusal, Poller } from './polling/poller.js';

/** Polls one project, and records why if that fails. The key is its uid. */
@Handles('poll', EVERY_KEY_AT_ONCE)
export class PollStep extends Step {
  constructor(
    private readonly schedules: PollSchedules,
    private readonly projects: Projects,
    private readonly sources: Sources,
    private readonly poller: Poller,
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
      await this.pollSource(await this.sources.identify(project));
    } catch (error) {
      if (error instanceof TrackerError && this.isStopping) return;
      const lastError = messageOf(error);
      await this.projects.notePoll(project, { lastError, ...(isRefusal(error) && { tokenRefused: true }) });
      if (!(error instanceof TrackerError)) throw error;
      if (lastError !== project.lastError) this.logger.warn(`poll: ${project.id} failed: ${lastError}`);
    }
  }

  private async pollSource(project: Project): Promise<void> {
    const interruptions = { isStopping: () => this.isStopping, isNextPollDue: () => this.isWokenAgain(project.uid) };
    try {
      await this.poller.poll(project, interruptions);
    } catch (error) {
      if (!(error instanceof TrackerError) || error.status !== 404) throw error;
      const identified = await this.sources.identifyAgain(project);
      if (isUnchanged(identified, project)) throw error;
      await this.poller.poll(identified, interruptions);
    }
  }
}
