import { Injectable } from '@nestjs/common';
import { andWhen, chunks, Database, json, sql } from '#platform/database';
import { conflict, notFound } from '#platform/http';
import { Queues } from '#platform/queue';
import { newId } from '#rules';
import { nameOfDestination } from '../destinations/destination-names.js';
import type { Destination } from '../destinations/destination.entity.js';
import type { DeliveryQuery } from './delivery.dto.js';
import type { Delivery, NewDelivery } from './delivery.entity.js';

/** Long enough for the rest of a burst to be folded in. */
const FOLDING_MS = 1500;

export type LoggedDelivery = Delivery &
  Pick<Destination, 'kind' | 'description' | 'address' | 'enabled'> & { destinationId: string };

export const recipientOf = (delivery: LoggedDelivery) => nameOfDestination({ ...delivery, id: delivery.destinationId });

const LOGGED = sql`
  SELECT d.*, t.kind, t.description, t.address, t.enabled, t.id AS destination_id
  FROM deliveries d JOIN destinations t ON t.uid = d.destination_uid`;

/** The delivery log. `Outbox` works through what is pending in it. */
@Injectable()
export class Deliveries {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
  ) {}

  /** No two of `planned` may share a fold key. */
  async plan({ uid, orgId }: Destination, planned: readonly NewDelivery[]): Promise<void> {
    for (const chunk of chunks(planned)) {
      // The payload is passed as text, since jsonb would reorder its fields.
      const rows = chunk.map(({ payload, ...rest }) => ({ ...rest, id: newId('msg'), body: JSON.stringify(payload) }));
      await this.db.sql`
        INSERT INTO deliveries AS d (id, org_id, destination_uid, type, event_id, run_id, payload, fold_key, folded, due_at)
        SELECT id, ${orgId}, ${uid}, type, "eventId", "runId", body::json, "foldKey", coalesce(folded, 1),
          CASE WHEN "foldKey" IS NULL THEN 'epoch' ELSE now() + ${FOLDING_MS} * interval '1 ms' END
        FROM jsonb_to_recordset(${json(rows)}) AS p (
          id text, type text, "eventId" bigint, "runId" text, body text, "foldKey" text, folded integer)
        ON CONFLICT (destination_uid, fold_key) WHERE fold_key IS NOT NULL DO UPDATE SET folded = d.folded + excluded.folded`;
    }
    if (planned.length) this.queues.wake('notify', uid);
  }

  /** Stores a test delivery that the caller sends at once. It is marked failed until then, so that nobody else sends it. */
  openTest({ uid, orgId }: Destination, payload: object): Promise<Delivery> {
    return this.db.one`
      INSERT INTO deliveries (id, org_id, destination_uid, type, payload, status, settled_at)
      VALUES (${newId('msg')}, ${orgId}, ${uid}, 'test', ${JSON.stringify(payload)}, 'failed', now()) RETURNING *`;
  }

  async get(orgId: string, id: string): Promise<LoggedDelivery> {
    const [found] = await this.db.sql<LoggedDelivery>`${LOGGED} WHERE d.org_id = ${orgId} AND d.id = ${id}`;
    if (!found) throw notFound('delivery', id);
    return found;
  }

  /** Newest first. */
  list(orgId: string, filter: DeliveryQuery, beforePlace: number | undefined, limit: number) {
    const { kind, webhookId, runId, status } = filter;
    return this.db.sql<LoggedDelivery>`
      ${LOGGED} WHERE d.org_id = ${orgId} AND t.org_id = ${orgId}
        ${andWhen(kind, sql`t.kind = ${kind}`)}
        ${andWhen(webhookId, sql`t.kind = 'webhook' AND t.id = ${webhookId}`)}
        ${andWhen(runId, sql`d.run_id = ${runId}`)}
        ${andWhen(status, sql`d.status = ${status}`)}
        ${andWhen(beforePlace, sql`d.place < ${beforePlace}`)}
      ORDER BY d.place DESC LIMIT ${limit}`;
  }

  /**
   * Sends the delivery again under the same id, so that a receiver can recognise a repeat. It ends any wait that earlier
   * failures caused, but not a sender's lease.
   */
  async redeliver(orgId: string, id: string): Promise<void> {
    const delivery = await this.get(orgId, id);
    const { destinationUid, kind } = delivery;
    await this.db.transaction(async () => {
      const [isOn] = await this.db.sql<object>`
        UPDATE destinations SET not_before = CASE WHEN is_leased THEN not_before ELSE 'epoch' END
        WHERE uid = ${destinationUid} AND enabled RETURNING uid`;
      if (!isOn)
        throw conflict('destination_disabled', `"${recipientOf(delivery)}" is switched off. Switch it on first.`);
      await this.db.sql`
        UPDATE deliveries SET status = 'pending', failures = 0, due_at = 'epoch', queued_at = now(), settled_at = NULL
        WHERE id = ${id}`;
      // Slack's messages go in order, so none may overtake one that waits for its retry.
      if (kind === 'slack') {
        await this.db.sql`
          UPDATE deliveries SET due_at = 'epoch' WHERE destination_uid = ${destinationUid} AND status = 'pending' AND failures > 0`;
      }
      this.queues.wake('notify', destinationUid);
    });
  }

  async forgetOld(): Promise<void> {
    await this.db.sql`
      DELETE FROM deliveries WHERE id = ANY(ARRAY(
        SELECT id FROM deliveries WHERE settled_at < now() - interval '30 days' ORDER BY settled_at LIMIT 10000))`;
  }
}
