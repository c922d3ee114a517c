import { Module } from '@nestjs/common';
import { EventsModule } from './events.module.js';
import { Publisher } from './publisher.js';

/** Apart from `EventsModule`, so that the log can be written to where no queue runs. */
@Module({ imports: [EventsModule], providers: [Publisher], exports: [Publisher] })
export class PublishingModule {}
