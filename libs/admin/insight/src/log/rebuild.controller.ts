import { Controller, Post } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Streams } from '#platform/events';
import { Field, Operation } from '#platform/http';

export class ProjectionDto {
  @Field.string('What it holds, such as `cards`.') name!: string;
  @Field.integer('How many rows it has now.') rows!: number;
  @Field.integer('How many were missing, left over, or other than the log says.') corrected!: number;
}

export class RebuiltDto {
  @Field.objects('Each table that is folded from the log.', ProjectionDto) projections!: ProjectionDto[];
}

@Controller('v1/rebuild')
export class RebuildController {
  constructor(private readonly streams: Streams) {}

  @Post()
  @Operation('Make the tables that are folded from the log again', RebuiltDto, {
    description: 'It starts no work and logs no change to what it rebuilds.',
  })
  async rebuild(@CurrentCaller() { orgId }: Caller): Promise<RebuiltDto> {
    return { projections: await this.streams.rebuild(orgId) };
  }
}
