import { Projects, repositoryOf } from '#domain/projects';
import { DUE_AT, IS_SCHEDULE, PostedEvents, Routes, RouteWriter } from '#pipeline/routing';
import { Database } from '#platform/database';
import { Handles, Queues, Step, SWEEP_EVERY_MS } from '#platform/queue';
import { toItem } from '#rules';

/**
 * Fires a route's schedule. The key is `organization/route`. The time of the last tick is stored with its event,
 * so a restart repeats none, and however many were missed, one fires.
 */
@Handles('schedule', 4)
export class ScheduleStep extends Step {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly projects: Projects,
    private readonly routes: Routes,
    private readonly posted: PostedEvents,
    private readonly routeWriter: RouteWriter,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    const due = await this.db.sql<{ key: string; waitMs: number }>`
      SELECT org_id || '/' || id AS key, (extract(epoch FROM ${DUE_AT} - now()) * 1000)::float8 AS wait_ms FROM routes
      WHERE ${IS_SCHEDULE} AND ${DUE_AT} < now() + ${SWEEP_EVERY_MS} * interval '1 ms'`;
    for (const { key, waitMs } of due) this.queues.wake('schedule', key, waitMs + 1);
  }

  protected async handle(key: string): Promise<void> {
    const [orgId = '', id = ''] = key.split('/');
    const route = (await this.routes.find(orgId, id))?.definition;
    if (!route?.trigger.everyMinutes) return;
    const { projectId, provider, everyMinutes } = route.trigger;

    await this.db.transaction(async () => {
      const project = await this.projects.lockById(orgId, projectId);
      const firedAt = await this.routeWriter.takeTick(orgId, id, projectId);
      if (!firedAt) return;
      const item = toItem({
        projectId,
        provider,
        ref: `schedule:${id}`,
        title: route.name,
        repository: repositoryOf(project),
      });
      const revision = firedAt.toISOString();
      await this.posted.route(
        project,
        item,
        { type: 'schedule', changes: null, revision, only: [id] },
        { actor: 'schedule', cause: 'schedule' },
      );
      // The sweep wakes the longer waits.
      if (everyMinutes * 60_000 < SWEEP_EVERY_MS) this.queues.wake('schedule', key, everyMinutes * 60_000 + 1);
    });
  }
}
