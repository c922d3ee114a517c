import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { z } from 'zod';
import { actorOf, CurrentCaller, type Caller } from '#access';
import { decodeCursor, DEFAULT_PAGE_SIZE, Operation, toPage } from '#http';
import { RunControls } from './run-controls.js';
import {
  AnswerDto,
  AnsweredDto,
  CancelDto,
  ControlledRunDto,
  OneRunDto,
  RunListDto,
  RunQuery,
  toRunDetailDto,
  toRunDto,
} from './run.dto.js';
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
  @Operation("Answer an agent's request for approval", AnsweredDto, { status: 202 })
  async answerApproval(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { choice }: AnswerDto,
  ): Promise<AnsweredDto> {
    await this.controls.answer(caller.orgId, id, actorOf(caller), choice);
    return { queued: id, choice };
  }
}
