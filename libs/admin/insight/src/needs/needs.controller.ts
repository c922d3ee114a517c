import { Controller, Get, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { DEFAULT_NEEDS_LIMIT, NeedListDto, NeedQuery } from './need.dto.js';
import { Needs } from './needs.js';

@Controller('v1/needs')
export class NeedsController {
  constructor(private readonly needs: Needs) {}

  @Get()
  @Operation('List all that waits for a person', NeedListDto, {
    description: 'The limit applies to each kind, so that a flood of one kind hides no other.',
  })
  async listNeeds(@CurrentCaller() { orgId }: Caller, @Query() query: NeedQuery): Promise<NeedListDto> {
    const { needs, total, counts } = await this.needs.list(orgId, query.limit ?? DEFAULT_NEEDS_LIMIT);
    return { needs: needs.map(({ about, ...need }) => need), total, counts };
  }
}
