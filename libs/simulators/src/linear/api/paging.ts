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
  last?: number | null;
  before?: string | null;
  includeArchived?: boolean | null;
  orderBy?: 'createdAt' | 'updatedAt' | null;
}

type Position = [time: number, serial: number];

/** Newest first. A cursor is a position, so a row that is updated during a walk by `updatedAt` jumps behind it. */
export function page(rows: Node[], options: PageArguments, now: number): object {
  const { filter, first, after, last, before, includeArchived, orderBy } = options;
  const size = first ?? last ?? DEFAULT_PAGE_SIZE;
  if (size < 1 || size > MAX_PAGE_SIZE) {
    throw invalidInput('Argument Validation Error', `A page holds between 1 and ${MAX_PAGE_SIZE} items.`);
  }
  const position = (row: Node): Position => [row[orderBy ?? 'createdAt'], row.serial];
  const [start, end] = [after, before].map((cursor) => (cursor ? decode(cursor) : undefined));
  const range = rows
    .filter((row) => (includeArchived || !row.archivedAt) && matches(row, filter ?? {}, now))
    .filter((row) => (!start || compare(position(row), start) > 0) && (!end || compare(position(row), end) < 0))
    .sort((a, b) => compare(position(a), position(b)));

  const backwards = !first && Boolean(last);
  const nodes = backwards ? range.slice(-size) : range.slice(0, size);
  const edges = nodes.map((node) => ({ node, cursor: Buffer.from(position(node).join(':')).toString('base64url') }));
  const pageInfo = {
    hasNextPage: backwards ? Boolean(end) : range.length > size,
    hasPreviousPage: backwards ? range.length > size : Boolean(start),
    startCursor: edges[0]?.cursor,
    endCursor: edges.at(-1)?.cursor,
  };
  return { nodes, edges, pageInfo };
}

function compare(a: Position, b: Position): number {
  return b[0] - a[0] || b[1] - a[1];
}

function decode(cursor: string): Position {
  const parts = /^(\d+):(\d+)$/.exec(Buffer.from(cursor, 'base64url').toString());
  if (!parts) throw invalidInput('Invalid pagination cursor');
  return [Number(parts[1]), Number(parts[2])];
}
