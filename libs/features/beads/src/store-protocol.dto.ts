import { ApiProperty } from '@nestjs/swagger';
import * as is from 'class-validator';
import { RunnerIdentityDto } from '#domain/fleet';
import { Field } from '#platform/http';
import { LANE_NAME, type BeadsOperation } from '#rules';

const PART = { minimum: 1, maximum: 50 };

export class StorePollDto extends RunnerIdentityDto {
  @Field.strings('Every beads store that it has. Replaces the earlier list.')
  @is.ArrayMaxSize(101)
  @is.Matches(LANE_NAME, { each: true, message: '$property must each be the name of a store' })
  stores!: string[];

  @ApiProperty({ description: 'The calls that it has yet to answer.', type: 'array', items: { type: 'integer' } })
  @is.IsArray()
  @is.IsInt({ each: true })
  @is.Min(1, { each: true })
  @is.Max(Number.MAX_SAFE_INTEGER, { each: true })
  holding!: number[];
}

export class StoreCallDto {
  @Field.integer('Its id.') id!: number;
  @Field.string("The store's name.") store!: string;
  @Field.schema('What to do.', 'BeadsOperation') operation!: BeadsOperation;
  @Field.integer('It must not be begun later than this.') withinMs!: number;
}

export class StoreCallListDto {
  @Field.objects('To be made in this order.', StoreCallDto) calls!: StoreCallDto[];
}

export class StoreAnswerDto extends RunnerIdentityDto {
  @Field.integer('The call.', { minimum: 1, maximum: Number.MAX_SAFE_INTEGER }) callId!: number;
  @Field.integer('Parts are sent in order, from 1.', PART) part!: number;
  @Field.integer('How many there are.', PART) parts!: number;
  @Field.string('This part of the answer, which is gzipped JSON in base64.', { pattern: /^[A-Za-z0-9+/=]+$/ })
  data!: string;
}
