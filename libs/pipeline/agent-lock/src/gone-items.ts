import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Logger } from '@nestjs/common';
import {
  addressOf,
  isUnchanged,
  Items,
  Projects,
  ProjectTrackers,
  Sources,
  type Project,
  type StoredItem,
} from '#domain/projects';
import { Database, sql } from '#platform/database';
import { EventLog, PARALLAX } from '#platform/events';
import { isBead, isCard, messageOf } from '#rules';
import { TrackerError } from '#sources/port';
import type { WorkRequest } from './request.entity.js';
import { Requests } from './requests.js';

/** How long a line waits for the tracker to say whether an item is still there. */
const LONGEST_CHECK_MS = 3000;

/** For `requests q`: the request did not start at once. It was held, is some seconds old, or waited behind one of the agent's runs. */
export const hasWaitedFor = (profile: string) => sql`(
  cardinality(q.waived) > 0 OR q.created_at < now() - interval '3 seconds' OR EXISTS (
    SELECT FROM runs r WHERE r.org_id = q.org_id AND r.agent_profile = ${profile} AND r.updated_at > q.created_at
      AND coalesce(r.handed_over_at, r.ended_at) > q.created_at))`;

/** A card is in our own database, and a bead's claim is refused if it is gone, so neither needs asking about. */
export function mayBeGone({ routeId }: WorkRequest, { watched, snapshot }: StoredItem): boolean {
  return !!routeId && watched && !isCard(snapshot) && !isBead(snapshot);
}

/** Keeps agents from running on items that were deleted or moved away. A poll lists changes, and so does not show those. */
@Injectable()
export class GoneItems {
  private readonly logger = new Logger(GoneItems.name);

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly projects: Projects,
    private readonly trackers: ProjectTrackers,
    private readonly sources: Sources,
    private readonly items: Items,
    private readonly requests: Requests,
  ) {}

  /** Asks the tracker, outside any transaction. If it fails or is slow, the item is taken to be still there. */
  async check(item: StoredItem): Promise<void> {
    const answered = new AbortController();
    const asked = this.ask(item).catch((error: unknown) => {
      const level = error instanceof TrackerError ? 'warn' : 'error';
      this.logger[level](`Could not check that ${item.snapshot.ref} still exists: ${messageOf(error)}`);
    });
    await Promise.race([asked, sleep(LONGEST_CHECK_MS, undefined, { signal: answered.signal })]);
    answered.abort();
  }

  /** Stops watching the item, and drops its routes' requests. The caller holds the project's lock. */
  async forget({ uid, orgId, id: projectId }: Project, key: string): Promise<void> {
    const item = await this.items.unwatch(uid, key);
    if (!item) return;
    const by = { actor: PARALLAX, cause: 'read' };
    for (const request of await this.requests.openFor([item.id])) {
      if (request.work.kind === 'route')
        await this.requests.drop(orgId, request, 'the item is gone: it was deleted or moved away', by);
    }
    await this.requests.resume(orgId, key);
    const about = { orgId, projectId, itemId: item.id, ref: item.snapshot.ref };
    await this.log.note(
      { ...about, type: 'item.gone', actor: 'unknown', cause: 'read' },
      'it was deleted or moved away',
    );
  }

  private async ask(item: StoredItem): Promise<void> {
    const project = await this.projects.byUid(item.projectUid);
    if (!project) return;
    const fetched = await (await this.trackers.connect(project)).tracker.read(addressOf(item));
    if (fetched) return void (await this.sources.follow(project, fetched.sourceName));
    await this.db.transaction(async () => {
      if (isUnchanged(await this.projects.lock(project.uid), project)) await this.forget(project, item.key);
    });
  }
}
