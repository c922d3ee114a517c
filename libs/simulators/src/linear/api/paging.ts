import { invalidInput } from '../linear-error.js';
import type { Entity } from '../workspace.js';
import { type Filter, matches } from './filter.js';

export const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 250;

export interface Node extends Entity {
  archivedAt?: number | null;
  [field: string]: unknown;
}

export interface PageArguments {
  filter?: Filter | null;
  first?: number | null;
  after?: string | null;
  includeArchived?: boolean | null;
  orderBy?: 'createdAt' | 'updatedAt' | null;
}

type Position = [time: number, serial: number];

/** Newest first. A cursor is a position, so a row that is updated during a walk by `updatedAt` jumps behind it. */
export function page(rows: Node[], options: PageArguments, now: number): object {
  const { filter, first, after, includeArchived, orderBy } = options;
  const size = first ?? DEFAULT_PAGE_SIZE;
  if (size < 1 || size > MAX_PAGE_SIZE) {
    throw invalidInput('Argument Validation Error', `A page holds between 1 and ${MAX_PAGE_SIZE} items.`);
  }
  const position = (row: Node): Position => [row[orderBy ?? 'createdAt'], row.serial];
  const start = after ? decode(after) : undefined;
  const range = rows
    .filter((row) => (includeArchived || !row.archivedAt) && matches(row, filter ?? {}, now))
    .filter((row) => !start || compare(position(row), start) > 0)
    .sort((a, b) => compare(position(a), position(b)));

  const nodes = range.slice(0, size);
  const last = nodes.at(-1);
  const endCursor = last && Buffer.from(position(last).join(':')).toString('base64url');
  return { nodes, pageInfo: { hasNextPage: range.length > size, endCursor } };
}

function compare(a: Position, b: Position): number {
  return b[0] - a[0] || b[1] - a[1];
}

function decode(cursor: string): Position {
  const parts = /^(\d+):(\d+)$/.exec(Buffer.from(cursor, 'base64url').toString());
  if (!parts) throw invalidInput('Invalid pagination cursor');
  return [Number(parts[1]), Number(parts[2])];
}
