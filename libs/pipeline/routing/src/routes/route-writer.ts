import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { assertOwner, assertVersion, firstVersion, noteDeleted, Projects, type Writer } from '#domain/projects';
import { Requests } from '#pipeline/agent-lock';
import { chunks, Database, json, sql } from '#platform/database';
import { AuditTrail } from '#platform/events';
import { invalid } from '#platform/http';
import { Queues } from '#platform/queue';
import { ROUTE_LIMITS, targetOf, type Route } from '#rules';
import { RemovedRoutes } from '../absence/removed-routes.js';
import { RouteReturns } from '../absence/route-returns.js';
import { Router } from '../router.js';
import { AfterSave } from '../saves/after-save.js';
import { SavePasses } from '../saves/save-passes.js';
import { DUE_AT, IS_SCHEDULE } from '../schedule-times.js';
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
    private readonly requests: Requests,
    private readonly afterSave: AfterSave,
    private readonly audit: AuditTrail,
    private readonly router: Router,
    private readonly passes: SavePasses,
    private readonly removedRoutes: RemovedRoutes,
    private readonly returns: RouteReturns,
    private readonly queues: Queues,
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
      const changed = save.filter(
        (route) => !isDeepStrictEqual(JSON.parse(JSON.stringify(route)), before.get(route.id)),
      );

      const changedIds = [...changed.map(({ id }) => id), ...remove];
      const touched = [...changed, ...changedIds.flatMap((id) => before.get(id) ?? [])];
      // A route may return in another project while its old one is still parking its requests, so that one is locked too.
      const projectIds = [
        ...touched.map(({ trigger }) => trigger.projectId),
        ...(await this.passes.projectsMoving(orgId, changedIds)),
      ];
      const isAnyLeaving = remove.length > 0 || changed.some(({ enabled }) => !enabled);
      const projects = [];
      for (const projectId of [...new Set(projectIds)].sort()) {
        const project = await this.projects.lockById(orgId, projectId);
        // An event that came before a route left is routed with it.
        if (isAnyLeaving) await this.router.decidePending(project.uid);
        await this.projects.noteRoutesChanged(project);
        projects.push(project);
      }

      if (remove.length) {
        await this.removedRoutes.remember(orgId, remove);
        const deleted = found.filter(({ id }) => remove.includes(id));
        await noteDeleted(this.db, orgId, 'route', deleted);
        await this.db.repository(StoredRoute).delete({ orgId, id: In(remove) });
      }
      await this.store(writer, changed);
      const added = changed.filter(({ id }) => !before.has(id));
      await this.returns.resume(writer, projects, added, remove);
      await this.audit.record(writer, [
        ...remove.map((id) => ({ kind: 'route', id, before: before.get(id), after: undefined })),
        ...changed.map((route) => ({ kind: 'route', id: route.id, before: before.get(route.id), after: route })),
      ]);
      await this.retargetRequests(orgId, changed);

      const movesRequests = remove.length > 0 || changed.some(({ id, enabled }) => enabled !== before.get(id)?.enabled);
      await this.afterSave.ofRoutes(
        projects.flatMap((project) => {
          const ids = new Set(touched.filter(({ trigger }) => trigger.projectId === project.id).map(({ id }) => id));
          const pass = { routeIds: [...ids], actor, cause: owner, movesRequests, judgesItems: changed.length > 0 };
          return ids.size ? { project, pass } : [];
        }),
      );

      for (const { id, trigger } of changed)
        if (trigger.type === 'schedule') this.queues.wake('schedule', `${orgId}/${id}`);
    });
  }

  /** Records that the route's schedule fires now, and returns that time. Undefined if it is not due. */
  async takeTick(orgId: string, id: string, projectId: string): Promise<Date | undefined> {
    const [tick] = await this.db.sql<{ firedAt: Date }>`
      UPDATE routes SET fired_at = now()
      WHERE org_id = ${orgId} AND id = ${id} AND project_id = ${projectId} AND ${IS_SCHEDULE} AND ${DUE_AT} <= now()
      RETURNING fired_at`;
    return tick?.firedAt;
  }

  /** Points open requests at their routes as they are now. It is done in the save itself, so that none goes to the former agent. */
  private async retargetRequests(orgId: string, saved: Route[]): Promise<void> {
    if (!saved.length) return;
    const awaited = await this.requests.routesAwaited(orgId);
    for (const { id, target, priority } of saved.filter(({ id }) => awaited.has(id)))
      await this.requests.retarget(orgId, id, targetOf({ target }), priority);
  }

  private async store({ orgId, owner }: Writer, routes: Route[]): Promise<void> {
    for (const chunk of chunks(routes)) {
      await this.db.sql`
        INSERT INTO routes AS r (org_id, id, project_id, definition, version, in_force_since, managed_by)
        SELECT ${orgId}, value->>'id', p.id, value, ${firstVersion(orgId, 'route', sql`value->>'id'`)}, p.routes_version, ${owner}
        FROM jsonb_array_elements(${json(chunk)})
          JOIN projects p ON p.org_id = ${orgId} AND p.id = value->'trigger'->>'projectId'
        ON CONFLICT (org_id, id) DO UPDATE SET
          project_id = excluded.project_id, definition = excluded.definition, version = r.version + 1,
          in_force_since = excluded.in_force_since,
          listening_since = CASE
            WHEN r.definition->'enabled' = 'true' AND r.definition->'trigger' = excluded.definition->'trigger'
            THEN r.listening_since ELSE now() END`;
    }
    if (routes.length && (await this.db.repository(StoredRoute).countBy({ orgId })) > ROUTE_LIMITS.perOrganization) {
      throw invalid([{ path: [], message: 'An organization may have at most 10,000 routes.' }]);
    }
  }
}
