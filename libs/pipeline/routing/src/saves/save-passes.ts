import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Project, RoutableEvent } from '#domain/projects';
import { Database, json, sql } from '#platform/database';
import { timetable } from '#platform/queue';
import { itemBefore, newId, type RouteSet } from '#rules';

/** What is left to do in one project after a save: first its requests follow their routes, and then its items are judged. */
export interface SavePass {
  /** Also the `batch` of the events that it raises. */
  id: string;
  orgId: string;
  projectUid: string;
  /** The routes that were saved or removed. Null if the project itself was. */
  routeIds: string[] | null;
  actor: string;
  cause: string;
  movesRequests: boolean;
  /** The items after this one, up to `lastItemId`, are yet to be judged. */
  afterItemId: number;
  lastItemId: number;
  /** Earlier items that would start a run. They wait until it is known whether the backlog is large. */
  undecidedItemIds: number[];
  /** Whether so many items would start a run that all are held for a person. */
  isLarge: boolean;
}

export type NewSavePass = Pick<SavePass, 'routeIds' | 'actor' | 'cause' | 'movesRequests'> & { judgesItems: boolean };

export const isFor = ({ routeIds }: SavePass, routeId: string) => routeIds?.includes(routeId) ?? true;

/**
 * Leaves out of an event the routes that matched the item already, if a pass has yet to judge the item for them. So a change
 * during a pass neither starts work that the pass would hold, nor lets another route shadow that work.
 */
export function withoutBacklog(
  event: RoutableEvent,
  itemId: number,
  routes: RouteSet,
  passes: readonly SavePass[],
): RoutableEvent {
  const coming = passes.filter(
    (pass) => (itemId > pass.afterItemId && itemId <= pass.lastItemId) || pass.undecidedItemIds.includes(itemId),
  );
  if (!coming.length || event.posted || event.only) return event;
  const before = event.own?.before ?? itemBefore(event);
  const matching = routes.couldMatch(event).filter((matcher) => matcher.matches(event));
  const kept = matching.filter(
    (matcher) =>
      matcher.needsTransition || !matcher.holds(before) || !coming.some((pass) => isFor(pass, matcher.route.id)),
  );
  return kept.length === matching.length ? event : { ...event, only: kept.map(({ route }) => route.id) };
}

export const SAVE_TIMES = timetable({
  waits: [{ table: sql`save_passes`, column: sql`advanced_at` }],
  due: () => sql`
    SELECT p.org_id, 'save:' || p.id, 'The work that follows a save in ' || p.id, max(s.advanced_at), NULL
    FROM save_passes s JOIN projects p ON p.uid = s.project_uid GROUP BY p.uid`,
});

/** Stores the passes that have not ended. Callers hold the project's lock. */
@Injectable()
export class SavePasses {
  /** By project, a `routesVersion` at which it had no pass. Each pass that judges items begins with a new version. */
  private readonly withoutPasses = new LRUCache<string, number>({ max: 10_000 });

  constructor(private readonly db: Database) {}

  /** Takes its routes over from earlier passes, with the work that they had left, so that only one pass works for a route at a time. */
  async add({ orgId, uid }: Project, pass: NewSavePass): Promise<SavePass> {
    const { routeIds, actor, cause, movesRequests, judgesItems } = pass;
    return this.db.one`
      WITH earlier AS (
        UPDATE save_passes SET route_ids = ARRAY(SELECT unnest(route_ids) EXCEPT SELECT unnest(${routeIds}::text[]))
        WHERE project_uid = ${uid} AND route_ids && ${routeIds}::text[] RETURNING moves_requests, is_large, last_item_id)
      INSERT INTO save_passes (id, org_id, project_uid, route_ids, actor, cause, moves_requests, is_large, last_item_id)
      SELECT ${newId('batch')}, ${orgId}, ${uid}, ${routeIds}::text[], ${actor}, ${cause},
        ${movesRequests}::boolean OR EXISTS (SELECT FROM earlier WHERE moves_requests), EXISTS (SELECT FROM earlier WHERE is_large),
        (SELECT coalesce(max(id), 0) FROM items WHERE ${judgesItems}::boolean OR EXISTS (SELECT FROM earlier WHERE last_item_id > 0))
      RETURNING *`;
  }

  /** The projects in which a pass is still parking or unparking the requests of one of these routes. */
  async projectsMoving(orgId: string, routeIds: string[]): Promise<string[]> {
    const rows = await this.db.sql<{ id: string }>`
      SELECT p.id FROM save_passes s JOIN projects p ON p.uid = s.project_uid
      WHERE s.org_id = ${orgId} AND s.moves_requests AND s.route_ids && ${routeIds}::text[]`;
    return rows.map(({ id }) => id);
  }

  async oldest(projectUid: string): Promise<SavePass | undefined> {
    const [pass] = await this.db.sql<SavePass>`
      SELECT * FROM save_passes WHERE project_uid = ${projectUid} ORDER BY place LIMIT 1`;
    return pass;
  }

  /** Routing asks this for every event, and it costs no query while nothing has been saved. */
  async judgingItems({ uid, routesVersion }: Project): Promise<SavePass[]> {
    if (this.withoutPasses.get(uid) === routesVersion) return [];
    const passes = await this.db.sql<SavePass>`
      SELECT * FROM save_passes WHERE project_uid = ${uid} AND last_item_id > 0`;
    if (!passes.length) this.db.afterCommit(() => this.withoutPasses.set(uid, routesVersion));
    return passes;
  }

  async update({ id, movesRequests, afterItemId, undecidedItemIds, isLarge }: SavePass): Promise<void> {
    await this.db.sql`
      UPDATE save_passes SET moves_requests = ${movesRequests}, after_item_id = ${afterItemId},
        undecided_item_ids = ${json(undecidedItemIds)}, is_large = ${isLarge}, advanced_at = now()
      WHERE id = ${id}`;
  }

  async end({ id }: SavePass): Promise<void> {
    await this.db.sql`DELETE FROM save_passes WHERE id = ${id}`;
  }

  /** It needs no lock. */
  async projectsWithPasses(orgId?: string): Promise<string[]> {
    const rows = await this.db.sql<Pick<SavePass, 'projectUid'>>`
      SELECT DISTINCT project_uid FROM save_passes WHERE org_id = coalesce(${orgId}, org_id)`;
    return rows.map(({ projectUid }) => projectUid);
  }
}
