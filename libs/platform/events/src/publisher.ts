import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { Database, signal, Signals, sql } from '#platform/database';
import { messageOf } from '#rules';
import type { LoggedEvent } from './event.entity.js';
import { Hook } from './hook.js';

const AT_A_TIME = 200;

/** A burst of events is published together, and after the run that it starts is on its way. */
const GATHER_MS = 200;

export type PublishedEvent = LoggedEvent & { position: number };

const topicOf = (orgId: string) => `events/${orgId}`;

/**
 * Gives decided events their `position`. Ids are drawn before their transactions commit, so a reader that went by
 * id could pass over one that commits late. Positions are drawn under one lock, so they appear in order.
 */
@Injectable()
export class Publisher implements OnModuleDestroy {
  /** Each event comes here exactly once, in the transaction that publishes it. */
  readonly published = new Hook<readonly PublishedEvent[]>();
  private readonly logger = new Logger(Publisher.name);
  private gathering: NodeJS.Timeout | undefined;
  private latest = Promise.resolve();
  private isStopping = false;

  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
  ) {}

  /** Finds the events whose round was lost, or failed. */
  async sweep(): Promise<void> {
    const [left] = await this.db.sql<object>`SELECT id FROM events WHERE position IS NULL ORDER BY id LIMIT 1`;
    if (left) this.publishSoon();
  }

  async onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    clearTimeout(this.gathering);
    await this.latest;
  }

  async lastPosition(orgId: string): Promise<number> {
    const { position } = await this.db.one<{ position: number }>`
      SELECT coalesce(max(position), 0) AS position FROM events WHERE org_id = ${orgId} AND position > 0`;
    return position;
  }

  /** Oldest first. Whoever goes on from the last position read misses nothing. */
  async *after(orgId: string, position: number): AsyncGenerator<PublishedEvent> {
    for (let from: number | undefined = position; from !== undefined;) {
      const page: PublishedEvent[] = await this.db.sql`
        SELECT * FROM events WHERE org_id = ${orgId} AND position > 0 AND position > ${from}
        ORDER BY position LIMIT ${AT_A_TIME}`;
      yield* page;
      from = page[AT_A_TIME - 1]?.position;
    }
  }

  /** Wakes when the organization has new events, on any replica. Returns the function that unsubscribes. */
  subscribe(orgId: string, wake: () => void): () => void {
    return this.signals.subscribe(topicOf(orgId), wake);
  }

  /** Asks for a round once the caller's transaction has committed. If that is lost, the sweep asks again. */
  publishSoon(): void {
    this.db.afterCommit(() => {
      // A process without the subscribers, such as `org recover`, leaves its events for a server to publish.
      if (this.isStopping || !this.published.hasSubscribers) return;
      this.gathering ??= setTimeout(() => {
        this.latest = this.latest
          .then(() => this.publishAll())
          .catch((error) => this.logger.warn(`Events wait to be published, and none is lost: ${messageOf(error)}`));
      }, GATHER_MS).unref();
    });
  }

  private async publishAll(): Promise<void> {
    this.gathering = undefined;
    while (!this.isStopping && (await this.db.transaction(() => this.publishSome())) === AT_A_TIME);
  }

  private async publishSome(): Promise<number> {
    await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('publishing'))`;
    const events = await this.db.sql<PublishedEvent>`
      WITH numbered AS (
        SELECT id, nextval('event_positions') AS position FROM (
          SELECT id FROM events WHERE position IS NULL AND decision IS NOT NULL ORDER BY id LIMIT ${AT_A_TIME}) next
      ), published AS (
        UPDATE events e SET position = n.position FROM numbered n
        WHERE e.id = n.id AND e.id = ANY(ARRAY(SELECT id FROM numbered)) RETURNING e.*)
      SELECT *, ${signal(sql`${topicOf('')} || org_id`)} FROM published ORDER BY position`;
    if (events.length) await this.published.emit(events);
    return events.length;
  }
}
