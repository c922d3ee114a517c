import { Injectable } from '@nestjs/common';
import { filteredOut, type Project, type StoredItem } from '#domain/projects';
import { Database } from '#platform/database';
import { projectIdsOf, type Route } from '#rules';

type Claimant = Project & Pick<StoredItem, 'snapshot' | 'watched'> & { runId: string };

/**
 * Two projects of one route may watch the same repository, and each then has its own row, events and claims for an item.
 * The route must still run once for a change, so the item belongs to the project in which the route last ran on it.
 */
@Injectable()
export class SharedItems {
  constructor(private readonly db: Database) {}

  /** Says why the route must leave this row of the item alone, if it must. It costs no query for a route with one project. */
  async takenElsewhere(route: Route, { orgId, key, projectUid }: StoredItem): Promise<string | undefined> {
    const projectIds = projectIdsOf(route);
    if (projectIds.length === 1) return undefined;
    const [last] = await this.db.sql<Claimant>`
      SELECT p.*, i.snapshot, i.watched, c.run_id
      FROM projects p JOIN items i ON i.project_uid = p.uid AND i.key = ${key}
        JOIN claims c ON c.item_id = i.id AND c.route_id = ${route.id} JOIN runs run ON run.id = c.run_id
      WHERE p.org_id = ${orgId} AND p.id = ANY(${projectIds}) ORDER BY run.created_at DESC LIMIT 1`;
    if (!last || last.uid === projectUid) return undefined;
    const stillSeesIt = last.watched && !last.removedAt && !filteredOut(last, last.snapshot);
    if (route.guard.refire !== 'once' && !stillSeesIt) return undefined;
    return `the route runs for this item in the project ${last.id}, last as ${last.runId}`;
  }
}
