import type pg from 'pg';
import type { Logger, Settings } from '#platform/config';
import type { DiskSpace } from './disk-space.js';
import { openEmbedded } from './embedded/embedded-database.js';
import type { Listener } from './listener.js';
import { openPostgres } from './postgres/postgres-database.js';

/** How to reach the database. Everything above this is the same for Postgres and the embedded one. */
export interface Connection {
  pool: pg.PoolConfig;
  /** For BullMQ. Its sessions find BullMQ's schema, and need not wait for the disk: the sweep makes up for a lost job. */
  queuePool: pg.PoolConfig;
  listener: Listener;
  disk: DiskSpace;
  /** The embedded database serves nothing else while it writes its snapshot. */
  isTakingSnapshot?(): boolean;
  close(): Promise<void>;
}

export const CONNECTION = Symbol('Connection');

export function connect(settings: Settings, logger: Logger): Promise<Connection> {
  const { databaseUrl } = settings;
  return databaseUrl ? openPostgres(databaseUrl, settings, logger) : openEmbedded(settings, logger);
}
