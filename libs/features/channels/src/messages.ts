import { Injectable } from '@nestjs/common';
import type { Run } from '#domain/runs';
import { Database, retention, signal, Signals, sql } from '#platform/database';
import { Refusal } from '#rules';
import type { MessageDto } from './channel.dto.js';
import { MessageEvents } from './message-events.js';

export const LONGEST_MESSAGE_BYTES = 64 * 1024;

const COLUMNS = sql`channel, seq, kind, author, run_id, body, created_at`;

export interface Sender {
  kind: MessageDto['kind'];
  name: string;
  /** The run that sends it. The message counts as that run's own change, and extends its chain. */
  run?: Pick<Run, 'id' | 'depth' | 'routeId' | 'trigger'>;
}

export const senderOf = (run: NonNullable<Sender['run']> & Pick<Run, 'agentProfile'>): Sender => ({
  kind: 'agent',
  name: run.agentProfile,
  run,
});

const topicOf = (orgId: string, channel: string) => `channel/${orgId}/${channel}`;

export const MESSAGE_RETENTION = retention({
  prunable: { message: { table: sql`messages`, mayGo: ({ before }) => sql`t.created_at < ${before}` } },
});

/** `channel` is always a full name, as `Channels.resolve` gives it. */
@Injectable()
export class Messages {
  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
    private readonly events: MessageEvents,
  ) {}

  /** Writers take turns at the channel's row, so `seq` has no gaps and grows in the order of commits. */
  async post(
    orgId: string,
    channel: string,
    sender: Sender,
    body: string,
    idempotencyKey?: string,
  ): Promise<MessageDto> {
    if (Buffer.byteLength(body) > LONGEST_MESSAGE_BYTES)
      throw new Refusal('too-large', 'too_large', 'The message is larger than the limit of 64 KiB.');
    return this.db.transaction(async () => {
      const { lastSeq } = await this.db.one<{ lastSeq: number }>`
        INSERT INTO channels (org_id, name) VALUES (${orgId}, ${channel})
        ON CONFLICT (org_id, name) DO UPDATE SET name = excluded.name RETURNING last_seq`;
      const [message] = await this.db.sql<MessageDto>`
        WITH made AS (
          INSERT INTO messages (org_id, channel, seq, kind, author, run_id, body, idempotency_key)
          VALUES (${orgId}, ${channel}, ${lastSeq + 1}, ${sender.kind}, ${sender.name}, ${sender.run?.id}, ${body}, ${idempotencyKey})
          ON CONFLICT (org_id, channel, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING RETURNING ${COLUMNS}
        ), counted AS (
          UPDATE channels SET last_seq = seq, last_message_at = created_at FROM made WHERE org_id = ${orgId} AND name = ${channel}
          RETURNING ${signal(sql`${topicOf(orgId, channel)}`)})
        SELECT made.* FROM made, counted`;
      if (!message) {
        return this.db.one<MessageDto>`
          SELECT ${COLUMNS} FROM messages WHERE org_id = ${orgId} AND channel = ${channel} AND idempotency_key = ${idempotencyKey}`;
      }
      await this.events.raiseFor(orgId, message, sender);
      return message;
    });
  }

  async lastSeq(orgId: string, channel: string): Promise<number> {
    const [found] = await this.db.sql<{ lastSeq: number }>`
      SELECT last_seq FROM channels WHERE org_id = ${orgId} AND name = ${channel}`;
    return found?.lastSeq ?? 0;
  }

  /** Oldest first. */
  after(orgId: string, channel: string, seq: number, limit: number): Promise<MessageDto[]> {
    return this.db.sql`
      SELECT ${COLUMNS} FROM messages WHERE org_id = ${orgId} AND channel = ${channel} AND seq > ${seq} ORDER BY seq LIMIT ${limit}`;
  }

  /** The newest of those past `after` and up to `until`, oldest first. Pruned messages count as skipped. */
  async newest(orgId: string, channel: string, { after, until, limit }: Record<'after' | 'until' | 'limit', number>) {
    const messages = await this.db.sql<MessageDto>`
      SELECT ${COLUMNS} FROM messages WHERE org_id = ${orgId} AND channel = ${channel} AND seq > ${after} AND seq <= ${until}
      ORDER BY seq DESC LIMIT ${limit}`;
    return { messages: messages.reverse(), skipped: Math.max(0, until - after - messages.length) };
  }

  /** Wakes when the channel has a new message, on any replica. Returns the function that unsubscribes. */
  subscribe(orgId: string, channel: string, wake: () => void): () => void {
    return this.signals.subscribe(topicOf(orgId, channel), wake);
  }
}
