import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import {
  assertOwner,
  assertVersion,
  firstVersion,
  noteDeleted,
  Projects,
  type Project,
  type Writer,
} from '#domain/projects';
import { Requests } from '#pipeline/agent-lock';
import { chunks, Database, json, sql } from '#platform/database';
import { AuditTrail } from '#platform/events';
import { invalid } from '#platform/http';
import { Queues } from '#platform/queue';
import { projectIdsOf, refusalsBySource, ROUTE_LIMITS, under, type Route } from '#rules';
import { RemovedRoutes } from '../absence/removed-routes.js';
import { RouteReturns } from '../absence/route-returns.js';
import { PROMPT_TOO_LONG } from '../route-admission.js';
import { Router } from '../router.js';
import { AfterSave } from '../saves/after-save.js';
import { SavePasses } from '../saves/save-passes.js';
import { DUE_AT, IS_SCHEDULE } from '../schedule-times.js';
import { columnsOf, onlyIn, type RouteInProject } from './route-projects.js';
import { StoredRoute } from './stored-route.entity.js';

interface RouteChanges {
  save?: Route[];
  remove?: string[];
  /** For a change of one route: the version that it must still have, or 0 if it must not exist. */
  version?: number | undefined;
}

@Injectable()
export class RouteWriter {
  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly afterSave: AfterSave,
    private readonly audit: AuditTrail,
    private readonly router: Router,
    private readonly passes: SavePasses,
    private readonly removedRoutes: RemovedRoutes,
    private readonly returns: RouteReturns,
    private readonly queues: Queues,
    private readonly requests: Requests,
  ) {}

  /** Saves all the changes or none. A route that is saved unchanged is left alone, so a restart judges nothing again. */
  write(writer: Writer, { save = [], remove = [], version }: RouteChanges): Promise<void> {
    const { orgId, owner, actor } = writer;
    return this.db.transaction(async () => {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('routes'), hashtext(${orgId}))`;
      const found = await this.db.sql<StoredRoute>`
        SELECT * FROM routes WHERE org_id = ${orgId} AND id = ANY(${[...save.map(({ id }) => id), ...remove]})`;
      found.forEach((row) => assertOwner('route', row, owner));
      assertVersion('route', found[0], version);
      const before = new Map(found.map((row) => [row.id, row.definition]));
      const changed = save.filter((route) => !isStoredAs(route, before.get(route.id)));

      const changedIds = [...changed.map(({ id }) => id), ...remove];
      const former = changedIds.flatMap((id) => before.get(id) ?? []);
      const touched = [...changed, ...former];
      const [joined, left] = [onlyIn(changed, former), onlyIn(former, changed)];
      // A route may return in another project while its old one is still parking its requests, so that one is locked too.
      const projectIds = [...touched.flatMap(projectIdsOf), ...(await this.passes.projectsMoving(orgId, changedIds))];
      const isAnyLeaving = left.length > 0 || changed.some(({ enabled }) => !enabled);
      const projects = [];
      for (const projectId of [...new Set(projectIds)].sort()) {
        const project = await this.projects.lockById(orgId, projectId);
        // An event that came before a route left is routed with it.
        if (isAnyLeaving) await this.router.decidePending(project.uid);
        await this.projects.noteRoutesChanged(project);
        projects.push(project);
      }
      assertSourcesCanServe(changed, projects, save.length === 1 && owner === 'api');

      await this.leaveProjects(orgId, left);
      if (remove.length) {
        const deleted = found.filter(({ id }) => remove.includes(id));
        await noteDeleted(this.db, orgId, 'route', deleted);
        await this.db.repository(StoredRoute).delete({ orgId, id: In(remove) });
      }
      await this.store(writer, changed);
      await this.returns.resume(writer, projects, { joined, left });
      await this.audit.record(writer, [
        ...remove.map((id) => ({ kind: 'route', id, before: before.get(id), after: undefined })),
        ...changed.map((route) => ({ kind: 'route', id: route.id, before: before.get(route.id), after: route })),
      ]);

      const movesRequests =
        joined.length + left.length > 0 || changed.some((route) => concernsRequests(route, before.get(route.id)));
      const judgesItems =
        changed.some((route) => concernsItems(route, before.get(route.id))) ||
        // A shorter prompt may let through the work that the longer one had to drop.
        (changed.length > 0 && (await this.requests.wasAnyDropped(orgId, changedIds, PROMPT_TOO_LONG)));
      await this.afterSave.ofRoutes(
        projects.flatMap((project) => {
          const ids = new Set(touched.filter((route) => projectIdsOf(route).includes(project.id)).map(({ id }) => id));
          const pass = { routeIds: [...ids], actor, cause: owner, movesRequests, judgesItems };
          return ids.size ? { project, pass } : [];
        }),
      );

      for (const { id, trigger } of changed)
        if (trigger.type === 'schedule') this.queues.wake('schedule', `${orgId}/${id}`);
    });
  }

  /** Records that the route's schedule fires now in this project, and returns that time. Undefined if it is not due. */
  async takeTick(orgId: string, id: string, projectId: string): Promise<Date | undefined> {
    const [tick] = await this.db.sql<{ firedAt: Date }>`
      UPDATE route_projects w SET fired_at = now() FROM routes r
      WHERE r.org_id = ${orgId} AND r.id = ${id} AND w.org_id = r.org_id AND w.route_id = r.id AND project_id = ${projectId}
        AND ${IS_SCHEDULE} AND ${DUE_AT} <= now()
      RETURNING fired_at`;
    return tick?.firedAt;
  }

  private async leaveProjects(orgId: string, left: RouteInProject[]): Promise<void> {
    if (!left.length) return;
    await this.removedRoutes.remember(orgId, left);
    const [projectIds, routeIds] = columnsOf(left);
    await this.db.sql`
      DELETE FROM route_projects
      WHERE org_id = ${orgId} AND (project_id, route_id) IN (SELECT * FROM unnest(${projectIds}::text[], ${routeIds}::text[]))`;
  }

  private async store({ orgId, owner }: Writer, routes: Route[]): Promise<void> {
    for (const chunk of chunks(routes)) {
      const [projectIds, routeIds] = columnsOf(onlyIn(chunk, []));
      // Both writes are one statement, so the second still sees each route as it was.
      await this.db.sql`
        WITH saved AS (
          INSERT INTO routes AS r (org_id, id, definition, version, managed_by)
          SELECT ${orgId}, value->>'id', value, ${firstVersion(orgId, 'route', sql`value->>'id'`)}, ${owner}
          FROM jsonb_array_elements(${json(chunk)})
          ON CONFLICT (org_id, id) DO UPDATE SET definition = excluded.definition, version = r.version + 1
          RETURNING id, definition->'trigger'->'type' AS type)
        INSERT INTO route_projects AS w (org_id, project_id, route_id, in_force_since)
        SELECT p.org_id, p.id, route_id, p.routes_version
        FROM unnest(${projectIds}::text[], ${routeIds}::text[]) pair (project_id, route_id)
          JOIN projects p ON p.org_id = ${orgId} AND p.id = project_id
        ON CONFLICT (org_id, route_id, project_id) DO UPDATE SET
          in_force_since = excluded.in_force_since,
          listening_since = CASE WHEN (
              SELECT definition->'enabled' = 'true' AND definition->'trigger'->'type' = (SELECT type FROM saved WHERE id = w.route_id)
              FROM routes WHERE org_id = w.org_id AND id = w.route_id)
            THEN w.listening_since ELSE now() END`;
    }
    if (routes.length && (await this.db.repository(StoredRoute).countBy({ orgId })) > ROUTE_LIMITS.perOrganization) {
      throw invalid([{ path: [], message: 'An organization may have at most 10,000 routes.' }]);
    }
  }
}

/** Whether the edit parks or unparks the route's open requests, or gives them another agent or priority. */
function concernsRequests(route: Route, before: Route | undefined): boolean {
  const { enabled, priority, target } = route;
  return enabled !== before?.enabled || priority !== before.priority || !isDeepStrictEqual(target, before.target);
}

/** Whether the edit could make the route fire for an item as it stands. Another name, priority or prompt cannot. */
function concernsItems(route: Route, before: Route | undefined): boolean {
  if (!before) return true;
  const { name, priority, execution } = before;
  const { prompt, promptTemplate } = execution;
  return !isStoredAs({ ...route, name, priority, execution: { ...route.execution, prompt, promptTemplate } }, before);
}

const isStoredAs = (route: Route, stored: Route | undefined) =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(route)), stored);

/** `isAlone` is set when the caller knows which route is meant. */
function assertSourcesCanServe(routes: Route[], projects: Project[], isAlone: boolean): void {
  const present = new Map(projects.filter(({ removedAt }) => !removedAt).map((project) => [project.id, project]));
  const problems = routes.flatMap((route) => {
    const found = refusalsBySource(
      route,
      projectIdsOf(route).flatMap((id) => present.get(id) ?? []),
    );
    return isAlone ? found : under(['routes', route.id], found);
  });
  if (problems.length) throw invalid(problems);
}
