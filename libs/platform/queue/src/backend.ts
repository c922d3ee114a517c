import { runMigrations, setDefaultBackendFactory, type ConnectionOptions } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { SetupError, type Logger } from '#platform/config';
import { describeFault, type Connection } from '#platform/database';
import { messageOf } from '#rules';
import { backendsSharing } from './shared-listening.js';

export interface QueueBackend {
  connection: ConnectionOptions;
  prefix?: string;
  isRedis: boolean;
  /** False while the backend is known to be away. */
  isUp(): boolean;
  close(): Promise<void>;
}

export const QUEUE_BACKEND = Symbol('QueueBackend');

export async function redisBackend(url: string, installationId: string, logger: Logger): Promise<QueueBackend> {
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  let lastError: unknown;
  redis.on('error', (error) => (lastError = error));
  await redis.connect().catch((error) => {
    redis.disconnect();
    throw new SetupError(`Cannot connect to the Redis of REDIS_URL: ${messageOf(lastError ?? error)}`);
  });
  redis.on('ready', () => logger.info('Redis is back'));
  return {
    connection: redis,
    // Two installations on one Redis would otherwise take each other's wake-ups.
    prefix: `parallax:${installationId}`,
    isRedis: true,
    isUp: () => redis.status === 'ready',
    close: () => Promise.resolve(redis.disconnect()),
  };
}

export async function postgresBackend({ queuePool, listener }: Connection, logger: Logger): Promise<QueueBackend> {
  const pool = new pg.Pool(queuePool);
  setDefaultBackendFactory(backendsSharing(pool, listener));
  pool.setMaxListeners(0);
  pool.on('error', (error) => logger.warn(`A queue connection broke: ${error.message}`));
  try {
    const client = await pool.connect();
    await runMigrations(client).finally(() => client.release());
  } catch (error) {
    await pool.end();
    throw new SetupError(`The queues cannot be set up in the database's schema "bullmq": ${describeFault(error)}`);
  }
  // BullMQ's option types describe its Redis backend only.
  return {
    connection: pool as unknown as ConnectionOptions,
    isRedis: false,
    isUp: () => true,
    close: () => pool.end(),
  };
}
