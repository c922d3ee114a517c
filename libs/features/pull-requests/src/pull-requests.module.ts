import { Module } from '@nestjs/common';
import { FleetModule } from '#domain/fleet';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { QuestionsModule } from '#features/questions';
import { AgentLockModule } from '#pipeline/agent-lock';
import { OutcomesModule } from '#pipeline/outcomes';
import { EventsModule } from '#platform/events';
import { Adoption } from './adoption.js';
import { PeopleDecisions } from './api/people-decisions.js';
import { PullRequestNeeds } from './api/pull-request-needs.js';
import { PullRequestNotes } from './api/pull-request-notes.js';
import { PullRequestsController } from './api/pull-requests.controller.js';
import { ItemRecheck } from './loop/facts.js';
import { FollowStep } from './loop/follow.step.js';
import { Looks } from './loop/looks.js';
import { FollowedPulls } from './store/followed-pulls.js';
import { PullRequestViews } from './store/pull-request-views.js';
import { PULL_REQUEST_RETENTION } from './store/retention.js';
import { FOLLOW_TIMES, Watches } from './store/watches.js';
import { PullWork } from './work/pull-work.js';
import { RoundPushGuard } from './work/push-guard.js';

@Module({
  imports: [AgentLockModule, EventsModule, FleetModule, OutcomesModule, ProjectsModule, QuestionsModule, RunsModule],
  controllers: [PullRequestsController],
  providers: [
    Adoption,
    FollowStep,
    Looks,
    ItemRecheck,
    PullWork,
    RoundPushGuard,
    FollowedPulls,
    Watches,
    PeopleDecisions,
    PullRequestViews,
    PullRequestNeeds,
    PullRequestNotes,
    PULL_REQUEST_RETENTION,
    FOLLOW_TIMES,
  ],
  exports: [PullRequestViews, PullRequestNotes, RoundPushGuard],
})
export class PullRequestsModule {}
