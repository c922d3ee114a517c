import { Injectable } from '@nestjs/common';
import { andWhen, Database, json, sql } from '#platform/database';
import { timetable } from '#platform/queue';
import type { Destination } from '../destinations/destination.entity.js';
import { ANSWER_WITHIN_MS, type SendResult } from './transport.js';
import type { Attempt, Delivery } from './delivery.entity.js';

/** The lease covers two posts, since Slack's transport may post a message again without its picture. */
const LEASE_MS = 2 * ANSWER_WITHIN_MS + 5000;

const ATTEMPTS_KEPT = 30;

/** Fewer failures in a row than this are ordinary, and raise no alert. */
const TROUBLING_FAILURES = 5;

const inMs = (ms: number) => sql`now() + ${ms} * interval '1 ms'`;

export const DELIVERY_TIMES = timetable({
  waits: [
    { table: sql`destinations`, column: sql`not_before`, keepSeconds: LEASE_MS / 1000 },
    { table: sql`deliveries`, column: sql`due_at`, where: sql`status = 'pending'`, keepSeconds: 0 },
  ],
});

/** Lets one sender at a time, across replicas, work on a destination, without a transaction around the network call. */
@Injectable()
export class Outbox {
  constructor(private readonly db: Database) {}

  /** Destinations with something to send within `horizonMs`, and how soon. */
  comingDue(horizonMs: number, uid?: string): Promise<{ key: string; waitMs: number }[]> {
    return this.db.sql`
      SELECT uid AS key, (extract(epoch FROM greatest(not_before, due_at) - now()) * 1000)::float8 AS wait_ms
      FROM destinations t, LATERAL (
        SELECT min(due_at) AS due_at FROM deliveries WHERE destination_uid = t.uid AND status = 'pending') first
      WHERE enabled AND due_at IS NOT NULL AND greatest(not_before, due_at) < ${inMs(horizonMs)}
        ${andWhen(uid, sql`uid = ${uid}`)}`;
  }

  /** Leases the destination with its oldest due delivery. Undefined when there is none, or another sender has it. */
  take(uid: string): Promise<{ destination: Destination; delivery: Delivery } | undefined> {
    return this.db.transaction(async () => {
      const [destination] = await this.db.sql<Destination>`
        SELECT * FROM destinations WHERE uid = ${uid} AND enabled AND not_before <= now() FOR NO KEY UPDATE`;
      if (!destination) return undefined;
      const [delivery] = await this.db.sql<Delivery>`
        UPDATE deliveries SET fold_key = NULL WHERE id = (
          SELECT id FROM deliveries WHERE destination_uid = ${uid} AND status = 'pending' AND due_at <= now()
          ORDER BY place LIMIT 1)
        RETURNING *`;
      if (!delivery) return undefined;
      await this.db.sql`UPDATE destinations SET not_before = ${inMs(LEASE_MS)}, is_leased = true WHERE uid = ${uid}`;
      return { destination, delivery };
    });
  }

  /** Records the attempt, and ends the lease if the delivery was taken under one. */
  settle(destination: Destination, delivery: Delivery, result: SendResult, attempt: Attempt): Promise<void> {
    const { error, retryInMs, restMs = 0, isGone = false } = result;
    const status = !error ? 'landed' : retryInMs === undefined ? 'failed' : 'pending';
    const failures = error ? delivery.failures + 1 : 0;
    const isTroubling = status === 'failed' || failures >= TROUBLING_FAILURES;
    const isAnotherFailing = sql`EXISTS (SELECT FROM deliveries
      WHERE destination_uid = ${destination.uid} AND status = 'pending' AND failures >= ${TROUBLING_FAILURES} AND id <> ${delivery.id})`;
    return this.db.transaction(async () => {
      // What an earlier address answered says nothing of one that was saved meanwhile.
      await this.db.sql`
        UPDATE destinations SET enabled = enabled AND NOT ${isGone},
          trouble = CASE WHEN NOT enabled THEN trouble WHEN ${isTroubling} THEN ${error}
            WHEN ${!error} AND (trouble IS NULL OR NOT ${isAnotherFailing}) THEN NULL ELSE trouble END,
          not_before = CASE WHEN ${delivery.status === 'pending'} THEN ${inMs(restMs)} ELSE not_before END,
          is_leased = is_leased AND ${delivery.status !== 'pending'}
        WHERE uid = ${destination.uid} AND sealed_target = ${destination.sealedTarget}`;
      await this.db.sql`
        UPDATE deliveries SET status = ${status}, failures = ${failures}, due_at = ${inMs(retryInMs ?? 0)},
          attempts = ${json([...delivery.attempts, attempt].slice(-ATTEMPTS_KEPT))},
          settled_at = CASE WHEN ${status !== 'pending'} THEN now() END
        WHERE id = ${delivery.id}`;
    });
  }
}
