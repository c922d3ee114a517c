import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { OutcomesModule } from '#pipeline/outcomes';
import { EventsModule } from '#platform/events';
import { Admissions } from './admissions.js';
import { AgentLockStep } from './agent-lock.step.js';
import { AgentsController } from './agents.controller.js';
import { BudgetsController } from './budgets/budgets.controller.js';
import { Budgets } from './budgets/budgets.js';
import { Caps } from './budgets/caps.js';
import { Spending } from './budgets/spending.js';
import { GoneItems } from './gone-items.js';
import { KnownNames } from './known-names.js';
import { LineView } from './line-view.js';
import { ManualDrops } from './manual-drops.js';
import { Parking } from './parking.js';
import { PausesController } from './pauses/pauses.controller.js';
import { Pauses } from './pauses/pauses.js';
import { QueueController } from './queue.controller.js';
import { WorkRequest } from './request.entity.js';
import { Requests } from './requests.js';
import { LimitWaits } from './rests/limit-waits.js';
import { REST_TIMES, Rests } from './rests/rests.js';
import { REQUEST_RETENTION } from './retention.js';
import { WorkflowAgents } from './workflow-agents.js';

@Module({
  imports: [
    EventsModule,
    FleetModule,
    OutcomesModule,
    ProjectsModule,
    RunsModule,
    TypeOrmModule.forFeature([WorkRequest]),
  ],
  controllers: [QueueController, AgentsController, BudgetsController, PausesController],
  providers: [
    Requests,
    Admissions,
    LineView,
    AgentLockStep,
    Budgets,
    Caps,
    Spending,
    Pauses,
    Rests,
    LimitWaits,
    KnownNames,
    GoneItems,
    WorkflowAgents,
    REST_TIMES,
    Parking,
    ManualDrops,
    REQUEST_RETENTION,
  ],
  exports: [Requests, Admissions, LineView, Budgets, GoneItems, KnownNames, Parking, Pauses, WorkflowAgents],
})
export class AgentLockModule {}
