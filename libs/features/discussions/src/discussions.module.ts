import { Module } from '@nestjs/common';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { BoardModule } from '#features/board';
import { CollectorsModule } from '#pipeline/collectors';
import { OutcomesModule } from '#pipeline/outcomes';
import { DiscussionController } from './discussion.controller.js';
import { ItemDiscussions } from './item-discussions.js';

@Module({
  imports: [BoardModule, CollectorsModule, OutcomesModule, ProjectsModule, RunsModule],
  controllers: [DiscussionController],
  providers: [ItemDiscussions],
})
export class DiscussionsModule {}
