import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { AccessModule } from '#platform/access';
import { EventsModule } from '#platform/events';
import { Absences } from './absence/absences.js';
import { MissedTriggers } from './absence/missed-triggers.js';
import { RemovedRoutes } from './absence/removed-routes.js';
import { RouteRenames } from './absence/route-renames.js';
import { RouteReturns } from './absence/route-returns.js';
import { Claims } from './claims.js';
import { ItemMemories } from './item-memories.js';
import { ManualRunsController, RerunsController } from './manual/manual-runs.controller.js';
import { ManualRuns } from './manual/manual-runs.js';
import { Reruns } from './manual/reruns.js';
import { Retries } from './manual/retries.js';
import { PostedEvents } from './posted-events.js';
import { ROUTING_RETENTION } from './retention.js';
import { RouteAdmission } from './route-admission.js';
import { RouteStep } from './route.step.js';
import { Router } from './router.js';
import { RouteTester } from './routes/route-tester.js';
import { RouteWriter } from './routes/route-writer.js';
import { RoutesController } from './routes/routes.controller.js';
import { Routes } from './routes/routes.js';
import { StoredRoute } from './routes/stored-route.entity.js';
import { AfterSave } from './saves/after-save.js';
import { Backlog } from './saves/backlog.js';
import { Retargeting } from './saves/retargeting.js';
import { SAVE_TIMES, SavePasses } from './saves/save-passes.js';
import { SCHEDULE_TIMES } from './schedule-times.js';
import { SharedItems } from './shared-items.js';

@Module({
  imports: [
    AccessModule,
    AgentLockModule,
    EventsModule,
    FleetModule,
    ProjectsModule,
    RunsModule,
    TypeOrmModule.forFeature([StoredRoute]),
  ],
  controllers: [RoutesController, ManualRunsController, RerunsController],
  providers: [
    Routes,
    RouteWriter,
    RouteTester,
    Backlog,
    AfterSave,
    SavePasses,
    Absences,
    RemovedRoutes,
    RouteReturns,
    RouteRenames,
    Retargeting,
    SharedItems,
    MissedTriggers,
    Reruns,
    Claims,
    ItemMemories,
    PostedEvents,
    Router,
    RouteStep,
    RouteAdmission,
    ManualRuns,
    Retries,
    SCHEDULE_TIMES,
    SAVE_TIMES,
    ROUTING_RETENTION,
  ],
  exports: [
    SharedItems,
    ItemMemories,
    RouteTester,
    Claims,
    Retries,
    RouteAdmission,
    Routes,
    RouteWriter,
    Router,
    PostedEvents,
  ],
})
export class RoutingModule {}
