import { Requests } from '#agent-lock';
import { EventLog } from '#events';
import { ItemReads, Items, Projects, ProjectTrackers, type Project, type WantedRead } from '#projects';
import { backoffMs, Handles, Queues, Step } from '#queue';
import { Router, Routes } from '#routing';
import { TrackerError } from '#trackers';
import { UNKNOWN_ACTOR } from './observation/attribution.js';
import type { Reading } from './observation/examiner.js';
import { Observer } from './observation/observer.js';

/** Reads the items that a project was asked to read again, one by one and in the order asked. The key is its uid. */
@Handles('collect', 16)
export class CollectStep extends Step {
  constructor(
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly items: Items,
    private readonly reads: ItemReads,
    private readonly observer: Observer,
    private readonly routes: Routes,
    private readonly router: Router,
    private readonly requests: Requests,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const uid of await this.reads.projectsWithDueReads()) this.queues.wake('collect', uid);
  }

  protected async handle(uid: string): Promise<void> {
    while (!this.isStopping) {
      const wanted = await this.reads.next(uid);
      if (!wanted) return;
      const project = await this.projects.byUid(uid);
      // Until the first poll, nothing says what is backlog.
      if (!project?.watchedSince || project.removedAt) return;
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
    const { tracker } = await this.trackers.connect(project);
    const sighting = await tracker.read(wanted);
    const reading: Reading = {
      ...{ project, tracker, listening: await this.routes.listeningFor(project), cause: 'read', stamp: wanted.stamp },
      ...{ sightings: sighting ? [sighting] : [], watchedSince, newSince: watchedSince },
      ...{ suspectHistory: wanted.suspectHistory, patient: wanted.failures < 2 },
    };
    const finish = async () => {
      await this.reads.done(project.uid, wanted);
      if (!sighting) await this.forget(project, wanted.key);
    };
    // A lone read's events are decided with it, which spares its agent a queue's delay. A burst's are decided together.
    const isLone = wanted.isLast && !wanted.failures;
    const route = async () =>
      isLone ? await this.router.decidePending(project.uid) : this.queues.wake('route', project.uid);
    return (await this.observer.observe(reading, finish, route)) !== undefined;
  }

  private async forget({ uid, orgId, id: projectId }: Project, key: string): Promise<void> {
    const item = await this.items.unwatch(uid, key);
    if (!item) return;
    await this.requests.resume(orgId, key);
    const about = { orgId, projectId, itemId: item.id, ref: item.snapshot.ref };
    await this.log.note(
      { ...about, type: 'item.gone', actor: UNKNOWN_ACTOR, cause: 'read' },
      'it was deleted or moved away',
    );
  }
}
