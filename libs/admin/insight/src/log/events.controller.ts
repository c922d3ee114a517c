import { Controller, Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { Items } from '#domain/projects';
import { EventListDto, EventQuery, toEventDto } from '#pipeline/routing';
import { CurrentCaller, type Caller } from '#platform/access';
import { EventLog } from '#platform/events';
import { decodeCursor, DEFAULT_PAGE_SIZE, Operation, toPage } from '#platform/http';

@Controller('v1/events')
export class EventsController {
  constructor(
    private readonly log: EventLog,
    private readonly items: Items,
  ) {}

  @Get()
  @Operation('List events, each with its decision', EventListDto)
  async listEvents(@CurrentCaller() { orgId }: Caller, @Query() query: EventQuery): Promise<EventListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE, projectId, ref, type } = query;
    const itemIds = ref ? (await this.items.byRef(orgId, ref)).map(({ id }) => id) : [];
    const found = await this.log.list(
      orgId,
      { projectId, ref, itemIds, type },
      decodeCursor(cursor, z.int()),
      limit + 1,
    );
    const { rows, nextCursor } = toPage(found, limit, ({ id }) => id);
    return { events: rows.map(toEventDto), nextCursor };
  }
}
