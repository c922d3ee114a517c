import { Controller, Get, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { ListQuery, Operation, pageOfList } from '#platform/http';
import { AlertListDto, toAlertDto } from './alert.dto.js';
import { Alerts } from './alerts.js';

@Controller('v1/alerts')
export class AlertsController {
  constructor(private readonly alerts: Alerts) {}

  @Get()
  @Operation('List what is wrong now', AlertListDto)
  async listAlerts(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<AlertListDto> {
    const { rows, nextCursor } = pageOfList(await this.alerts.list(orgId), query);
    return { alerts: rows.map(toAlertDto), nextCursor };
  }
}
