import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { AccessChanges, CurrentCaller, type Caller } from '#platform/access';
import { lastEventId, serveEvents, StreamOperation } from '#platform/http';
import { ChannelStreamEventDto, ChannelStreamQuery } from './channel.dto.js';
import { Channels } from './channels.js';
import { Messages } from './messages.js';
import { Presence } from './presence.js';
import { Readers } from './readers.js';

const AT_A_TIME = 100;

const frame = (data: ChannelStreamEventDto) => ({ id: data.position, data });

@Controller('v1/channels')
export class ChannelStreamController {
  constructor(
    private readonly channels: Channels,
    private readonly messages: Messages,
    private readonly readers: Readers,
    private readonly presence: Presence,
    private readonly access: AccessChanges,
  ) {}

  @Get(':name/stream')
  @StreamOperation(
    'Listen to a channel',
    ChannelStreamEventDto,
    'It catches up on the newest, and says how many it skipped. Opened again with `Last-Event-ID`, it skips and repeats nothing.',
  )
  async streamChannel(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Query() query: ChannelStreamQuery,
    @Res() response: Response,
  ): Promise<void> {
    const { messages, readers } = this;
    const { orgId } = caller;
    const readOnly = caller.role === 'viewer';
    // A viewer may begin at a reader's place, but neither moves it nor listens under that name.
    const reader = readOnly ? undefined : query.reader;
    const channel = await this.channels.resolve(orgId, name);
    const resumed = lastEventId(response);
    const start =
      resumed === undefined ? await readers.catchUp(orgId, channel, query, { isReadOnly: readOnly }) : undefined;
    // After a restore, a client can be ahead of the channel.
    let position = start
      ? start.position - start.messages.length
      : Math.min(resumed!, await messages.lastSeq(orgId, channel));
    let ready: ChannelStreamEventDto | undefined = { type: 'ready', position, channel, skipped: start?.skipped ?? 0 };

    async function* read() {
      if (ready) yield frame(ready);
      ready = undefined;
      for (let isFull = true; isFull;) {
        const page = await messages.after(orgId, channel, position, AT_A_TIME);
        for (const message of page) yield frame({ type: 'message', position: (position = message.seq), message });
        if (page.length && reader && query.savedBy !== 'client') await readers.moveOn(orgId, channel, reader, position);
        isFull = page.length === AT_A_TIME;
      }
    }

    await this.presence.during(orgId, channel, reader ?? caller.name, (refresh) =>
      serveEvents(response, {
        read,
        subscribe: (wake) => messages.subscribe(orgId, channel, wake),
        access: this.access.ofStream(caller),
        onKeepAlive: refresh,
      }),
    );
  }
}
