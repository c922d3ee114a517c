// Runs a command with TEST_DATABASE_URL, and for the size `redis` also TEST_REDIS_URL, naming servers that end with it.
// TEST_PGBOUNCER says how to run PgBouncer, which each test starts with settings of its own.
import { startPostgres } from './servers/postgres.js';
import { installPgBouncer, installPrograms } from './servers/programs.js';
import { startRedis } from './servers/redis.js';
import { Child } from './support/child.js';
import { runScript } from './support/cleanup.js';

const [size, command, ...args] = process.argv.slice(2);
if (!['postgres', 'redis'].includes(size) || !command) {
  console.error('Usage: node scripts/with-servers.js postgres|redis COMMAND...');
  process.exit(2);
}

await runScript(async () => {
  const [programs, pgBouncer] = await Promise.all([installPrograms(), installPgBouncer()]);
  const env = {
    ...process.env,
    // No test cuts the power.
    TEST_DATABASE_URL: await startPostgres(programs, { fsync: 'off' }),
    TEST_REDIS_URL: size === 'redis' ? await startRedis(programs) : undefined,
    TEST_PGBOUNCER: JSON.stringify(pgBouncer),
  };
  const status = await new Child(command, args, { env, stdio: 'inherit' }).exited;
  if (typeof status === 'string') throw new Error(`${command} ended with ${status}`);
  process.exitCode = status;
});
