import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { Answers } from './answers.js';
import { ChannelStreamController } from './channel-stream.controller.js';
import { ChannelsController } from './channels.controller.js';
import { Channels } from './channels.js';
import { MessageEvents } from './message-events.js';
import { MessageWaits } from './message-waits.js';
import { MESSAGE_RETENTION, Messages } from './messages.js';
import { Presence, PRESENCE_TIMES } from './presence.js';
import { Readers } from './readers.js';

@Module({
  imports: [AgentLockModule, EventsModule, FleetModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [ChannelsController, ChannelStreamController],
  providers: [
    Channels,
    Messages,
    Readers,
    Presence,
    MessageEvents,
    MessageWaits,
    Answers,
    PRESENCE_TIMES,
    MESSAGE_RETENTION,
  ],
  exports: [Channels, Messages, Readers],
})
export class ChannelsModule {}
