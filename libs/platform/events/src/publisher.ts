import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { Database, signal, Signals, sql } from '#platform/database';
import { backoffMs } from '#platform/queue';
import { messageOf, stackOf } from '#rules';
import type { LoggedEvent } from './event.entity.js';
import { Hook } from './hook.js';

const AT_A_TIME = 200;

/** Publishing waits this long, so that a burst goes out together and does not delay the run that it starts. */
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
  /** The events for which a subscriber threw, by id. They stay unpublished, while later events go on. */
  private readonly failing = new Map<number, { failures: number; retryAt: number }>();

  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
  ) {}

  /** Publishes the events that a crash or a failure left unpublished. */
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

  /** Yields the later events in order. A reader that continues from its last position misses nothing. */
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

  /** Starts publishing once the caller's transaction has committed. If that is lost, the sweep starts it. */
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

  /** A batch that fails is halved, until the event that is to blame is alone. */
  private async publishAll(): Promise<void> {
    this.gathering = undefined;
    const beganAt = performance.now();
    for (let limit = AT_A_TIME; !this.isStopping;) {
      const skipped = [...this.failing].flatMap(([id, { retryAt }]) => (retryAt > beganAt ? id : []));
      let batch: PublishedEvent[] = [];
      try {
        await this.db.transaction(async () => {
          batch = await this.assignPositions(limit, skipped);
          if (batch.length) await this.published.emit(batch);
        });
        for (const { id } of batch) this.failing.delete(id);
        if (batch.length < limit) return;
        limit = Math.min(limit * 2, AT_A_TIME);
      } catch (error) {
        if (!batch[0] || this.db.diskProblem) throw error;
        if (batch.length === 1) this.postpone(batch[0], error);
        limit = Math.ceil(batch.length / 2);
      }
    }
  }

  private postpone({ id, type }: PublishedEvent, error: unknown): void {
    const failures = this.failing.get(id)?.failures ?? 0;
    this.failing.set(id, { failures: failures + 1, retryAt: performance.now() + backoffMs(failures) });
    this.logger.error(`Publishing event ${id} (${type}) failed and will be tried again: ${stackOf(error)}`);
  }

  /** The lock is taken before any row is. An event that another replica has published during the wait is passed over. */
  private async assignPositions(limit: number, skipped: number[]): Promise<PublishedEvent[]> {
    // There is no join, since Postgres expects next to no unpublished events and would compare each with every other.
    const published = await this.db.sql<PublishedEvent>`
      WITH numbered AS (
        SELECT array_agg(id) AS ids, array_agg(nextval('event_positions')) AS positions FROM (
          SELECT id FROM events WHERE position IS NULL AND decision IS NOT NULL AND id <> ALL(${skipped})
            AND (SELECT pg_advisory_xact_lock(hashtext('publishing'))::text) IS NOT NULL
          ORDER BY id LIMIT ${limit} FOR NO KEY UPDATE) next)
      UPDATE events SET position = (SELECT positions FROM numbered)[array_position((SELECT ids FROM numbered), id)]
      WHERE id = ANY((SELECT ids FROM numbered)::bigint[])
      RETURNING *, ${signal(sql`${topicOf('')} || org_id`)}`;
    return published.sort((a, b) => a.position - b.position);
  }
}
