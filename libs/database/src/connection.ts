import type pg from 'pg';
import type { Logger, Settings } from '#config';
import { openEmbedded } from './embedded/embedded-database.js';
import type { Listener } from './listener.js';
import { openPostgres } from './postgres/postgres-database.js';
import { PreparingClient } from './preparing-client.js';

/** How to reach the database. Everything above this is the same for Postgres and the embedded one. */
export interface Connection {
  pool: pg.PoolConfig;
  /** For BullMQ. Its sessions find BullMQ's schema, and need not wait for the disk: the sweep makes up for a lost job. */
  queuePool: pg.PoolConfig;
  listener: Listener;
  close(): Promise<void>;
}

export const CONNECTION = Symbol('Connection');

/** A new connection has to prepare its statements again, so an idle one is kept for longer than between two polls. */
const POOLING = { Client: PreparingClient, idleTimeoutMillis: 5 * 60_000 };

export function connect(settings: Settings, logger: Logger): Promise<Connection> {
  const { databaseUrl } = settings;
  return databaseUrl ? openPostgres(databaseUrl, settings, POOLING, logger) : openEmbedded(settings, POOLING, logger);
}
