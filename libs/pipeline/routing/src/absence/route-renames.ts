import { Injectable } from '@nestjs/common';
import { Items, type Project, type Writer } from '#domain/projects';
import { Runs, type RouteRename } from '#domain/runs';
import { Budgets, Pauses, Requests, REQUESTS_AT_A_TIME } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import type { Rename } from '#rules';
import { Claims } from '../claims.js';

/**
 * Moves what a project stores under a route's id to the new id. Requests and older runs follow in pages, so whoever acts on
 * one by its route's id calls `catchUp` first.
 */
@Injectable()
export class RouteRenames {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly claims: Claims,
    private readonly items: Items,
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly pauses: Pauses,
    private readonly budgets: Budgets,
  ) {}

  /** The caller holds the project's lock, and starts a pass, which calls `continue`. */
  async begin({ orgId, actor, owner }: Writer, project: Project, { from, to }: Rename): Promise<void> {
    const rename = await this.db.one<RouteRename>`
      INSERT INTO route_renames VALUES (${orgId}, ${project.id}, ${from.id}, ${to.id}) RETURNING *`;
    await this.runs.renameRouteOfRecent(rename);
    await this.items.renameRoute(project.uid, from.id, to.id);
    await this.claims.renameRoute(project.uid, from.id, to.id);
    await this.requests.renameRouteServed(rename);
    await this.log.note(
      { orgId, type: 'route.renamed', projectId: project.id, actor, cause: owner },
      `route "${from.name}" (${from.id}) goes on as "${to.name}" (${to.id})`,
    );
  }

  /** Each successor gets the former route's pause and cap. The former route keeps them only if it goes on in another project. */
  async handOverLimits(writer: Writer, renames: Rename[]): Promise<void> {
    const { orgId } = writer;
    for (const fromId of new Set(renames.map(({ from }) => from.id))) {
      const toIds = [...new Set(renames.filter(({ from }) => from.id === fromId).map(({ to }) => to.id))];
      const remaining = await this.db.sql`SELECT FROM routes WHERE org_id = ${orgId} AND id = ${fromId}`;
      const holders = remaining.length ? [fromId, ...toIds] : toIds;
      await this.pauses.renameRoute(orgId, fromId, holders);
      await this.budgets.renameRoute(writer, fromId, holders);
    }
  }

  /** Does a page of the organization's renames, and returns whether all are done. */
  async continue(orgId: string): Promise<boolean> {
    const [rename, another] = await this.db.sql<RouteRename>`
      SELECT * FROM route_renames WHERE org_id = ${orgId} ORDER BY project_id, from_id LIMIT 2 FOR UPDATE`;
    return !rename || ((await this.advance(rename)) && !another);
  }

  /** An id can be used again, or renamed again, only once nothing is on its way from or to it. */
  async finishThoseOf({ orgId, id }: Project, routeIds: string[]): Promise<void> {
    const unfinished = await this.db.sql<RouteRename>`
      SELECT * FROM route_renames
      WHERE org_id = ${orgId} AND project_id = ${id} AND (from_id = ANY(${routeIds}) OR to_id = ANY(${routeIds})) FOR UPDATE`;
    for (const rename of unfinished) for (let isDone = false; !isDone;) isDone = await this.advance(rename);
  }

  /** Applies the project's renames to these items' open requests, and returns whether any changed. */
  async catchUp(orgId: string, projectId: string, itemIds: number[]): Promise<boolean> {
    let changed = 0;
    for (const rename of await this.unfinishedIn(orgId, projectId))
      changed += await this.requests.renameRouteOfOpen(rename, itemIds);
    return changed > 0;
  }

  /** Like `catchUp`, for all of an item's requests and runs. */
  async catchUpWithHistory(orgId: string, projectId: string, itemId: number): Promise<void> {
    for (const rename of await this.unfinishedIn(orgId, projectId)) {
      await this.runs.renameRoute(rename, { itemId });
      await this.requests.renameRoute(rename, { itemId });
    }
  }

  private unfinishedIn(orgId: string, projectId: string): Promise<RouteRename[]> {
    return this.db.sql`SELECT * FROM route_renames WHERE org_id = ${orgId} AND project_id = ${projectId}`;
  }

  private async advance(rename: RouteRename): Promise<boolean> {
    const limit = REQUESTS_AT_A_TIME;
    if ((await this.requests.renameRoute(rename, { limit })) === limit) return false;
    if ((await this.runs.renameRoute(rename, { limit })) === limit) return false;
    const { orgId, projectId, fromId } = rename;
    await this.db
      .sql`DELETE FROM route_renames WHERE org_id = ${orgId} AND project_id = ${projectId} AND from_id = ${fromId}`;
    return true;
  }
}
