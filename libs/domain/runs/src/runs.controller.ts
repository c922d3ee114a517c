import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { z } from 'zod';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { decodeCursor, DEFAULT_PAGE_SIZE, Operation, toPage } from '#platform/http';
import { AnswerDto, AnsweredDto, ClarificationDto, ClarifiedDto, SteerDto, SteeredDto } from './run-controls.dto.js';
import { RunControls } from './run-controls.js';
import { CancelDto, ControlledRunDto, OneRunDto, RunListDto, RunQuery, toRunDetailDto, toRunDto } from './run.dto.js';
import { Runs } from './runs.js';
import { TranscriptDto, TranscriptQuery } from './transcript.dto.js';
import { Transcripts } from './transcripts.js';

const runCursor = z.tuple([z.iso.datetime(), z.string().regex(/^\w+$/)]);

@Controller('v1/runs')
export class RunsController {
  constructor(
    private readonly runs: Runs,
    private readonly controls: RunControls,
    private readonly transcripts: Transcripts,
  ) {}

  @Get()
  @Operation('List runs', RunListDto)
  async listRuns(@CurrentCaller() { orgId }: Caller, @Query() query: RunQuery): Promise<RunListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const found = await this.runs.list(orgId, query, decodeCursor(cursor, runCursor), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ updatedAt, id }) => [updatedAt, id]);
    return { runs: rows.map(toRunDto), nextCursor };
  }

  @Get(':id')
  @Operation('Get a run, with its prompt and answer', OneRunDto)
  async getRun(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneRunDto> {
    return { run: toRunDetailDto(await this.runs.get(orgId, id)) };
  }

  @Get(':id/events')
  @Operation("Read a run's transcript", TranscriptDto)
  async listRunEvents(
    @CurrentCaller() { orgId }: Caller,
    @Param('id') id: string,
    @Query() { cursor, after, since, limit = 500 }: TranscriptQuery,
  ): Promise<TranscriptDto> {
    const run = await this.runs.get(orgId, id);
    const found = await this.transcripts.read(
      run.id,
      { after: decodeCursor(cursor, z.int()) ?? after, since },
      limit + 1,
    );
    const { rows, nextCursor } = toPage(found, limit, ({ position }) => position);
    return { events: rows, nextCursor };
  }

  @Post(':id/cancel')
  @Requires('member')
  @ApiBody({ type: CancelDto, required: false })
  @Operation('Cancel a run', ControlledRunDto, {
    status: 202,
    description: 'The run stays active, and keeps its agent, until the agent has really stopped.',
  })
  async cancelRun(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto?: CancelDto,
  ): Promise<ControlledRunDto> {
    await this.controls.cancel(caller.orgId, id, actorOf(caller), dto?.force ?? false);
    return { queued: id, ...(await this.getRun(caller, id)) };
  }

  @Post(':id/approval')
  @Requires('member')
  @Idempotent()
  @Operation("Answer an agent's request for approval", AnsweredDto, { status: 202 })
  async answerApproval(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto: AnswerDto,
  ): Promise<AnsweredDto> {
    await this.controls.answer(caller.orgId, id, actorOf(caller), dto);
    return { queued: id, choice: dto.choice };
  }

  @Post(':id/clarification')
  @Requires('member')
  @Idempotent()
  @Operation("Answer an agent's clarifying question", ClarifiedDto, { status: 202 })
  async answerQuestion(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto: ClarificationDto,
  ): Promise<ClarifiedDto> {
    await this.controls.clarify(caller.orgId, id, actorOf(caller), dto);
    return { queued: id, answer: dto.answer };
  }

  @Post(':id/dismiss')
  @Requires('member')
  @Operation('Take a stuck run off the list of those that wait for help', OneRunDto)
  async dismissStuckRun(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneRunDto> {
    await this.controls.dismissStuck(caller.orgId, id);
    return this.getRun(caller, id);
  }

  @Post(':id/steer')
  @Requires('member')
  @Idempotent()
  @Operation('Tell a running agent something', SteeredDto, {
    status: 202,
    description: "The agent reads it after its next tool call. The run's `steers` tell whether it did.",
  })
  async steerRun(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { text }: SteerDto,
  ): Promise<SteeredDto> {
    return { queued: id, seq: await this.controls.steer(caller.orgId, id, actorOf(caller), text) };
  }
}
