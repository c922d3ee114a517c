import { Module } from '@nestjs/common';
import { EventsModule } from '#events';
import { OutcomesModule } from '#outcomes';
import { ProjectsModule } from '#projects';
import { RoutingModule } from '#routing';
import { RunsModule } from '#runs';
import { ClosingReads } from './closing-reads.js';
import { CollectStep } from './collect.step.js';
import { Observer } from './observer.js';
import { PollSchedules } from './poll-schedules.js';
import { PollStep } from './poll.step.js';
import { ResyncController } from './resync.controller.js';
import { WebhooksController } from './webhooks.controller.js';
import { Webhooks } from './webhooks.js';

@Module({
  imports: [EventsModule, OutcomesModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [WebhooksController, ResyncController],
  providers: [Observer, PollSchedules, PollStep, CollectStep, ClosingReads, Webhooks],
})
export class CollectorsModule {}
