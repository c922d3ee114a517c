import { Injectable } from '@nestjs/common';
import { Database } from '#platform/database';
import { invalid } from '#rules';
import { CATCH_UP, type CatchUpQuery, type MessageListDto, type MessageQuery } from './channel.dto.js';
import { Messages } from './messages.js';

/** Where each named reader stopped in each channel. */
@Injectable()
export class Readers {
  constructor(
    private readonly db: Database,
    private readonly messages: Messages,
  ) {}

  /** Without a reader, this returns history. With one, it moves the reader's place, so parallel calls never overlap. */
  async read(orgId: string, channel: string, query: MessageQuery, isReadOnly = false): Promise<MessageListDto> {
    const { reader, before } = query;
    if (reader && before) throw invalid([{ path: ['before'], message: 'cannot be given beside a reader' }]);
    return this.db.transaction(async () => {
      const found = await this.catchUp(
        orgId,
        channel,
        reader ? query : { after: query.after ?? 0, limit: query.limit },
        { before, isReadOnly },
      );
      if (reader && !isReadOnly) await this.moveOn(orgId, channel, reader, found.position);
      return found;
    });
  }

  /** Reads on from `after`, or else the reader's place, or else now. It moves no place, but may create a new reader's. */
  async catchUp(
    orgId: string,
    channel: string,
    query: CatchUpQuery,
    { before = Infinity, isReadOnly = false } = {},
  ): Promise<MessageListDto> {
    const { reader, limit = CATCH_UP } = query;
    const place = reader
      ? await (isReadOnly ? this.placeOf(orgId, channel, reader) : this.lockPlace(orgId, channel, reader))
      : undefined;
    const until = Math.min(await this.messages.lastSeq(orgId, channel), before - 1);
    const after = query.after ?? place ?? until;
    return { channel, ...(await this.messages.newest(orgId, channel, { after, until, limit })), position: until };
  }

  async moveOn(orgId: string, channel: string, name: string, position: number): Promise<void> {
    await this.db.sql`
      INSERT INTO channel_readers AS r
      SELECT ${orgId}, ${channel}, ${name}, least(${position}::bigint, ${await this.messages.lastSeq(orgId, channel)}::bigint)
      ON CONFLICT (org_id, channel, name) DO UPDATE SET position = greatest(r.position, excluded.position)`;
  }

  private async placeOf(orgId: string, channel: string, name: string): Promise<number | undefined> {
    const [place] = await this.db.sql<{ position: number }>`
      SELECT position FROM channel_readers WHERE org_id = ${orgId} AND channel = ${channel} AND name = ${name}`;
    return place?.position;
  }

  private async lockPlace(orgId: string, channel: string, name: string): Promise<number> {
    const { position } = await this.db.one<{ position: number }>`
      INSERT INTO channel_readers VALUES (${orgId}, ${channel}, ${name}, ${await this.messages.lastSeq(orgId, channel)})
      ON CONFLICT (org_id, channel, name) DO UPDATE SET name = excluded.name RETURNING position`;
    return position;
  }
}
