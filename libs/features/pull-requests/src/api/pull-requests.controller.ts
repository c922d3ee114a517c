import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { actorOf, CurrentCaller, Requires, type Caller } from '#platform/access';
import { Operation, readPage } from '#platform/http';
import { refFrom } from '#sources/registry';
import { PullRequestViews } from '../store/pull-request-views.js';
import { PeopleDecisions } from './people-decisions.js';
import {
  PullRequestDecisionDto,
  StopFollowingDto,
  PullRequestDetailDto,
  PullRequestListDto,
  PullRequestQuery,
  toPullRequestDto,
  toRoundDto,
} from './pull-request.dto.js';

@Controller('v1/pull-requests')
export class PullRequestsController {
  constructor(
    private readonly views: PullRequestViews,
    private readonly decisions: PeopleDecisions,
  ) {}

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
    return this.detailOf(orgId, id);
  }

  @Post(':id/resume')
  @Requires('member')
  @Operation('Let a held pull request go on', PullRequestDetailDto, {
    description: 'For one on whose merge the base turned red, it lets merging into that base go on.',
  })
  async resumePullRequest(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { headSha, need }: PullRequestDecisionDto,
  ): Promise<PullRequestDetailDto> {
    await this.decisions.resume(id, { orgId: caller.orgId, actor: actorOf(caller), headSha, need });
    return this.detailOf(caller.orgId, id);
  }

  @Post(':id/stop')
  @Requires('member')
  @Operation('Stop following a pull request, and leave it open', PullRequestDetailDto)
  async stopFollowingPullRequest(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { headSha }: StopFollowingDto,
  ): Promise<PullRequestDetailDto> {
    await this.decisions.stop(id, { orgId: caller.orgId, actor: actorOf(caller), headSha });
    return this.detailOf(caller.orgId, id);
  }

  @Post(':id/revert')
  @Requires('member')
  @Operation('Open a pull request that undoes a merge on which the base turned red', PullRequestDetailDto, {
    status: 202,
    description: 'It shows as `revertUrl` a moment later. Asking again opens no second one.',
  })
  async revertPullRequest(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { headSha, need }: PullRequestDecisionDto,
  ): Promise<PullRequestDetailDto> {
    await this.decisions.revert(id, { orgId: caller.orgId, actor: actorOf(caller), headSha, need });
    return this.detailOf(caller.orgId, id);
  }

  private async detailOf(orgId: string, id: string): Promise<PullRequestDetailDto> {
    const pull = await this.views.get(orgId, id);
    return { pullRequest: toPullRequestDto(pull), rounds: pull.rounds.map(toRoundDto), timeline: pull.timeline };
  }
}
