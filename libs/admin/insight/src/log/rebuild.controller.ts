import { Controller, Inject, Post } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Database } from '#platform/database';
import { Projection } from '#platform/events';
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
  constructor(
    private readonly db: Database,
    @Inject(Projection) private readonly projections: Projection[],
  ) {}

  @Post()
  @Operation('Make the tables that are folded from the log again', RebuiltDto, {
    description: 'It starts no work and logs no change to what it rebuilds.',
  })
  async rebuild(@CurrentCaller() { orgId }: Caller): Promise<RebuiltDto> {
    const projections = [];
    for (const projection of this.projections)
      projections.push({ name: projection.name, ...(await this.db.transaction(() => projection.rebuild(orgId))) });
    return { projections };
  }
}
