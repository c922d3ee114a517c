import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { AgentLockModule } from '#pipeline/agent-lock';
import { CollectorsModule } from '#pipeline/collectors';
import { OutcomesModule } from '#pipeline/outcomes';
import { RoutingModule } from '#pipeline/routing';
import { QuestionReplies } from './question-replies.js';
import { QUESTION_RETENTION } from './question-sql.js';
import { QuestionViews } from './question-views.js';
import { QuestionsController } from './questions.controller.js';
import { Questions } from './questions.js';
import { Resumptions } from './resumptions.js';

@Module({
  imports: [AgentLockModule, CollectorsModule, FleetModule, OutcomesModule, ProjectsModule, RoutingModule, RunsModule],
  controllers: [QuestionsController],
  providers: [Questions, QuestionReplies, QuestionViews, Resumptions, QUESTION_RETENTION],
  exports: [Questions, QuestionReplies, QuestionViews],
})
export class QuestionsModule {}
