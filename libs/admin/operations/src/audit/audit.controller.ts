import { Controller, Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { CurrentCaller, type Caller } from '#platform/access';
import { decodeCursor, DEFAULT_PAGE_SIZE, Operation, toPage } from '#platform/http';
import { AuditLog } from './audit-log.js';
import { AuditListDto, AuditQuery, toAuditEntryDto } from './audit.dto.js';

@Controller('v1/audit')
export class AuditController {
  constructor(private readonly log: AuditLog) {}

  @Get()
  @Operation('List who changed what', AuditListDto)
  async listAudit(@CurrentCaller() { orgId }: Caller, @Query() query: AuditQuery): Promise<AuditListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const found = await this.log.list(orgId, query, decodeCursor(cursor, z.int()), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ id }) => id);
    return { entries: rows.map(toAuditEntryDto), nextCursor };
  }
}
