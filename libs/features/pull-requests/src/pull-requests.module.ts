import { Module } from '@nestjs/common';
import { PullRequestNeeds } from './api/pull-request-needs.js';
import { PullRequestsController } from './api/pull-requests.controller.js';
import { PullRequestViews } from './store/pull-request-views.js';
import { PULL_REQUEST_RETENTION } from './store/retention.js';
import { FOLLOW_TIMES } from './store/watches.js';

@Module({
  controllers: [PullRequestsController],
  providers: [PullRequestViews, PullRequestNeeds, PULL_REQUEST_RETENTION, FOLLOW_TIMES],
  exports: [PullRequestViews],
})
export class PullRequestsModule {}
