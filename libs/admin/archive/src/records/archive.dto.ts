import { ApiProperty } from '@nestjs/swagger';
import { ArrayMaxSize } from 'class-validator';
import { CursorQuery, Field, PageDto } from '#platform/http';

/** The kinds in the order of removal. Whatever refers to a run goes before it. */
export const PRUNABLE_KINDS = [
  'message',
  'event',
  'transcript',
  'file',
  'effect',
  'pull_request',
  'request',
  'run',
] as const;
export const RECORD_KINDS = [...PRUNABLE_KINDS, 'item', 'card', 'claim'] as const;
export type PrunableKind = (typeof PRUNABLE_KINDS)[number];
export type RecordKind = (typeof RECORD_KINDS)[number];

export const RECORDS_AT_A_TIME = 1000;

export class StoredKindDto {
  @Field.oneOf('What is stored.', RECORD_KINDS) kind!: RecordKind;
  @Field.integer('How many there are.') count!: number;
  @Field.integer('Their size as stored, without indexes.') bytes!: number;
  @Field.time('The oldest. Null when there is none, or the kind has no time.', { nullable: true }) since!: Date | null;
  @Field.number('How many were added a day, over the last week.', { nullable: true }) countPerDay!: number | null;
  @Field.number('The size of those.', { nullable: true }) bytesPerDay!: number | null;
}

export class ArchiveDto {
  @Field.objects("The organization's records, by kind.", StoredKindDto) kinds!: StoredKindDto[];

  @Field.integer("The whole database, with its indexes. Null but for the operator's organization.", { nullable: true })
  databaseBytes!: number | null;

  @Field.integer('The part of that which serves search.', { nullable: true }) searchBytes!: number | null;
}

export class RecordQuery extends CursorQuery {
  @Field.string('Only what this prune would remove.', { optional: true, maxLength: 100 }) pruneId?: string;
}

export class RecordDto {
  @Field.oneOf('What it is.', RECORD_KINDS) kind!: RecordKind;
  @Field.string('Unique within its kind.') key!: string;

  @ApiProperty({ description: 'The row, with its columns in camelCase.', type: Object, additionalProperties: true })
  data!: Record<string, unknown>;
}

export class RecordListDto extends PageDto {
  @Field.objects('Kind after kind, and one kind on a page.', RecordDto) records!: RecordDto[];
}

export class PruneCreateDto {
  @Field.time('What is older may be removed.') before!: string;
}

export class PruneDto {
  @Field.string('Names it, until it is ended or the organization begins another.') id!: string;
  @Field.time('What is older may be removed.') before!: Date;
  @Field.time('The same for runs, but at least a day ago, since budgets count them.') runsBefore!: Date;
}

export class RemovalDto {
  @Field.oneOf('The kind of the records.', PRUNABLE_KINDS) kind!: PrunableKind;

  @Field.strings(`Up to ${RECORDS_AT_A_TIME} of their keys, in the order in which they were listed.`)
  @ArrayMaxSize(RECORDS_AT_A_TIME)
  keys!: string[];
}

export class RemovedDto {
  @Field.integer("How many records went. A run's request goes with the run, and what must stay is passed over.")
  removed!: number;
}
