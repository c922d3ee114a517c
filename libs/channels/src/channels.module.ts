import { Module } from '@nestjs/common';
import { AccessModule } from '#access';
import { AgentLockModule } from '#agent-lock';
import { EventsModule } from '#events';
import { FleetModule } from '#fleet';
import { ProjectsModule } from '#projects';
import { RoutingModule } from '#routing';
import { RunsModule } from '#runs';
import { Answers } from './answers.js';
import { ChannelStreamController } from './channel-stream.controller.js';
import { ChannelsController } from './channels.controller.js';
import { Channels } from './channels.js';
import { MessageEvents } from './message-events.js';
import { Messages } from './messages.js';
import { Presence, PRESENCE_TIMES } from './presence.js';
import { Readers } from './readers.js';

@Module({
  imports: [AccessModule, AgentLockModule, EventsModule, FleetModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [ChannelsController, ChannelStreamController],
  providers: [Channels, Messages, Readers, Presence, MessageEvents, Answers, PRESENCE_TIMES],
  exports: [Channels, Messages, Readers],
})
export class ChannelsModule {}
