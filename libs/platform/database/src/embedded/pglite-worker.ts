// Hosts PGlite on a thread of its own, because a query blocks whichever event loop it runs on.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import type { EngineFault, EngineOptions, EngineRequest } from './engine.js';
import { ProgressWriter } from './progress-file.js';
import { SyncedFiles } from './synced-files.js';
import { simpleQuery } from './wire.js';

/** The exit status by which Postgres reports an ordinary error in a statement. */
const STATEMENT_FAILED = 100;

/** PGlite's `fdatasync` does nothing, so the log must use `fsync`. A file that `fallocate` extends gets no room. */
const SETTINGS = [
  'shared_buffers=16MB',
  'max_wal_size=128MB',
  'wal_sync_method=fsync',
  'file_extend_method=write_zeros',
];

// With V8's default, a thousandth of this, a start would optimise much code of Postgres that never runs again.
// It is set here, and not before the thread starts, because Node cannot use its own code cache once a flag has changed.
setFlagsFromString('--wasm-tiering-budget=2000000000');

const port = parentPort!;
const { folder, progressFile } = workerData as EngineOptions;

let lastWords: string | undefined;
let systemCode: string | undefined;

function noteError({ code = '' }: NodeJS.ErrnoException): void {
  if (['ENOSPC', 'EDQUOT', 'EIO', 'EROFS', 'EACCES'].includes(code)) systemCode = code;
}

/** PGlite would swallow whatever is thrown and call the dead Postgres again for ever, so this ends the thread. */
function halt(error: unknown): never {
  const { message = 'Postgres stopped' } = Object(error) as { message?: string };
  port.postMessage({ cause: lastWords ?? message, systemCode } satisfies EngineFault);
  process.exit(1);
}

async function open(): Promise<PGlite> {
  const progress = progressFile === undefined ? undefined : new ProgressWriter(progressFile, folder);
  const opened = await PGlite.create({
    fs: new SyncedFiles(folder, { progress, onError: noteError, halt }),
    // `-F` turns fsync off.
    startParams: [...PGlite.defaultStartParams.filter((flag) => flag !== '-F'), ...SETTINGS.flatMap((s) => ['-c', s])],
    onStderr: (line) => {
      lastWords ??= /\[\d+\] (?:PANIC|FATAL): +(.*)/.exec(line)?.[1];
      return false;
    },
  });
  const { Module } = opened;
  const step = Module._PostgresMainLoopOnce;
  Module._PostgresMainLoopOnce = () => {
    try {
      step();
    } catch (error) {
      if ((Object(error) as { status?: number }).status !== STATEMENT_FAILED) halt(error);
      throw error;
    }
  };
  await opened.exec('SET search_path = public, bullmq');
  // Postgres would miss a table's file only when the table is used.
  const { rows } = await opened.query<{ path: string }>(
    'SELECT pg_relation_filepath(oid) AS path FROM pg_class WHERE pg_relation_filepath(oid) IS NOT NULL',
  );
  const missing = rows.find(({ path }) => !existsSync(join(folder, path)));
  if (missing) throw new Error(`${missing.path} is missing`);
  return opened;
}

const database = await open().catch((error: NodeJS.ErrnoException) => (noteError(error), halt(error)));

/** Streamed, because `execProtocolRaw` also parses every reply, which `pg` is about to do. */
async function execute(batch: Uint8Array): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  await database.execProtocolRawStream(batch, { onRawData: (part) => parts.push(part.slice()) });
  return parts.length === 1 ? parts[0]! : new Uint8Array(Buffer.concat(parts));
}

let commitsAreDurable = true;

/** Each request is a batch of Postgres wire protocol, answered with one; null closes the database. */
async function answer(request: EngineRequest | null): Promise<void> {
  lastWords = systemCode = undefined;
  if (!request) return database.close().then(() => port.close());
  // A client keeps the session for a whole transaction, so this never happens inside one, where it could be rolled back.
  if (request.isDurable !== commitsAreDurable) {
    const [type] = await execute(simpleQuery(`SET synchronous_commit = ${request.isDurable}`));
    if (type !== 'C'.charCodeAt(0)) throw new Error('Postgres refused to set synchronous_commit');
    commitsAreDurable = request.isDurable;
  }
  port.postMessage(await execute(request.batch));
}

port.on('message', (request: EngineRequest | null) => void answer(request).catch(halt));
port.postMessage(new Uint8Array());
