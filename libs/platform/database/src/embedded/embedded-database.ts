import { existsSync } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import {
  isDiskFull,
  lockFolder,
  makeFolder,
  SetupError,
  syncFile,
  syncFolder,
  type KeySettings,
  type Logger,
} from '#platform/config';
import { messageOf } from '#rules';
import type { Connection } from '../connection.js';
import { DiskSpace, ROOM_NEEDED } from '../disk-space.js';
import { Listener } from '../listener.js';
import { poolingFor, withClient } from '../preparing-client.js';
import { damageError, databaseFolder, findDamage } from './damage.js';
import { Engine, EngineError, type EngineOptions } from './engine.js';
import { progressFileOf } from './progress-file.js';
import { SharedSession } from './shared-session.js';
import { rotateSnapshots } from './snapshots.js';

/** PGlite has no autovacuum and no checkpointer, so without this its tables and its recovery time only grow. */
const UPKEEP_EVERY_MS = 5 * 60_000;

export async function openEmbedded(settings: KeySettings, logger: Logger): Promise<Connection> {
  const { dataDir } = settings;
  // PGlite takes no lock of its own, and a second process on its folder silently loses committed rows.
  const unlock = lockFolder(dataDir, 'database');
  const folder = databaseFolder(dataDir);
  const progressFile = progressFileOf(dataDir);
  if (!existsSync(folder) && !existsSync(progressFile)) {
    logger.info(`Creating the embedded database in ${folder}`);
    await build(dataDir, logger, () => Promise.resolve());
  }
  const damage = findDamage(dataDir);
  if (damage) throw damageError(dataDir, damage);
  const connection = await start(dataDir, { folder, progressFile }, logger).catch((error: unknown) => {
    const isDamage = error instanceof EngineError && !error.fault.systemCode;
    throw isDamage ? damageError(dataDir, error.fault.cause) : toSetupError(dataDir, error);
  });

  let isTakingSnapshot = false;
  const takeSnapshot = () => {
    isTakingSnapshot = true;
    return rotateSnapshots(connection.pool, settings).finally(() => (isTakingSnapshot = false));
  };
  const upkeep = setInterval(() => {
    vacuum(connection.pool)
      .then(takeSnapshot)
      .catch((error) => logger.warn(`Upkeep of the embedded database failed: ${messageOf(error)}`));
  }, UPKEEP_EVERY_MS).unref();

  return {
    ...connection,
    isTakingSnapshot: () => isTakingSnapshot,
    async close() {
      clearInterval(upkeep);
      await connection.close().catch((error) => logger.warn(`${messageOf(error)}. The next start recovers it.`));
      unlock();
    },
  };
}

/** Makes the database of a data folder that has none, with what `fill` puts in it. */
export async function createEmbedded(
  dataDir: string,
  logger: Logger,
  fill: (connection: Connection) => Promise<void>,
): Promise<void> {
  const unlock = lockFolder(dataDir, 'database');
  await build(dataDir, logger, fill).finally(unlock);
}

/** Builds the database in a draft folder and renames it once synced, so no crash leaves a half-made database. */
async function build(dataDir: string, logger: Logger, fill: (connection: Connection) => Promise<void>): Promise<void> {
  const draft = `${databaseFolder(dataDir)}.new`;
  makeFolder(dataDir);
  await rm(draft, { recursive: true, force: true });
  try {
    const connection = await start(dataDir, { folder: draft }, logger);
    await fill(connection).finally(() => connection.close());
    // PGlite unpacks the first files itself, so Postgres does not know that they need a sync.
    for (const entry of await readdir(draft, { recursive: true, withFileTypes: true }))
      await (entry.isDirectory() ? syncFolder : syncFile)(join(entry.parentPath, entry.name));
    await syncFolder(draft);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    throw toSetupError(dataDir, error);
  }
  await rename(draft, databaseFolder(dataDir));
  await syncFolder(dataDir);
  // The progress file describes the database that this one replaces.
  await rm(progressFileOf(dataDir), { force: true });
  await syncFolder(dataDir);
}

async function start(dataDir: string, options: EngineOptions, logger: Logger): Promise<Connection> {
  const disk = new DiskSpace(dataDir);
  const session = new SharedSession(await Engine.open(options), () => Engine.open(options), disk, logger);
  // These override the PG* variables that `pg` would otherwise read, which are meant for some other database.
  const address = { host: 'embedded', user: 'postgres', database: 'postgres', ssl: false };
  const pool = { ...poolingFor(disk), ...address, max: 16, stream: () => session.createSocket({ isDurable: true }) };
  const listener = new Listener(pool, logger);
  return {
    pool,
    queuePool: { ...pool, stream: () => session.createSocket({ isDurable: false }) },
    listener,
    disk,
    close: () => listener.close().then(() => session.close()),
  };
}

function toSetupError(dataDir: string, error: unknown): unknown {
  if (isDiskFull(error)) {
    const needed = existsSync(databaseFolder(dataDir)) ? ROOM_NEEDED : '100 MB';
    return new SetupError(`The disk of ${dataDir} is full. Free at least ${needed}, and start again. Nothing is lost.`);
  }
  if (!(error instanceof EngineError)) return error;
  const { cause, systemCode } = error.fault;
  const advice = systemCode ? ` Check its disk and its permissions (${systemCode}).` : '';
  return new SetupError(`The embedded database in ${dataDir} cannot be opened: ${cause}.${advice}`);
}

export function vacuum(pool: pg.PoolConfig): Promise<void> {
  return withClient(pool, async (client) => {
    const { rows } = await client.query<{ name: string }>(
      `SELECT oid::regclass AS name FROM pg_class WHERE relkind = 'r'`,
    );
    // Other queries are served between two tables.
    for (const { name } of rows) await client.query(`VACUUM ANALYZE ${name}`);
    await client.query('CHECKPOINT');
  });
}
