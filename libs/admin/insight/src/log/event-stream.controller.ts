import { Controller, Get, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { EventDto, toEventDto } from '#pipeline/routing';
import { AccessChanges, CurrentCaller, type Caller } from '#platform/access';
import { Publisher } from '#platform/events';
import { Field, lastEventId, QueryField, serveEvents, StreamOperation } from '#platform/http';

export class EventStreamQuery {
  @QueryField.integer('Begin after this position, rather than now.', { minimum: 0 })
  after?: number;
}

export class LogStreamEventDto {
  @Field.oneOf('`ready` comes first, so that a client has a position to resume from.', ['ready', 'event'])
  type!: 'ready' | 'event';

  @Field.integer('Grows in the order of commits. Also the id to resume after.')
  position!: number;

  @Field.object('For `event`: the event, with its decision.', EventDto, { optional: true })
  event?: EventDto;
}

@Controller('v1/events')
export class EventStreamController {
  constructor(
    private readonly publisher: Publisher,
    private readonly access: AccessChanges,
  ) {}

  @Get('stream')
  @StreamOperation(
    'Follow the event log',
    LogStreamEventDto,
    'Opened again with `Last-Event-ID` or `after`, it misses nothing and repeats nothing.',
  )
  async streamEvents(
    @CurrentCaller() caller: Caller,
    @Query() { after }: EventStreamQuery,
    @Res() response: Response,
  ): Promise<void> {
    const { orgId } = caller;
    const start = lastEventId(response) ?? after ?? (await this.publisher.lastPosition(orgId));
    const sent = { position: start, isReady: false };
    await serveEvents(response, {
      subscribe: (wake) => this.publisher.subscribe(orgId, wake),
      read: () => this.news(orgId, sent),
      access: this.access.ofStream(caller),
    });
  }

  private async *news(orgId: string, sent: { position: number; isReady: boolean }) {
    const frame = (data: LogStreamEventDto) => ({ id: (sent.position = data.position), data });
    if (!sent.isReady) yield frame({ type: 'ready', position: sent.position });
    sent.isReady = true;
    for await (const event of this.publisher.after(orgId, sent.position))
      yield frame({ type: 'event', position: event.position, event: toEventDto(event) });
  }
}
