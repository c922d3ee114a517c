import { Controller, Get, Param, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Operation, readPage } from '#platform/http';
import { refFrom } from '#sources/registry';
import { PullRequestViews } from '../store/pull-request-views.js';
import {
  PullRequestDetailDto,
  PullRequestListDto,
  PullRequestQuery,
  toPullRequestDto,
  toRoundDto,
} from './pull-request.dto.js';

@Controller('v1/pull-requests')
export class PullRequestsController {
  constructor(private readonly views: PullRequestViews) {}

  @Get()
  @Operation('List the pull requests that are followed, or were', PullRequestListDto)
  async listPullRequests(
    @CurrentCaller() { orgId }: Caller,
    @Query() query: PullRequestQuery,
  ): Promise<PullRequestListDto> {
    const filter = { state: query.state, since: query.since, ref: query.ref && refFrom(query.ref.trim()) };
    const { rows, nextCursor } = await readPage(query, 'place', (last, limit) =>
      this.views.list(orgId, filter, last, limit),
    );
    return { pullRequests: rows.map(toPullRequestDto), nextCursor };
  }

  @Get(':id')
  @Operation('Get a pull request, with its rounds and its timeline', PullRequestDetailDto)
  async getPullRequest(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<PullRequestDetailDto> {
    const pull = await this.views.get(orgId, id);
    return { pullRequest: toPullRequestDto(pull), rounds: pull.rounds.map(toRoundDto), timeline: pull.timeline };
  }
}
