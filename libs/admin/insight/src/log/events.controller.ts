import { Controller, Get, Query } from '@nestjs/common';
import { Items } from '#domain/projects';
import { EventListDto, EventQuery, toEventDto } from '#pipeline/routing';
import { CurrentCaller, type Caller } from '#platform/access';
import { EventLog } from '#platform/events';
import { Operation, readPage } from '#platform/http';

@Controller('v1/events')
export class EventsController {
  constructor(
    private readonly log: EventLog,
    private readonly items: Items,
  ) {}

  @Get()
  @Operation('List events, each with its decision', EventListDto)
  async listEvents(@CurrentCaller() { orgId }: Caller, @Query() query: EventQuery): Promise<EventListDto> {
    const { projectId, ref, type } = query;
    const itemIds = ref ? (await this.items.meantBy(orgId, ref)).map(({ id }) => id) : [];
    const { rows, nextCursor } = await readPage(query, 'id', (last, limit) =>
      this.log.list(orgId, { projectId, ref, itemIds, type }, last, limit),
    );
    return { events: rows.map(toEventDto), nextCursor };
  }
}
