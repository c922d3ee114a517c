import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { Projects, type Project } from '#domain/projects';
import { Database, sql } from '#platform/database';
import { Pipeline, Queues, SWEEP_EVERY_MS, timetable } from '#platform/queue';

/** A scheduler this far behind has lost its next job. */
const OVERDUE_MS = 60_000;

export const POLL_TIMES = timetable({
  // A poll is dated by the server's clock, which may differ from the database's. A date in the future counts as overdue too.
  // A project without a tracker has neither a poll nor an error, and a refused token has an alert of its own.
  due: () => sql`
    SELECT org_id, 'poll:' || id, 'The poll of ' || id,
      CASE WHEN last_polled_at IS NULL THEN 'epoch'
        ELSE now() + make_interval(secs => poll_seconds - abs(extract(epoch FROM ${new Date()}::timestamptz - last_polled_at))) END,
      last_error
    FROM projects WHERE removed_at IS NULL AND NOT token_refused AND (last_polled_at IS NOT NULL OR last_error IS NOT NULL)`,
});

/** Keeps one BullMQ job scheduler for each project, however the two came to differ. */
@Injectable()
export class PollSchedules {
  private readonly mutex = new Mutex();
  private hasStarted = false;

  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly pipeline: Pipeline,
    private readonly projects: Projects,
  ) {}

  reconcileAfterCommit({ uid }: Project): void {
    this.db.afterCommit(() => {
      if (this.pipeline.isWorking)
        this.reconcile(uid).catch((error) => this.queues.reportFailure('Scheduling the polls', error));
    });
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
        const untilNextMs = (scheduler?.next ?? 0) - Date.now();
        // One that is further ahead than it could have been planned dates from before the clock was set back.
        const isOnTime = untilNextMs > -OVERDUE_MS && untilNextMs <= 2 * every + SWEEP_EVERY_MS;
        const isSound = Number(scheduler?.every) === every && isOnTime;
        if (!isSound) {
          // An update would keep the planned time.
          if (scheduler) await queue.removeJobScheduler(uid);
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
