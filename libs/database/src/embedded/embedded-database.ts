import { existsSync } from 'node:fs';
import { open, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { lockFolder, type KeySettings, type Logger } from '#config';
import { messageOf } from '#rules';
import type { Connection } from '../connection.js';
import { Listener } from '../listener.js';
import { SharedSession } from './shared-session.js';
import { rotateSnapshots } from './snapshots.js';

/** PGlite has no autovacuum and no checkpointer, so without this its tables and its recovery time only grow. */
const UPKEEP_EVERY_MS = 5 * 60_000;

export async function openEmbedded(settings: KeySettings, pooling: pg.PoolConfig, logger: Logger): Promise<Connection> {
  const { dataDir } = settings;
  // PGlite takes no lock of its own, and a second process on its folder silently loses committed rows.
  const unlock = lockFolder(dataDir, 'database');
  const folder = join(dataDir, 'database');
  if (!existsSync(folder)) {
    logger.info(`Creating the embedded database in ${folder}`);
    await create(folder);
  }
  const session = await SharedSession.open(folder);
  // Every setting that `pg` would otherwise take from PG* variables, which are meant for some other database.
  const address = { host: 'embedded', user: 'postgres', database: 'postgres', ssl: false };
  const pool = { ...pooling, ...address, stream: session.createSocket, max: 16 };
  const listener = new Listener(pool, logger);

  const upkeep = setInterval(() => {
    tidy(pool, folder)
      .then(() => rotateSnapshots(pool, settings))
      .catch((error) => logger.warn(`Upkeep of the embedded database failed: ${messageOf(error)}`));
  }, UPKEEP_EVERY_MS).unref();

  return {
    pool,
    queuePool: pool,
    listener,
    async close() {
      clearInterval(upkeep);
      await listener.close();
      await session.close();
      await flushToDisk(folder);
      unlock();
    },
  };
}

/** Built aside and renamed, so a first start that is killed leaves no half-made database. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await SharedSession.open(draft)).close();
  await rename(draft, folder);
}

export async function tidy(pool: pg.PoolConfig, folder: string): Promise<void> {
  const client = new pg.Client(pool);
  await client.connect();
  try {
    await client.query('VACUUM ANALYZE');
    await client.query('CHECKPOINT');
  } finally {
    await client.end();
  }
  await flushToDisk(folder);
}

/** PGlite never calls fsync. This narrows what a power cut can take, though it cannot rule out damage. */
async function flushToDisk(folder: string): Promise<void> {
  for (const name of await readdir(folder, { recursive: true })) {
    // Postgres removes files as it goes.
    const file = await open(join(folder, name)).catch(() => undefined);
    try {
      await file?.sync();
    } finally {
      await file?.close();
    }
  }
}
