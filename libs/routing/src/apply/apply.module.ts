import { Module } from '@nestjs/common';
import { ProjectsModule } from '#projects';
import { RoutingModule } from '../routing.module.js';
import { Applier } from './applier.js';
import { ApplyController } from './apply.controller.js';
import { ProjectSection } from './project-section.js';
import { RouteSection } from './route-section.js';

@Module({
  imports: [ProjectsModule, RoutingModule],
  controllers: [ApplyController],
  providers: [Applier, ProjectSection, RouteSection],
})
export class ApplyModule {}
