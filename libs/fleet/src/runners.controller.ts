import { Controller, Get, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#access';
import { Field, ListQuery, Operation, PageDto, pageOfList } from '#http';
import { Runners } from './runners.js';

export class RunnerDto {
  @Field.string('Its id.')
  id!: string;

  @Field.string('Its name.')
  name!: string;

  @Field.string('The machine it runs on.', { nullable: true })
  hostname!: string | null;

  @Field.string('Its Parallax version.', { nullable: true })
  version!: string | null;

  @Field.time('When it last said hello.')
  startedAt!: Date;

  @Field.time('When it last made a request.')
  lastSeenAt!: Date;

  @Field.boolean('Silent for 90 seconds.')
  stale!: boolean;
}

export class RunnerListDto extends PageDto {
  @Field.objects('By name.', RunnerDto)
  runners!: RunnerDto[];
}

@Controller('v1/runners')
export class RunnersController {
  constructor(private readonly runners: Runners) {}

  @Get()
  @Operation('List runners', RunnerListDto)
  async listRunners(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<RunnerListDto> {
    const { rows, nextCursor } = pageOfList(await this.runners.list(orgId), query);
    return {
      runners: rows.map(({ orgId: _, greetedAt, ...runner }) => ({ ...runner, startedAt: greetedAt })),
      nextCursor,
    };
  }
}
