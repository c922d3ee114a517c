import { randomBytes } from 'node:crypto';
import { Redis } from 'ioredis';
import pg from 'pg';
import { SetupError } from '#platform/config';
import { messageOf } from '#rules';

export async function query<Row extends object>(url: string, text: string, values?: unknown[]): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  // The drill's own connection to its database can be among those that it cuts.
  client.on('error', () => undefined);
  await client.connect();
  return (await client.query<Row>(text, values).finally(() => client.end())).rows;
}

/** A database of its own on the given Postgres, and that installation's keys on the given Redis. It touches nothing else. */
export class Storage {
  private readonly name = `parallax_drill_${randomBytes(6).toString('hex')}`;
  private keyPattern: string | undefined;

  private constructor(
    private readonly serverUrl: string,
    readonly redisUrl: string | undefined,
  ) {}

  static async create(serverUrl: string, redisUrl: string | undefined): Promise<Storage> {
    const storage = new Storage(serverUrl, redisUrl);
    await query(serverUrl, `CREATE DATABASE ${storage.name}`).catch((error: unknown) => {
      throw new SetupError(`Cannot make a scratch database on the Postgres of --database-url: ${messageOf(error)}`);
    });
    return storage;
  }

  get env(): Record<string, string> {
    const url = Object.assign(new URL(this.serverUrl), { pathname: this.name });
    return { DATABASE_URL: url.href, ...(this.redisUrl && { REDIS_URL: this.redisUrl }) };
  }

  /** Reads the prefix of the installation's Redis keys. Call it after a server has started. */
  async learnKeys(): Promise<void> {
    const [installation] = await query<{ id: string }>(this.env.DATABASE_URL!, 'SELECT id FROM installation');
    this.keyPattern = `parallax:${installation!.id}:*`;
  }

  async cutConnections(): Promise<void> {
    await query(this.serverUrl, 'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1', [
      this.name,
    ]);
  }

  async wipeQueues(): Promise<void> {
    if (!this.redisUrl || !this.keyPattern) return;
    const redis = new Redis(this.redisUrl, { retryStrategy: () => null });
    try {
      for await (const keys of redis.scanStream({ match: this.keyPattern, count: 1000 }) as AsyncIterable<string[]>)
        if (keys.length) await redis.unlink(keys);
    } finally {
      redis.disconnect();
    }
  }

  async remove(): Promise<void> {
    await query(this.serverUrl, `DROP DATABASE ${this.name} WITH (FORCE)`);
    await this.wipeQueues();
  }
}
