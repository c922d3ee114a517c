import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Agents } from '#domain/fleet';
import { filteredOut, Items, Projects, type Project, type StoredItem } from '#domain/projects';
import { WorkflowAgents } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';
import { notFound } from '#platform/http';
import {
  bySelectionOrder,
  couldBeInCircle,
  listWarnings,
  Matcher,
  projectIdsOf,
  RouteSet,
  workflowIdOf,
  type LinkedRoute,
  type Problem,
  type Route,
  type RouteEnvironment,
  type TriggerType,
  type Claim,
} from '#rules';
import { claimsOn } from '../claims.js';
import { Replies } from '../replies.js';
import { ROUTES_BY_PROJECT } from '../schedule-times.js';
import { StoredRoute } from './stored-route.entity.js';

/** How far a tracker's clock may be behind ours, without the comment that asks a question being missed. */
const CLOCK_SLACK_MS = 10 * 60_000;

/** Reads routes. `RouteWriter` changes them. */
@Injectable()
export class Routes {
  private readonly prepared = new LRUCache<string, { version: number; routes: RouteSet }>({ max: 1000 });

  private readonly listening = new LRUCache<string, Map<TriggerType, Date>>({ max: 10_000 });

  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly items: Items,
    private readonly agents: Agents,
    private readonly workflowAgents: WorkflowAgents,
    private readonly replies: Replies,
  ) {}

  /** In selection order. */
  async list(orgId: string): Promise<StoredRoute[]> {
    const rows = await this.db.repository(StoredRoute).findBy({ orgId });
    return rows.sort((a, b) => bySelectionOrder(a.definition, b.definition));
  }

  async find(orgId: string, id: string): Promise<StoredRoute | undefined> {
    return (await this.db.sql<StoredRoute>`SELECT * FROM routes WHERE org_id = ${orgId} AND id = ${id}`)[0];
  }

  /** The route together with a locked item's project and claims, in one query. */
  async findFor(item: StoredItem, id: string) {
    const [found] = await this.db.sql<Project & Pick<StoredRoute, 'definition' | 'version'> & { claims: Claim[] }>`
      SELECT p.*, r.definition, r.version, ${claimsOn(sql`${item.id}`)} AS claims FROM routes r, projects p
      WHERE r.org_id = ${item.orgId} AND r.id = ${id} AND p.uid = ${item.projectUid}`;
    if (!found) return undefined;
    const { definition: route, version, claims, ...project } = found;
    return { route, version, project, claims };
  }

  /** The stored item with this ref in the route's projects. Of several, one that its project's filters let through comes first. */
  async itemOf(orgId: string, route: Route, ref: string): Promise<StoredItem> {
    const projectIds = projectIdsOf(route);
    const found = (await this.items.byRef(orgId, ref)).filter(({ snapshot }) =>
      projectIds.includes(snapshot.projectId),
    );
    for (const item of found) {
      const project = await this.projects.byUid(item.projectUid);
      if (project && !project.removedAt && !filteredOut(project, item.snapshot)) return item;
    }
    if (!found[0]) throw notFound(`item of the project ${projectIds.join(' or ')}`, ref);
    return found[0];
  }

  async get(orgId: string, id: string): Promise<StoredRoute> {
    const route = await this.find(orgId, id);
    if (!route) throw notFound('route', id);
    return route;
  }

  /** The routes are current, on every replica, if the caller holds the project's lock. Otherwise they are at least as new as its row. */
  async setFor({ uid, orgId, id, routesVersion: version }: Project): Promise<RouteSet> {
    const known = this.prepared.get(uid);
    if (known?.version === version) return known.routes;
    const rows = await this.db
      .sql<StoredRoute>`SELECT definition FROM ${ROUTES_BY_PROJECT} WHERE w.org_id = ${orgId} AND project_id = ${id}`;
    const enabled = rows.map(({ definition }) => definition).filter((route) => route.enabled);
    const routes = new RouteSet(enabled.sort(bySelectionOrder).map((route) => new Matcher(route)));
    this.db.afterCommit(() => this.prepared.set(uid, { version, routes }));
    return routes;
  }

  /** By route and then by project, the project's `routesVersion` from which the route's present definition has applied. */
  async inForceSince(orgId: string): Promise<Map<string, Map<string, number>>> {
    const rows = await this.db.sql<{ routeId: string; versions: [string, number][] }>`
      SELECT route_id, json_agg(json_build_array(project_id, in_force_since)) AS versions FROM route_projects
      WHERE org_id = ${orgId} GROUP BY route_id`;
    return new Map(rows.map(({ routeId, versions }) => [routeId, new Map(versions)]));
  }

  /** A warning's path begins with an index into `routes`. The organization's other routes are read too, as they may complete a loop. */
  async warnings(orgId: string, routes: Route[]): Promise<Problem[]> {
    const projectIds = new Set(routes.filter(couldBeInCircle).flatMap(projectIdsOf));
    const others = await this.db.sql<{ route: LinkedRoute }>`
      SELECT definition - 'execution' AS route FROM routes
      WHERE org_id = ${orgId}
        AND id IN (SELECT route_id FROM route_projects WHERE org_id = ${orgId} AND project_id = ANY(${[...projectIds]}))
      ORDER BY id`;
    return listWarnings(
      routes,
      await this.environmentOf(orgId),
      others.map(({ route }) => route),
    );
  }

  /** The triggers that the project's routes and open questions wait for, each with the time that the first began to. */
  async listeningFor(project: Project): Promise<Map<TriggerType, Date>> {
    const triggers = await this.awaitedByRoutes(project);
    const askedAt = (await this.replies.awaitedSince(project))?.getTime();
    if (!askedAt) return triggers;
    // With a comment route there is no slack, since that route would get the older comments too.
    const since = Math.min(askedAt, triggers.get('comment')?.getTime() ?? askedAt - CLOCK_SLACK_MS);
    return new Map(triggers).set('comment', new Date(since));
  }

  private async awaitedByRoutes({ uid, orgId, id, routesVersion }: Project): Promise<Map<TriggerType, Date>> {
    const key = `${uid} ${routesVersion}`;
    const known = this.listening.get(key);
    if (known) return known;
    const rows = await this.db.sql<{ type: TriggerType; since: Date }>`
      SELECT definition->'trigger'->>'type' AS type, date_trunc('second', min(listening_since)) AS since
      FROM ${ROUTES_BY_PROJECT} WHERE w.org_id = ${orgId} AND project_id = ${id} AND definition->'enabled' = 'true' GROUP BY 1`;
    const triggers = new Map(rows.map(({ type, since }) => [type, since]));
    this.listening.set(key, triggers);
    return triggers;
  }

  async environmentOf(orgId: string): Promise<RouteEnvironment> {
    const workflows = (await this.workflowAgents.list(orgId)).map(({ profile }) => workflowIdOf(profile));
    const projects = [...(await this.projects.list(orgId)), await this.projects.board(orgId)];
    return { projects, agents: await this.agents.list(orgId), workflows };
  }
}
