import { isUnchanged, ItemReads, ProjectTrackers, Sources, type Project, type WantedRead } from '#domain/projects';
import { GoneItems } from '#pipeline/agent-lock';
import { Router, Routes } from '#pipeline/routing';
import { backoffMs, Handles, Queues, Step } from '#platform/queue';
import { TrackerError } from '#sources/port';
import type { TrackerRead } from './observation/item-planner.js';
import { Observer } from './observation/observer.js';

/** Reads the items that a project was asked to read again, one by one and in the order asked. The key is its uid. */
@Handles('collect', 16)
export class CollectStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly trackers: ProjectTrackers,
    private readonly sources: Sources,
    private readonly reads: ItemReads,
    private readonly observer: Observer,
    private readonly routes: Routes,
    private readonly router: Router,
    private readonly goneItems: GoneItems,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const uid of await this.reads.projectsWithDueReads()) this.queues.wake('collect', uid);
  }

  protected async handle(uid: string): Promise<void> {
    while (!this.isStopping) {
      const next = await this.reads.next(uid);
      if (!next) return;
      const { wanted, project } = next;
      // Until the first poll, nothing says what is backlog.
      if (!project.watchedSince || project.removedAt) return;
      try {
        if ((await this.read(project, wanted, project.watchedSince)) && wanted.isLast) return;
      } catch (error) {
        const until = error instanceof TrackerError && error.notBefore;
        await this.reads.postpone(uid, wanted, until ? until.getTime() - Date.now() + 1 : backoffMs(wanted.failures));
        if (!(error instanceof TrackerError)) throw error;
        if (!wanted.failures) this.logger.warn(`Reading ${wanted.key} will be tried again: ${error.message}`);
      }
    }
  }

  /** Returns false if the project has changed meanwhile. */
  private async read(project: Project, wanted: WantedRead, watchedSince: Date): Promise<boolean> {
    if (!isUnchanged(await this.sources.identify(project), project)) return false;
    const { tracker } = await this.trackers.connect(project);
    const fetched = await tracker.read(wanted);
    if (!isUnchanged(await this.sources.follow(project, fetched?.sourceName), project)) return false;
    const read: TrackerRead = {
      project,
      tracker,
      listening: await this.routes.listeningFor(project),
      cause: 'read',
      stamp: wanted.stamp,
      fetchedItems: fetched ? [fetched] : [],
      watchedSince,
      newSince: watchedSince,
      suspectHistory: wanted.suspectHistory,
      waitsForHistory: wanted.failures < 2,
    };
    const finish = async () => {
      await this.reads.done(project.uid, wanted);
      if (!fetched) await this.goneItems.forget(project, wanted.key);
    };
    // A single read's events are routed in its transaction, which spares the agent a queue's delay. A burst's events are routed
    // together, by a job.
    const isLone = wanted.isLast && !wanted.failures;
    const route = async (locked: Project) =>
      isLone ? await this.router.decideLocked(locked) : this.queues.wake('route', project.uid);
    return (await this.observer.observe(read, finish, route)) !== undefined;
  }
}
