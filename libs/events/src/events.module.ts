import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { EventLog } from './event-log.js';
import { LoggedEvent } from './event.entity.js';

@Module({ imports: [TypeOrmModule.forFeature([LoggedEvent])], providers: [EventLog], exports: [EventLog] })
export class EventsModule {}
