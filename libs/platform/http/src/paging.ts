import { z } from 'zod';
import { invalid } from '#rules';
import { Field, QueryField } from './field.js';

export class CursorQuery {
  @Field.string('The `nextCursor` of the page before.', { optional: true, maxLength: 500 })
  cursor?: string;
}

/** For lists that grow with use. */
export class PageQuery extends CursorQuery {
  @QueryField.integer('How many to return. 50 by default.', { minimum: 1, maximum: 200 })
  limit?: number;
}

/** For lists that people write, which are small enough to return whole. */
export class ListQuery extends CursorQuery {
  @QueryField.integer('How many to return. All of them by default.', { minimum: 1, maximum: 10_000 })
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

/** One page of a list that is ordered by the whole number `key`. `read` gets that of the last row of the page before. */
export async function readPage<Key extends string, Row extends Record<Key, number>>(
  { cursor, limit = DEFAULT_PAGE_SIZE }: PageQuery,
  key: Key,
  read: (last: number | undefined, limit: number) => Promise<Row[]>,
): Promise<Page<Row>> {
  return toPage(await read(decodeCursor(cursor, z.int()), limit + 1), limit, (row) => row[key]);
}
