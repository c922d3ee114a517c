import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { OutcomesModule } from '#pipeline/outcomes';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { ClosedItems } from './closing/closed-items.js';
import { MergedWork } from './closing/merged-work.js';
import { CollectStep } from './collect.step.js';
import { ItemReader } from './item-reader.js';
import { AgentAccounts } from './observation/agent-accounts.js';
import { ItemPlanner } from './observation/item-planner.js';
import { Observer } from './observation/observer.js';
import { POLL_TIMES, PollSchedules } from './poll-schedules.js';
import { PollStep } from './poll.step.js';
import { PollIntake } from './polling/poll-intake.js';
import { Poller } from './polling/poller.js';
import { ResyncController } from './resync.controller.js';
import { RunEndReads, UNREAD_RUN_RETENTION } from './run-end-reads.js';
import { ScheduleStep } from './schedule.step.js';
import { WebhookBodies } from './webhooks/webhook-bodies.js';
import { WebhookEchoFilter } from './webhooks/webhook-echo-filter.js';
import { WebhooksController } from './webhooks/webhooks.controller.js';
import { Webhooks } from './webhooks/webhooks.js';

@Module({
  imports: [AgentLockModule, EventsModule, FleetModule, OutcomesModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [WebhooksController, ResyncController],
  providers: [
    AgentAccounts,
    ItemPlanner,
    Observer,
    ScheduleStep,
    PollSchedules,
    PollIntake,
    Poller,
    PollStep,
    ItemReader,
    CollectStep,
    RunEndReads,
    ClosedItems,
    MergedWork,
    WebhookEchoFilter,
    WebhookBodies,
    Webhooks,
    POLL_TIMES,
    UNREAD_RUN_RETENTION,
  ],
  exports: [AgentAccounts, ClosedItems],
})
export class CollectorsModule {}
