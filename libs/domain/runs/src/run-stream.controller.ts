import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { PickType } from '@nestjs/swagger';
import type { Response } from 'express';
import { AccessChanges, CurrentCaller, type Caller } from '#platform/access';
import { Signals } from '#platform/database';
import { Field, lastEventId, serveEvents, StreamOperation } from '#platform/http';
import { runTopic } from './run-sql.js';
import { RunDto, toRunDto } from './run.dto.js';
import { Runs } from './runs.js';
import { RunEventDto, TranscriptQuery } from './transcript.dto.js';
import { Transcripts } from './transcripts.js';

const PAGE = 200;
const EVENT_TYPES = ['entry', 'run', 'end'] as const;

export class RunStreamQuery extends PickType(TranscriptQuery, ['after']) {}

export class RunStreamEventDto {
  @Field.oneOf(
    "`entry`: of the transcript. `run`: the run's state, at first and as it changes. `end`: the last.",
    EVENT_TYPES,
  )
  type!: (typeof EVENT_TYPES)[number];

  @Field.object("For `entry`. Its `position` is the event's id.", RunEventDto, { optional: true })
  entry?: RunEventDto;

  @Field.object('For `run` and `end`.', RunDto, { optional: true })
  run?: RunDto;
}

/** What one client has been sent. */
interface Sent {
  position: number | undefined;
  run?: string;
}

@Controller('v1/runs')
export class RunStreamController {
  constructor(
    private readonly runs: Runs,
    private readonly transcripts: Transcripts,
    private readonly signals: Signals,
    private readonly access: AccessChanges,
  ) {}

  @Get(':id/stream')
  @StreamOperation(
    "Follow a run's transcript and state until it ends",
    RunStreamEventDto,
    'A stream that closes without `end` was cut: open it again with `Last-Event-ID`, or with `after`.',
  )
  async streamRun(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() { after }: RunStreamQuery,
    @Res() response: Response,
  ): Promise<void> {
    const { orgId } = caller;
    const sent: Sent = { position: lastEventId(response) ?? after };
    await this.runs.listed(orgId, id);
    await serveEvents(response, {
      subscribe: (wake) => this.signals.subscribe(runTopic(id), wake),
      read: () => this.news(orgId, id, sent),
      access: this.access.ofStream(caller),
    });
  }

  private async *news(orgId: string, id: string, sent: Sent): AsyncGenerator<{ id?: number; data: RunStreamEventDto }> {
    // The run is read first. Its last entries are stored with its end, so the read that follows has them all.
    const run = toRunDto(await this.runs.listed(orgId, id));
    for (let isFull = true; isFull;) {
      const entries = await this.transcripts.read(id, { after: sent.position }, PAGE);
      for (const entry of entries) yield { id: (sent.position = entry.position), data: { type: 'entry', entry } };
      isFull = entries.length === PAGE;
    }
    // Every entry changes `progressedAt`, so a change of that field alone is not sent.
    const state = JSON.stringify({ ...run, progressedAt: undefined });
    if (state !== sent.run) yield { data: { type: run.endedAt ? 'end' : 'run', run } };
    sent.run = state;
  }
}
