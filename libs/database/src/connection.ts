import type pg from 'pg';
import type { Logger, Settings } from '#config';
import { openEmbedded } from './embedded/embedded-database.js';

/** How to reach the database. Everything above this is the same for Postgres and the embedded one. */
export interface Connection {
  pool: pg.PoolConfig;
  close(): Promise<void>;
}

export const CONNECTION = Symbol('Connection');

export async function connect({ databaseUrl, dataDir }: Settings, logger: Logger): Promise<Connection> {
  if (!databaseUrl) return openEmbedded(dataDir, logger);
  return {
    pool: { connectionString: databaseUrl, keepAlive: true, connectionTimeoutMillis: 30_000 },
    close: () => Promise.resolve(),
  };
}
