import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventsModule } from '#platform/events';
import { Agents } from './agents.js';
import { Agent, Runner } from './fleet.entities.js';
import { RunnersController } from './runners.controller.js';
import { RUNNER_TIMES, Runners } from './runners.js';

@Module({
  imports: [EventsModule, TypeOrmModule.forFeature([Agent, Runner])],
  controllers: [RunnersController],
  providers: [Agents, Runners, RUNNER_TIMES],
  exports: [Agents, Runners],
})
export class FleetModule {}
