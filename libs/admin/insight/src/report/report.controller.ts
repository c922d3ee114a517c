import { Controller, Get, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { invalid, Operation } from '#platform/http';
import { DEFAULT_REPORT_ROWS, REPORT_LIMITS, MorningReportDto, ReportQuery } from './report.dto.js';
import { MorningReports } from './morning-reports.js';

const DAY_MS = 86_400_000;

@Controller('v1/report')
export class ReportController {
  constructor(private readonly reports: MorningReports) {}

  @Get()
  @Operation('Say what became of each item since some time, and what that cost', MorningReportDto, {
    description: 'An item is also listed, whatever the period, while it needs a person or its work is under way.',
  })
  getReport(@CurrentCaller() { orgId }: Caller, @Query() query: ReportQuery): Promise<MorningReportDto> {
    const { since = new Date(Date.now() - DAY_MS), limit = DEFAULT_REPORT_ROWS } = query;
    if (Date.now() - since.getTime() > REPORT_LIMITS.days * DAY_MS)
      throw invalid([{ path: ['since'], message: `must be at most ${REPORT_LIMITS.days} days ago` }]);
    return this.reports.make(orgId, since, limit);
  }
}
