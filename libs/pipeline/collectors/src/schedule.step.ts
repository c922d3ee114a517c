import { Projects, repositoryOf } from '#domain/projects';
import { DUE_AT, IS_SCHEDULE, PostedEvents, Routes, ROUTES_BY_PROJECT, RouteWriter } from '#pipeline/routing';
import { Database } from '#platform/database';
import { Handles, Queues, Step, SWEEP_EVERY_MS } from '#platform/queue';
import { projectIdsOf, toItem, type Route } from '#rules';

/**
 * Fires a route's schedule, in each of its projects. The key is `organization/route`. The time of the last tick is stored with its event,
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
      SELECT r.org_id || '/' || id AS key, (extract(epoch FROM ${DUE_AT} - now()) * 1000)::float8 AS wait_ms
      FROM ${ROUTES_BY_PROJECT} WHERE ${IS_SCHEDULE} AND ${DUE_AT} < now() + ${SWEEP_EVERY_MS} * interval '1 ms'`;
    for (const { key, waitMs } of due) this.queues.wake('schedule', key, waitMs + 1);
  }

  protected async handle(key: string): Promise<void> {
    const [orgId = '', id = ''] = key.split('/');
    const route = (await this.routes.find(orgId, id))?.definition;
    if (!route?.trigger.everyMinutes) return;
    const everyMs = route.trigger.everyMinutes * 60_000;

    let hasFired = false;
    for (const projectId of projectIdsOf(route)) if (await this.fireIfDue(orgId, route, projectId)) hasFired = true;
    // The sweep wakes the longer waits.
    if (hasFired && everyMs < SWEEP_EVERY_MS) this.queues.wake('schedule', key, everyMs + 1);
  }

  private fireIfDue(orgId: string, { id, name, trigger }: Route, projectId: string): Promise<boolean> {
    return this.db.transaction(async () => {
      const project = await this.projects.lockById(orgId, projectId);
      const firedAt = await this.routeWriter.takeTick(orgId, id, projectId);
      if (!firedAt) return false;
      const item = toItem({
        projectId,
        provider: trigger.provider,
        ref: `schedule:${id}`,
        title: name,
        repository: repositoryOf(project),
      });
      const revision = firedAt.toISOString();
      await this.posted.route(
        project,
        item,
        { type: 'schedule', changes: null, revision, only: [id] },
        { actor: 'schedule', cause: 'schedule' },
      );
      return true;
    });
  }
}
