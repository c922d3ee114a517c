import { availableParallelism, cpus, totalmem } from 'node:os';
import { query, withRedis } from './servers.js';

export async function describeMachine({ databaseUrl, redisUrl }) {
  const [postgres] = await query(
    databaseUrl,
    `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('fsync') AS fsync`,
  );
  const redis = redisUrl && /redis_version:(\S+)/.exec(await withRedis(redisUrl, (client) => client.info('server')));
  return [
    `${availableParallelism()} cores of ${cpus()[0].model.trim()}`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `Node ${process.versions.node} on ${process.platform}`,
    `Postgres ${postgres.version} with fsync ${postgres.fsync}`,
    ...(redis ? [`Redis ${redis[1]}`] : []),
  ].join(', ');
}
