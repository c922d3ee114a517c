import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventsModule } from '#events';
import { FleetModule } from '#fleet';
import { OutcomesModule } from '#outcomes';
import { ProjectsModule } from '#projects';
import { RunsModule } from '#runs';
import { Admissions } from './admissions.js';
import { AgentLockStep } from './agent-lock.step.js';
import { AgentsController } from './agents.controller.js';
import { LineView } from './line-view.js';
import { QueueController } from './queue.controller.js';
import { WorkRequest } from './request.entity.js';
import { Requests } from './requests.js';

@Module({
  imports: [
    EventsModule,
    FleetModule,
    OutcomesModule,
    ProjectsModule,
    RunsModule,
    TypeOrmModule.forFeature([WorkRequest]),
  ],
  controllers: [QueueController, AgentsController],
  providers: [Requests, Admissions, LineView, AgentLockStep],
  exports: [Requests, Admissions, LineView],
})
export class AgentLockModule {}
