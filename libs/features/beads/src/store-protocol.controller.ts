import { Body, Controller, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Runners } from '#domain/fleet';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { OK, OkDto, Operation, whenWaitIsOver } from '#platform/http';
import { StoreCalls } from './store-calls.js';
import { StoreAnswerDto, StoreCallListDto, StorePollDto } from './store-protocol.dto.js';

@Controller('v1/runner/stores')
@Requires('runner')
export class StoreProtocolController {
  constructor(
    private readonly runners: Runners,
    private readonly calls: StoreCalls,
  ) {}

  @Post('poll')
  @Operation("Offer a runner's beads stores, and wait for calls on them", StoreCallListDto)
  async runnerPollStores(
    @CurrentCaller() { orgId }: Caller,
    @Body() poll: StorePollDto,
    @Res({ passthrough: true }) response: Response,
  ): Promise<StoreCallListDto> {
    const hangUp = new AbortController();
    whenWaitIsOver(response, () => hangUp.abort());
    await this.runners.markSeen(orgId, poll.runnerId);
    return { calls: await this.calls.next(orgId, poll, hangUp.signal) };
  }

  @Post('answer')
  @Operation('Answer a call on a beads store', OkDto)
  async runnerAnswerStore(@CurrentCaller() { orgId }: Caller, @Body() answer: StoreAnswerDto): Promise<OkDto> {
    await this.calls.takeAnswer(orgId, answer);
    return OK;
  }
}
