import { invalid } from '#rules';
import { Type } from 'class-transformer';
import { z } from 'zod';
import { Field } from './field.js';

export class CursorQuery {
  @Field.string('The `nextCursor` of the page before.', { optional: true, maxLength: 500 })
  cursor?: string;
}

/** For lists that grow with use. */
export class PageQuery extends CursorQuery {
  @Field.integer('How many to return. 50 by default.', { optional: true, minimum: 1, maximum: 200 })
  @Type(() => Number)
  limit?: number;
}

/** For lists that people write, which are small enough to return whole. */
export class ListQuery extends CursorQuery {
  @Field.integer('How many to return. All of them by default.', { optional: true, minimum: 1, maximum: 10_000 })
  @Type(() => Number)
  limit?: number;
}

export class PageDto {
  @Field.string('Pass it as `cursor` for the next page. Null on the last.', { nullable: true })
  nextCursor!: string | null;
}

export const DEFAULT_PAGE_SIZE = 50;

export interface Page<Row> {
  rows: Row[];
  nextCursor: string | null;
}

export function encodeCursor(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

export function decodeCursor<Schema extends z.ZodType>(cursor: string | undefined, schema: Schema) {
  try {
    return cursor ? schema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString())) : undefined;
  } catch {
    throw invalid([{ path: ['cursor'], message: 'is not a cursor from this list' }]);
  }
}

/** `rows` holds one more than `limit` when there is a next page. */
export function toPage<Row>(rows: Row[], limit: number, positionOf: (last: Row) => unknown): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit), nextCursor: last ? encodeCursor(positionOf(last)) : null };
}

export function pageOfList<Row>(all: Row[], { cursor, limit = all.length }: ListQuery): Page<Row> {
  const start = decodeCursor(cursor, z.int().min(0)) ?? 0;
  return toPage(all.slice(start), limit, () => start + limit);
}
