import { OmitType } from '@nestjs/swagger';
import { CursorQuery, Field, PageDto, QueryField } from '#platform/http';
import { TranscriptEntryDto } from './protocol/protocol.dto.js';

export class TranscriptQuery extends CursorQuery {
  @QueryField.integer('How many to return. 500 by default.', { minimum: 1, maximum: 2000 })
  limit?: number;

  @QueryField.integer('Only entries past this `position`, to follow a live run.', { minimum: 0, maximum: 2 ** 52 })
  after?: number;

  @QueryField.integer('Only entries from this time on, in epoch milliseconds.', { minimum: 0, maximum: 2 ** 47 })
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
