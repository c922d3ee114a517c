import { Module } from '@nestjs/common';
import { ProjectsModule } from '#domain/projects';
import { AgentLockModule } from '#pipeline/agent-lock';
import { RoutingModule } from '#pipeline/routing';
import { Applier } from './applier.js';
import { ApplyController } from './apply.controller.js';
import { BudgetSection, ProjectSection, RouteSection } from './sections.js';

@Module({
  imports: [AgentLockModule, ProjectsModule, RoutingModule],
  controllers: [ApplyController],
  providers: [Applier, ProjectSection, RouteSection, BudgetSection],
  exports: [Applier],
})
export class ApplyModule {}
