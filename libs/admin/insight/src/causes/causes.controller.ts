import { Controller, Get, Param } from '@nestjs/common';
import { RunDto, toRunDto } from '#domain/runs';
import { EventDto, toEventDto } from '#pipeline/routing';
import { CurrentCaller, type Caller } from '#platform/access';
import { Field, Operation } from '#platform/http';
import { Causes, LONGEST_CHAIN } from './causes.js';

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
    const chain = await this.causes.of(orgId, id);
    return {
      causes: chain.map(({ event, retryOf, run }) => ({
        event: event && toEventDto(event),
        retryOf,
        run: toRunDto(run),
      })),
    };
  }
}
