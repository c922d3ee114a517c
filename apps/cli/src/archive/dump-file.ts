import { createReadStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { syncFolder } from '#platform/config';
import { messageOf, printable } from '#rules';
import type { Parallax, RecordDto } from '#sdk';

export type Counts = Partial<Record<RecordDto['kind'], number>>;

export const totalOf = (counts: Counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** Escapes what JSON does not: characters that a terminal acts on, and two that some readers take for line ends. */
const lineOf = (record: RecordDto) =>
  `${printable(JSON.stringify(record)).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;

/** Calls `write` for each page of lines. The last line holds the counts, so a dump without it is incomplete. */
export async function dump(api: Parallax, pruneId: string | undefined, write: (lines: string) => Promise<unknown>) {
  const counts: Counts = {};
  let cursor: string | undefined;
  do {
    const { records, nextCursor } = await api.listRecords({ query: { pruneId, cursor } });
    for (const { kind } of records) counts[kind] = (counts[kind] ?? 0) + 1;
    await write(records.map(lineOf).join(''));
    cursor = nextCursor ?? undefined;
  } while (cursor);
  await write(`${JSON.stringify({ kind: 'end', counts })}\n`);
  return counts;
}

/** Resolves once the file is whole and on the disk. It overwrites nothing, and leaves no part of a dump that failed. */
export async function dumpToFile(api: Parallax, pruneId: string | undefined, path: string): Promise<Counts> {
  const file = await open(path, 'ax', 0o600).catch((error: NodeJS.ErrnoException) => {
    throw new Error(`Cannot write the dump: ${error.code === 'EEXIST' ? `${path} exists already.` : messageOf(error)}`);
  });
  try {
    const counts = await dump(api, pruneId, (lines) => file.appendFile(lines));
    await file.sync();
    await syncFolder(dirname(path));
    return counts;
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

/** The keys of a dump's records, in their order, in batches of one kind. */
export async function* keysIn(path: string, batchSize: number) {
  let batch: { kind: RecordDto['kind']; keys: string[] } | undefined;
  for await (const line of createInterface({ input: createReadStream(path) })) {
    const { kind, key } = JSON.parse(line) as RecordDto | { kind: 'end'; key: undefined };
    if (batch && (batch.kind !== kind || batch.keys.length === batchSize)) {
      yield batch;
      batch = undefined;
    }
    if (kind !== 'end') (batch ??= { kind, keys: [] }).keys.push(key);
  }
}
