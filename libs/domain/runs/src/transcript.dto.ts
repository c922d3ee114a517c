import { OmitType } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import { CursorQuery, Field, PageDto } from '#platform/http';
import { TranscriptEntryDto } from './protocol/protocol.dto.js';

export class TranscriptQuery extends CursorQuery {
  @Field.integer('How many to return. 500 by default.', { optional: true, minimum: 1, maximum: 2000 })
  @Type(() => Number)
  limit?: number;

  @Field.integer('Only entries past this `position`, to follow a live run.', {
    optional: true,
    minimum: 0,
    maximum: 2 ** 52,
  })
  @Type(() => Number)
  after?: number;

  @Field.integer('Only entries from this time on, in epoch milliseconds.', {
    optional: true,
    minimum: 0,
    maximum: 2 ** 47,
  })
  @Type(() => Number)
  since?: number;
}

export class RunEventDto extends OmitType(TranscriptEntryDto, ['title', 'groupId', 'ts']) {
  @Field.integer('Grows along the transcript.')
  position!: number;

  @Field.string('A short heading, such as a tool name.', { nullable: true })
  title!: string | null;

  @Field.string('Shared by entries that belong together.', { nullable: true })
  groupId!: string | null;

  @Field.time('When it happened.')
  ts!: Date;
}

export class TranscriptDto extends PageDto {
  @Field.objects('Oldest first.', RunEventDto)
  events!: RunEventDto[];
}
