import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { AccessModule } from '#platform/access';
import { EventsModule } from '#platform/events';
import { RunFilesController } from './files/run-files.controller.js';
import { RunFiles } from './files/run-files.js';
import { FinishedLanes } from './protocol/finished-lanes.js';
import { RunnerProtocolController } from './protocol/protocol.controller.js';
import { Reports } from './protocol/reports.js';
import { WorkFeed } from './protocol/work-feed.js';
import { RUN_RETENTION } from './retention.js';
import { RunControls } from './run-controls.js';
import { RUN_TIMES, RunLifecycle } from './run-lifecycle.js';
import { RunStats, StatsController } from './run-stats.js';
import { RunStreamController } from './run-stream.controller.js';
import { Run } from './run.entity.js';
import { RunsController } from './runs.controller.js';
import { Runs } from './runs.js';
import { Transcripts } from './transcripts.js';

@Module({
  imports: [AccessModule, EventsModule, FleetModule, ProjectsModule, TypeOrmModule.forFeature([Run])],
  controllers: [RunsController, StatsController, RunStreamController, RunFilesController, RunnerProtocolController],
  providers: [
    Runs,
    RunStats,
    RunLifecycle,
    RunControls,
    Transcripts,
    WorkFeed,
    Reports,
    RunFiles,
    FinishedLanes,
    RUN_TIMES,
    RUN_RETENTION,
  ],
  exports: [Runs, RunLifecycle, RunControls],
})
export class RunsModule {}
