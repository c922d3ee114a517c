import { Injectable } from '@nestjs/common';
import { loginOf, Requests, type WorkRequest } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { targetOf, type Route } from '#rules';

/** Gives open requests the agent and the priority that their routes have now. */
@Injectable()
export class Retargeting {
  constructor(
    private readonly db: Database,
    private readonly requests: Requests,
  ) {}

  /** Does a page, in the order of the lines, and returns whether all is done. */
  async continue(orgId: string, routeIds: string[]): Promise<boolean> {
    const awaited = await this.requests.routesAwaited(orgId);
    const ids = routeIds.filter((id) => awaited.has(id));
    return !ids.length || this.requests.retarget(orgId, await this.lock(orgId, ids));
  }

  /** For a request at its turn, so that none goes to its route's former agent. Returns whether it was in the wrong line. */
  async catchUp(request: WorkRequest, route: Route): Promise<boolean> {
    const { orgId, id, agentLogin, agentProfile } = request;
    const target = targetOf(route);
    if (agentLogin === loginOf(target) && (agentLogin || agentProfile === target.profile)) return false;
    await this.requests.retarget(orgId, await this.lock(orgId, [route.id]), id);
    return true;
  }

  /** The lock keeps a save from changing a route while requests get its present target. */
  private lock(orgId: string, ids: string[]): Promise<Pick<Route, 'id' | 'target' | 'priority'>[]> {
    return this.db.sql`
      SELECT id, definition->'target' AS target, definition->'priority' AS priority FROM routes
      WHERE org_id = ${orgId} AND id = ANY(${ids}) FOR SHARE`;
  }
}
