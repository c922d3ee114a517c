import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AccessModule } from '#access';
import { AgentLockModule } from '#agent-lock';
import { EventsModule, PublishingModule } from '#events';
import { FleetModule } from '#fleet';
import { ProjectsModule } from '#projects';
import { RunsModule } from '#runs';
import { AbsentProjects } from './absence/absent-projects.js';
import { MissedTriggers } from './absence/missed-triggers.js';
import { RemovedRoutes } from './absence/removed-routes.js';
import { RouteReturns } from './absence/route-returns.js';
import { Backlog } from './backlog.js';
import { Backtester } from './backtest/backtester.js';
import { CausesController } from './causes/causes.controller.js';
import { Causes } from './causes/causes.js';
import { Claims } from './claims.js';
import { EventStreamController } from './event-stream.controller.js';
import { EventsController } from './events.controller.js';
import { ManualRunsController } from './manual/manual-runs.controller.js';
import { ManualRuns } from './manual/manual-runs.js';
import { RerunsController } from './manual/reruns.controller.js';
import { Reruns } from './manual/reruns.js';
import { Retries } from './manual/retries.js';
import { Explainer } from './explain/explainer.js';
import { UnseenItems } from './explain/unseen-items.js';
import { InsightController } from './insight.controller.js';
import { ItemMemories } from './item-memories.js';
import { PostedEvents } from './posted-events.js';
import { PreviewController } from './preview/preview.controller.js';
import { RoutePreviewer } from './preview/route-previewer.js';
import { RebuildController } from './rebuild.controller.js';
import { RouteAdmission } from './route-admission.js';
import { RouteStep } from './route.step.js';
import { Router } from './router.js';
import { RouteTester } from './routes/route-tester.js';
import { RouteWriter } from './routes/route-writer.js';
import { RoutesController } from './routes/routes.controller.js';
import { Routes } from './routes/routes.js';
import { StoredRoute } from './routes/stored-route.entity.js';

@Module({
  imports: [
    AccessModule,
    PublishingModule,
    AgentLockModule,
    EventsModule,
    FleetModule,
    ProjectsModule,
    RunsModule,
    TypeOrmModule.forFeature([StoredRoute]),
  ],
  controllers: [
    EventStreamController,
    RoutesController,
    ManualRunsController,
    RerunsController,
    EventsController,
    InsightController,
    CausesController,
    PreviewController,
    RebuildController,
  ],
  providers: [
    Routes,
    RouteWriter,
    RouteTester,
    RoutePreviewer,
    Causes,
    Backlog,
    AbsentProjects,
    RemovedRoutes,
    RouteReturns,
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
    Explainer,
    UnseenItems,
    Backtester,
  ],
  exports: [Claims, Retries, RouteAdmission, Routes, RouteWriter, Router, PostedEvents],
})
export class RoutingModule {}
