import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { Database } from '#database';
import { Projects } from '#projects';
import { Pipeline, Queues } from '#queue';

/** A scheduler this far behind has lost its next job. */
const OVERDUE_MS = 60_000;

/** Keeps one BullMQ job scheduler for each project, however the two came to differ. */
@Injectable()
export class PollSchedules implements OnModuleInit {
  private readonly mutex = new Mutex();
  private hasStarted = false;

  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly pipeline: Pipeline,
    private readonly projects: Projects,
  ) {}

  onModuleInit(): void {
    this.projects.changed.on(({ project }) =>
      this.db.afterCommit(() => {
        if (this.pipeline.isWorking) this.reconcile(project.uid).catch((error) => this.queues.complain(error));
      }),
    );
  }

  /** A project is polled at once when it is new or changed, when its scheduler was lost, and at each start. */
  reconcile(changedUid?: string): Promise<void> {
    return this.mutex.runExclusive(async () => {
      const queue = this.queues.get('poll');
      const schedulers = new Map((await queue.getJobSchedulers()).map((scheduler) => [scheduler.key, scheduler]));
      for (const { uid, pollSeconds } of await this.projects.allPolled()) {
        const every = Math.round(pollSeconds * 1000);
        const scheduler = schedulers.get(uid);
        schedulers.delete(uid);
        const isSound = Number(scheduler?.every) === every && (scheduler?.next ?? 0) > Date.now() - OVERDUE_MS;
        if (!isSound) {
          const template = { name: 'poll', data: { key: uid }, opts: { attempts: 1 } };
          await queue.upsertJobScheduler(uid, { every, startDate: Date.now() + every }, template);
        }
        if (!isSound || uid === changedUid || !this.hasStarted) this.queues.wake('poll', uid);
      }
      for (const uid of schedulers.keys()) await queue.removeJobScheduler(uid);
      this.hasStarted = true;
    });
  }
}
