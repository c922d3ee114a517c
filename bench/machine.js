import { availableParallelism, cpus, totalmem } from 'node:os';
import { Redis } from 'ioredis';
import { query } from './servers.js';

async function redisVersion(url) {
  const redis = new Redis(url, { retryStrategy: () => null });
  return /redis_version:(\S+)/.exec(await redis.info('server').finally(() => redis.disconnect()))[1];
}

export async function describeMachine({ databaseUrl, redisUrl }) {
  const [postgres] = !databaseUrl
    ? []
    : await query(
        databaseUrl,
        `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('fsync') AS fsync`,
      );
  return [
    `${availableParallelism()} cores of ${cpus()[0].model.trim()}`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `Node ${process.versions.node} on ${process.platform}`,
    ...(postgres ? [`Postgres ${postgres.version} with fsync ${postgres.fsync}`] : []),
    ...(redisUrl ? [`Redis ${await redisVersion(redisUrl)}`] : []),
  ].join(', ');
}
