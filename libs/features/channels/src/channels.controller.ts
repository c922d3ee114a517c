import { Body, Controller, Get, Param, Post, Put, Query } from '@nestjs/common';
import { CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { OK, OkDto, Operation } from '#platform/http';
import {
  ChannelListDto,
  MessageCreateDto,
  MessageListDto,
  MessageQuery,
  MessageWaitListDto,
  OneMessageDto,
  ReaderPlaceDto,
} from './channel.dto.js';
import { Channels } from './channels.js';
import { MessageWaits } from './message-waits.js';
import { Messages } from './messages.js';
import { Readers } from './readers.js';

@Controller('v1/channels')
export class ChannelsController {
  constructor(
    private readonly channels: Channels,
    private readonly messages: Messages,
    private readonly readers: Readers,
    private readonly waits: MessageWaits,
  ) {}

  @Get()
  @Operation('List channels, with who is listening', ChannelListDto)
  async listChannels(@CurrentCaller() { orgId }: Caller): Promise<ChannelListDto> {
    return { channels: await this.channels.list(orgId) };
  }

  @Post(':name/messages')
  @Requires('member')
  @Idempotent()
  @Operation('Send a message', OneMessageDto, {
    status: 201,
    description:
      '`@name` is an agent and `#name` a room. A bare name is a room that exists, or else an agent, or else a new room.',
  })
  async sendMessage(
    @CurrentCaller() { orgId, name: author }: Caller,
    @Param('name') name: string,
    @Body() { body, idempotencyKey }: MessageCreateDto,
  ): Promise<OneMessageDto> {
    const channel = await this.channels.resolve(orgId, name);
    return {
      message: await this.messages.post(orgId, channel, { kind: 'person', name: author }, body, idempotencyKey),
    };
  }

  @Get(':name/messages')
  @Operation('Read a channel', MessageListDto, {
    description:
      "With `reader`, what is new for it, and its place moves on unless the caller is a viewer. Without, the channel's latest.",
  })
  async listMessages(
    @CurrentCaller() { orgId, role }: Caller,
    @Param('name') name: string,
    @Query() query: MessageQuery,
  ): Promise<MessageListDto> {
    return this.readers.read(orgId, await this.channels.resolve(orgId, name), query, role === 'viewer');
  }

  @Get(':name/waits')
  @Operation("Say what a channel's unanswered messages wait for", MessageWaitListDto)
  async listMessageWaits(@CurrentCaller() { orgId }: Caller, @Param('name') name: string): Promise<MessageWaitListDto> {
    return { waits: await this.waits.of(orgId, await this.channels.resolve(orgId, name)) };
  }

  @Put(':name/place')
  @Requires('member')
  @Operation('Say how far a reader has got', OkDto)
  async saveReaderPlace(
    @CurrentCaller() { orgId }: Caller,
    @Param('name') name: string,
    @Body() { reader, position }: ReaderPlaceDto,
  ): Promise<OkDto> {
    await this.readers.moveOn(orgId, await this.channels.resolve(orgId, name), reader, position);
    return OK;
  }
}
