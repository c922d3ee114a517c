import { Controller, Get, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { RunStats } from './run-stats.js';
import { StatsDto, StatsQuery } from './stats.dto.js';

@Controller('v1/stats')
export class StatsController {
  constructor(private readonly stats: RunStats) {}

  @Get()
  @Operation('Count runs, failures, wait time and spend over time', StatsDto)
  getStats(@CurrentCaller() { orgId }: Caller, @Query() query: StatsQuery): Promise<StatsDto> {
    return this.stats.of(orgId, query);
  }
}
