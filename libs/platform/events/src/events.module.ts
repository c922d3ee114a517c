import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditTrail } from './audit-trail.js';
import { EventLog } from './event-log.js';
import { LoggedEvent } from './event.entity.js';
import { Publisher } from './publisher.js';
import { EVENT_RETENTION } from './retention.js';
import { Streams } from './streams.js';

@Module({
  imports: [TypeOrmModule.forFeature([LoggedEvent])],
  providers: [EventLog, AuditTrail, Streams, Publisher, EVENT_RETENTION],
  exports: [EventLog, AuditTrail, Streams, Publisher],
})
export class EventsModule {}
