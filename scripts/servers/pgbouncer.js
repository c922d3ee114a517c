import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '../support/child.js';
import { freePort, LOOPBACK } from '../support/loopback.js';
import { NOBODY } from './postgres.js';
import { IS_ROOT, reachableFolder } from './programs.js';

/** A throw-away PgBouncer before the database of `databaseUrl`, with its defaults but for `settings`. Resolves to its URL. */
export async function startPgBouncer({ path, env }, databaseUrl, settings = {}) {
  const url = new URL(databaseUrl);
  const folder = reachableFolder('pgbouncer');
  const port = await freePort();
  const own = { listen_addr: LOOPBACK, listen_port: port, unix_socket_dir: '', auth_type: 'trust', auth_file: 'users' };
  const lines = Object.entries({ ...own, ...settings }).map(([name, value]) => `${name} = ${value}`);
  writeFileSync(join(folder, 'users'), `"${url.username}" "${decodeURIComponent(url.password)}"\n`);
  writeFileSync(
    join(folder, 'pgbouncer.ini'),
    ['[databases]', `* = host=${url.hostname} port=${url.port || 5432}`, '[pgbouncer]', ...lines, ''].join('\n'),
  );
  // From version 1.23 on, SIGTERM waits for the clients to leave.
  const options = { env, cwd: folder, stopSignal: 'SIGKILL', ...(IS_ROOT && { uid: NOBODY, gid: NOBODY }) };
  await new Child(path, ['pgbouncer.ini'], options).untilOutput(/process up/);
  return Object.assign(url, { hostname: LOOPBACK, port }).href;
}
