import { randomBytes } from 'node:crypto';
import { Redis } from 'ioredis';
import pg from 'pg';
import { startPostgres } from '../scripts/servers/postgres.js';
import { installPrograms } from '../scripts/servers/programs.js';
import { startRedis } from '../scripts/servers/redis.js';
import { onCleanup } from '../scripts/support/cleanup.js';

export async function provideServers(needsRedis) {
  const { BENCH_DATABASE_URL, BENCH_REDIS_URL } = process.env;
  let installed;
  const programs = () => (installed ??= installPrograms());
  return {
    databaseUrl: BENCH_DATABASE_URL || (await startPostgres(await programs())),
    redisUrl: needsRedis ? BENCH_REDIS_URL || (await startRedis(await programs())) : undefined,
  };
}

export async function query(url, text) {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

export async function withRedis(url, action) {
  const redis = new Redis(url, { retryStrategy: () => null });
  return action(redis).finally(() => redis.disconnect());
}

/** A new database on the benchmark's Postgres, dropped at cleanup. Resolves to its URL. */
export async function scratchDatabase({ databaseUrl }) {
  const name = `parallax_bench_${randomBytes(6).toString('hex')}`;
  await query(databaseUrl, `CREATE DATABASE ${name}`);
  onCleanup(() => query(databaseUrl, `DROP DATABASE ${name} WITH (FORCE)`));
  return Object.assign(new URL(databaseUrl), { pathname: name }).href;
}

/** Only the keys of the installation in that database: the Redis may be somebody's own. */
export async function removeQueueKeys(redisUrl, databaseUrl) {
  const [{ migrated }] = await query(databaseUrl, `SELECT to_regclass('installation') AS migrated`);
  if (!migrated) return;
  const [{ id }] = await query(databaseUrl, 'SELECT id FROM installation');
  await withRedis(redisUrl, async (redis) => {
    for await (const keys of redis.scanStream({ match: `parallax:${id}:*`, count: 1000 })) {
      if (keys.length) await redis.unlink(keys);
    }
  });
}
