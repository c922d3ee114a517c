import { Controller, Get, Injectable, Param } from '@nestjs/common';
import { RunDto, Runs, toRunDto, type ListedRun } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { EventDto, toEventDto } from '#pipeline/routing';
import { CurrentCaller, type Caller } from '#platform/access';
import { Database } from '#platform/database';
import type { LoggedEvent } from '#platform/events';
import { Field, Operation } from '#platform/http';

const LONGEST_CHAIN = 50;

@Injectable()
export class Causes {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly requests: Requests,
  ) {}

  /** Earliest first. A run follows the one that it retries, or else the one whose work raised its event. */
  async of(orgId: string, runId: string): Promise<CauseDto[]> {
    const chain: CauseDto[] = [];
    for (let id: string | null = runId; id && chain.length < LONGEST_CHAIN;) {
      const run: ListedRun = await this.runs.get(orgId, id);
      const { retryOf } = await this.requests.get(orgId, run.requestId);
      const [event = null] = await this.db.sql<LoggedEvent>`SELECT * FROM events WHERE id = ${run.eventId}`;
      chain.unshift({ event: event && toEventDto(event), retryOf, run: toRunDto(run) });
      id = retryOf ?? event?.causeRunId ?? null;
    }
    return chain;
  }
}

export class CauseDto {
  @Field.object('The event that asked for the run. Null for a one-off run.', EventDto, { nullable: true })
  event!: EventDto | null;
  @Field.string('The run that it tries again.', { nullable: true }) retryOf!: string | null;
  @Field.object('The run.', RunDto) run!: RunDto;
}

export class CauseListDto {
  @Field.objects(`Earliest first, ending with the run itself. At most ${LONGEST_CHAIN}.`, CauseDto) causes!: CauseDto[];
}

@Controller('v1/runs')
export class CausesController {
  constructor(private readonly causes: Causes) {}

  @Get(':id/causes')
  @Operation('Trace a run back through the events and runs that led to it', CauseListDto)
  async listRunCauses(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<CauseListDto> {
    return { causes: await this.causes.of(orgId, id) };
  }
}
