import { createReadStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { expandHome, makeFolder, syncFolder } from '#platform/config';
import { messageOf, printable } from '#rules';
import type { Parallax, RecordDto, RemovalDto } from '#sdk';
import { counted } from '#wording';
import type { Session } from '../client/session.js';
import { dataFolder } from '../interpreter.js';
import { typedPath } from '../invocation.js';
import { timeIn } from '../verbs/helpers/verb.js';

type Counts = Partial<Record<RecordDto['kind'], number>>;

const totalOf = (counts: Counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** Escapes what JSON does not: characters that a terminal acts on, and two that some readers take for line ends. */
const lineOf = (record: RecordDto) =>
  `${printable(JSON.stringify(record)).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;

/** Calls `write` for each page of lines. The last line holds the counts, so a dump without it is incomplete. */
async function dump(api: Parallax, pruneId: string | undefined, write: (lines: string) => Promise<unknown>) {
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
async function dumpToFile(api: Parallax, pruneId: string | undefined, path: string): Promise<Counts> {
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
async function* keysIn(path: string, batchSize: number) {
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

const BATCH = 500;

/** Planning the prune of a large archive takes longer than the usual timeout of a call. */
const PLAN_WITHIN_MS = 600_000;

export interface PruneOptions {
  before: string;
  output?: string;
  dryRun?: boolean;
}

const describe = (counts: Counts) =>
  Object.entries(counts)
    .map(([kind, count]) => counted(count, { transcript: 'transcript line', file: 'file part' }[kind] ?? kind))
    .join(', ') || 'nothing';

export async function dumpArchive({ api, out }: Session, { output = '-' }: { output?: string }): Promise<void> {
  if (output === '-') {
    await dump(api, undefined, (lines) => new Promise((written) => process.stdout.write(lines, written)));
    return;
  }
  const file = typedPath(expandHome(output));
  const counts = await dumpToFile(api, undefined, file);
  out.result({ file, counts }, () => `Wrote ${describe(counts)} to ${file}.`);
}

function fileFor(output: string | undefined): string {
  if (output === '-') throw new Error('A prune dumps to a file, since only a file can be known to be on the disk.');
  if (output !== undefined) return typedPath(expandHome(output));
  const folder = resolve(dataFolder(), 'dumps');
  makeFolder(folder);
  return join(folder, `pruned-${new Date().toISOString().replaceAll(':', '')}.jsonl`);
}

async function removeDumped({ api }: Session, id: string, file: string): Promise<number> {
  let removed = 0;
  try {
    for await (const batch of keysIn(file, BATCH))
      removed += (await api.removeRecords({ path: { id }, body: batch as RemovalDto })).removed;
    return removed;
  } catch (error) {
    const state = `The prune stopped after ${counted(removed, 'record')}. All that it removed is in ${file}.`;
    throw new Error(`${messageOf(error)}\n${state}`, { cause: error });
  }
}

export async function pruneArchive(session: Session, options: PruneOptions): Promise<void> {
  const { api, out } = session;
  const body = { before: (await timeIn(options.before, '--before', 'ago'))! };
  const { id, before } = await api.beginPrune({ body, signal: AbortSignal.timeout(PLAN_WITHIN_MS) });
  try {
    if (options.dryRun) {
      const counts = await dump(api, id, () => Promise.resolve());
      return out.result({ before, counts, removed: 0, file: null }, () => `It would remove ${describe(counts)}.`);
    }
    const file = fileFor(options.output);
    const counts = await dumpToFile(api, id, file);
    if (!totalOf(counts)) {
      await rm(file);
      return out.result(
        { before, counts, removed: 0, file: null },
        () => `Nothing from before ${before} can be removed.`,
      );
    }
    out.note(`Wrote ${describe(counts)} to ${file}.`);
    const removed = await removeDumped(session, id, file);
    const spared = totalOf(counts) - removed;
    out.result({ before, counts, removed, file }, () => [
      `Removed ${counted(removed, 'record')} from before ${before}.`,
      spared && `${counted(spared, 'record')} changed after the dump, and stayed.`,
    ]);
  } finally {
    // If this fails, the next prune removes what this one left behind.
    await api.endPrune({ path: { id } }).catch(() => undefined);
  }
}
