import { sql, type Sql } from '#platform/database';
import type { RecordKind } from './archive.dto.js';

/** Where a record is in its table. A table whose key has one part leaves the other constant. */
export type Key = [name: string, number: number];

/** How one kind is stored. Its table is always `t`. */
export interface Table {
  from: Sql;
  isOf(orgId: string): Sql;
  name?: Sql;
  number?: Sql;
  /** The columns of an index, and a key's values for them. */
  order: Sql;
  valuesOf(key: Key): Sql;
  createdAt?: Sql;
  /** For a kind whose rows are large: a row's size without reading it, and how many rows fill a page. */
  large?: { bytes: Sql; rowsAtATime: number };
}

const OWN = { isOf: (orgId: string) => sql`t.org_id = ${orgId}`, createdAt: sql`t.created_at` };
const BY_TEXT_ID = { ...OWN, name: sql`t.id`, order: sql`t.id`, valuesOf: ([id]: Key) => sql`${id}` };
const BY_NUMERIC_ID = { ...OWN, number: sql`t.id`, order: sql`t.id`, valuesOf: ([, id]: Key) => sql`${id}::bigint` };
const byBoth = (name: Sql, number: Sql) => ({
  name,
  number,
  order: sql`${name}, ${number}`,
  valuesOf: ([text, count]: Key) => sql`${text}, ${count}::bigint`,
});

/** Keys, tokens, and the addresses of Slack and of webhooks are in none of these. */
export const TABLES: Record<RecordKind, Table> = {
  message: { from: sql`messages t`, ...OWN, ...byBoth(sql`t.channel`, sql`t.seq`) },
  event: { from: sql`events t`, ...BY_NUMERIC_ID },
  transcript: {
    from: sql`transcript_entries t`,
    isOf: (orgId) => sql`EXISTS (SELECT FROM runs WHERE id = t.run_id AND org_id = ${orgId})`,
    createdAt: sql`t.ts`,
    ...byBoth(sql`t.run_id`, sql`t.byte_offset`),
  },
  file: {
    from: sql`run_files t`,
    ...OWN,
    name: sql`t.run_id || '/' || t.file_id`,
    number: sql`t.part`,
    order: sql`t.run_id, t.file_id, t.part`,
    valuesOf: ([name, part]) => sql`split_part(${name}, '/', 1), split_part(${name}, '/', 2), ${part}::bigint`,
    large: { bytes: sql`pg_column_size(t.data)`, rowsAtATime: 16 },
  },
  effect: { from: sql`effects t`, ...BY_TEXT_ID },
  pull_request: { from: sql`pull_requests t`, ...BY_TEXT_ID },
  request: { from: sql`requests t`, ...BY_TEXT_ID },
  run: { from: sql`runs t`, ...BY_TEXT_ID },
  item: { from: sql`items t`, ...BY_NUMERIC_ID, createdAt: undefined },
  card: { from: sql`cards t`, ...BY_NUMERIC_ID, number: sql`t.number`, order: sql`t.number` },
  claim: {
    from: sql`claims t`,
    isOf: (orgId) => sql`EXISTS (SELECT FROM items WHERE id = t.item_id AND org_id = ${orgId})`,
    name: sql`t.run_id`,
    number: sql`t.item_id`,
    order: sql`t.item_id, t.run_id`,
    valuesOf: ([runId, itemId]) => sql`${itemId}::bigint, ${runId}`,
  },
};

export const nameIn = ({ name = sql`''` }: Table) => name;
export const numberIn = ({ number = sql`0` }: Table) => number;

export const formatKey = ([name, number]: Key) => `${name}:${number}`;

export function parseKey(formatted: string): Key | undefined {
  const [, name, number] = /^(.*):(\d{1,15})$/s.exec(formatted) ?? [];
  return name === undefined ? undefined : [name, Number(number)];
}
