import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { RoutingModule } from '#pipeline/routing';
import { EventsModule } from '#platform/events';
import { Backtester } from './backtest/backtester.js';
import { Causes, CausesController } from './causes/causes.controller.js';
import { Explainer } from './explain/explainer.js';
import { UnseenItems } from './explain/unseen-items.js';
import { InsightController } from './insight.controller.js';
import { EventStreamController } from './log/event-stream.controller.js';
import { EventsController } from './log/events.controller.js';
import { RebuildController } from './log/rebuild.controller.js';
import { NeedsController } from './needs/needs.controller.js';
import { Needs } from './needs/needs.js';
import { PipelineNeeds } from './needs/pipeline-needs.js';
import { PreviewController } from './preview/preview.controller.js';
import { RoutePreviewer } from './preview/route-previewer.js';
import { ReportReader } from './report/report-reader.js';
import { ReportController } from './report/report.controller.js';
import { MorningReports } from './report/morning-reports.js';

@Module({
  imports: [AgentLockModule, DiscoveryModule, EventsModule, FleetModule, ProjectsModule, RunsModule, RoutingModule],
  controllers: [
    EventStreamController,
    EventsController,
    InsightController,
    CausesController,
    NeedsController,
    PreviewController,
    RebuildController,
    ReportController,
  ],
  providers: [
    RoutePreviewer,
    Causes,
    Explainer,
    UnseenItems,
    Backtester,
    Needs,
    PipelineNeeds,
    MorningReports,
    ReportReader,
  ],
  exports: [MorningReports],
})
export class InsightModule {}
