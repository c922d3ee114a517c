import {
  PostgresConnection,
  PostgresQueueBackend,
  runMigrations,
  setDefaultBackendFactory,
  type BackendFactory,
  type ConnectionOptions,
  type PgPool,
} from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { SetupError, type Logger } from '#platform/config';
import { describeFault, type Connection, type Listener } from '#platform/database';
import { messageOf } from '#rules';

type ListenClient = Awaited<ReturnType<PostgresConnection['getListenClient']>>;

/** BullMQ gives each worker a connection to listen on. Here they share one, since a managed database allows few. */
class SharedListening extends PostgresConnection {
  constructor(
    pool: PgPool,
    private readonly listener: Listener,
  ) {
    super(pool);
    // This makes a waiting worker look for the jobs that it was not told of.
    listener.on('connected', () => this.emit('listenerinvalidated'));
  }

  /** A worker uses no more of its client than this. */
  override getListenClient(): Promise<ListenClient> {
    const { listener } = this;
    const client = {
      query: (statement: string) => listener.listen(statement),
      on: listener.on.bind(listener),
      removeListener: listener.removeListener.bind(listener),
    };
    return Promise.resolve(client as unknown as ListenClient);
  }
}

function backendsSharing(pool: PgPool, listener: Listener): BackendFactory<PostgresQueueBackend> {
  return (name, options) => new PostgresQueueBackend(new SharedListening(pool, listener), name, options as never);
}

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
