import { Injectable } from '@nestjs/common';
import { itemEvents, ItemReads, Items, type Project, type RoutableEvent } from '#domain/projects';
import { Database } from '#platform/database';
import { EventLog, type LoggedEvent, type NewEvent } from '#platform/events';
import { Queues } from '#platform/queue';
import { isOccurrenceTrigger, lastingChanges, Matcher, newId, type Route } from '#rules';
import type { RemovedRoute } from './removed-routes.js';

const EVENTS_AT_A_TIME = 500;

const CAUSE = 'route-returned';

export interface ReturningRoute {
  route: Route;
  removed: RemovedRoute;
}

type Missed = LoggedEvent<RoutableEvent> & { itemId: number };

/** Raises again what routes missed while they were removed. A route that needs no transition is served by `Backlog`. */
@Injectable()
export class MissedTriggers {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly items: Items,
    private readonly reads: ItemReads,
  ) {}

  /** The caller holds the project's lock. */
  async raise(project: Project, returning: ReturningRoute[]): Promise<void> {
    const listeners = returning
      .map(({ route, removed }) => ({ matcher: new Matcher(route), removed }))
      .filter(({ matcher, removed }) => matcher.needsTransition && matcher.route.enabled && removed.definition.enabled);
    if (!listeners.length) return;

    const batch = newId('batch');
    const after = Math.min(...listeners.map(({ removed }) => removed.lastEventId));
    const raised: NewEvent[] = [];
    for await (const event of this.skippedAfter(project, after)) {
      const missedBy = listeners.filter(
        ({ matcher, removed }) =>
          event.id > removed.lastEventId &&
          (event.data.only?.includes(removed.id) ?? true) &&
          matcher.matches(event.data),
      );
      const routeIds = missedBy.map(({ matcher }) => matcher.route.id);
      if (routeIds.length) raised.push(...(await this.repeat(event, routeIds, batch)));
    }
    await this.log.append(raised);
    this.queues.wake('route', project.uid);

    // Comments, reviews and checks are read only while a route waits for them, so they may have no event yet.
    const stamps = listeners.flatMap(({ matcher, removed }) =>
      isOccurrenceTrigger(matcher.route.trigger.type) ? removed.stamp : [],
    );
    if (stamps.length && project.watchedSince)
      await this.reads.ask(project.uid, await this.items.changedAfter(project.uid, Math.min(...stamps)));
  }

  /** An event that some other route took is not repeated, since one route fires for an event. */
  private async *skippedAfter({ orgId, uid }: Project, eventId: number): AsyncGenerator<Missed> {
    for (let after: number | undefined = eventId; after !== undefined;) {
      const page: Missed[] = await this.db.sql<Missed>`
        SELECT * FROM events WHERE org_id = ${orgId} AND id > ${after} AND project_uid = ${uid}
          AND decision->>'outcome' = 'skipped' AND cause <> ${CAUSE} ORDER BY id LIMIT ${EVENTS_AT_A_TIME}`;
      yield* page;
      after = page[EVENTS_AT_A_TIME - 1]?.id;
    }
  }

  /** Repeats the event with the item as it is now, since an old snapshot could make the claims of other routes lapse. */
  private async repeat(event: Missed, routeIds: string[], batch: string): Promise<NewEvent[]> {
    const stored = await this.items.lock(event.itemId);
    const { item, marker, authorship, changes, ...change } = event.data;
    const wasDroppedSince = (id: string) =>
      stored.drops.some(({ routeId, at }) => routeId === id && new Date(at) > event.createdAt);
    const only = routeIds.filter((id) => !wasDroppedSince(id));
    const isOver = !change.posted && (!stored.watched || (stored.snapshot.isClosed && !item.isClosed));
    if (isOver || !only.length) return [];
    const snapshot = change.posted ? item : stored.snapshot;
    const { actor, causeRunId, depth } = event;
    return itemEvents(
      { ...stored, snapshot },
      { ...change, changes: changes && !change.posted ? lastingChanges(changes, snapshot) : changes, only },
      { actor, cause: CAUSE, causeRunId, depth, batch },
    );
  }
}
