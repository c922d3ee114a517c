import { Body, Controller, Param, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Agents, HeartbeatDto, HeartbeatTakenDto, InventoryDto, Runners } from '#domain/fleet';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { OK, OkDto, Operation, whenWaitIsOver } from '#platform/http';
import { FilePartDto } from '../files/run-files.dto.js';
import { RunFiles } from '../files/run-files.js';
import { FinishedLanes, FinishedLanesDto, LaneKeysDto } from './finished-lanes.js';
import { HelloDto, PollDto, ReportDto, WorkDto } from './protocol.dto.js';
import { Reports } from './reports.js';
import { WorkFeed } from './work-feed.js';

@Controller('v1/runner')
@Requires('runner')
export class RunnerProtocolController {
  constructor(
    private readonly runners: Runners,
    private readonly agents: Agents,
    private readonly feed: WorkFeed,
    private readonly reports: Reports,
    private readonly files: RunFiles,
    private readonly lanes: FinishedLanes,
  ) {}

  @Post('hello')
  @Operation('Register a runner and the agents that it offers', OkDto)
  async runnerHello(@CurrentCaller() { orgId }: Caller, @Body() hello: HelloDto): Promise<OkDto> {
    await this.runners.greet(orgId, hello);
    await this.reports.failForgotten(orgId, hello);
    return OK;
  }

  @Post('heartbeat')
  @Operation('Say how a runner and its Hermes are doing', HeartbeatTakenDto)
  async runnerHeartbeat(@CurrentCaller() { orgId }: Caller, @Body() beat: HeartbeatDto): Promise<HeartbeatTakenDto> {
    await this.runners.takeHeartbeat(orgId, beat);
    return { ...OK, heartbeatSeconds: this.runners.times.heartbeatSeconds };
  }

  @Post('inventory')
  @Operation("Describe the models, toolsets and skills of a runner's agents", OkDto)
  async runnerInventory(@CurrentCaller() { orgId }: Caller, @Body() inventory: InventoryDto): Promise<OkDto> {
    await this.runners.markSeen(orgId, inventory.runnerId);
    await this.agents.takeInventory(orgId, inventory);
    return OK;
  }

  @Post('poll')
  @Operation('Wait for runs to start and for controls', WorkDto)
  async runnerPoll(
    @CurrentCaller() caller: Caller,
    @Body() poll: PollDto,
    @Res({ passthrough: true }) response: Response,
  ): Promise<WorkDto> {
    await this.runners.markSeen(caller.orgId, poll.runnerId);
    const hangUp = new AbortController();
    // Without a reason, each poll would build an exception with its stack.
    whenWaitIsOver(response, () => hangUp.abort('over'));
    return this.feed.next(caller, poll, hangUp.signal);
  }

  @Post('finished-lanes')
  @Operation("Ask which lanes' work is over", FinishedLanesDto)
  async runnerFinishedLanes(
    @CurrentCaller() { orgId }: Caller,
    @Body() { keys }: LaneKeysDto,
  ): Promise<FinishedLanesDto> {
    return { keys: await this.lanes.among(orgId, keys) };
  }

  @Post('runs/:id/files')
  @Operation('Send a part of a file that a run left, before its result', OkDto)
  async runnerSendFile(
    @CurrentCaller() { orgId }: Caller,
    @Param('id') id: string,
    @Body() part: FilePartDto,
  ): Promise<OkDto> {
    await this.files.take(orgId, id, part);
    return OK;
  }

  @Post('runs/:id/report')
  @Operation("Report a run's transcript, state or result", OkDto)
  async runnerReport(
    @CurrentCaller() { orgId }: Caller,
    @Param('id') id: string,
    @Body() report: ReportDto,
  ): Promise<OkDto> {
    await this.runners.markSeen(orgId, report.runnerId);
    await this.reports.take(orgId, id, report);
    return OK;
  }
}
