import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expandHome, makeFolder } from '#platform/config';
import { messageOf } from '#rules';
import type { RemovalDto } from '#sdk';
import { counted } from '#wording';
import type { Session } from '../client/session.js';
import { dataFolder } from '../interpreter.js';
import { typedPath } from '../invocation.js';
import { timeIn } from '../verbs/helpers/verb.js';
import { dump, dumpToFile, keysIn, totalOf, type Counts } from './dump-file.js';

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
