import { chownSync } from 'node:fs';
import { Child, run } from '../support/child.js';
import { freePort, LOOPBACK } from '../support/loopback.js';
import { IS_ROOT, reachableFolder } from './programs.js';

export const NOBODY = 65_534;

/** A throw-away Postgres, with its default durability unless `tuning` says otherwise. Resolves to its URL. */
export async function startPostgres({ initdb, postgres, env }, tuning = {}) {
  const folder = reachableFolder('postgres');
  if (IS_ROOT) chownSync(folder, NOBODY, NOBODY);
  const options = { env, cwd: folder, ...(IS_ROOT && { uid: NOBODY, gid: NOBODY }) };
  await run(
    initdb,
    ['-D', folder, '-U', 'postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
    options,
  );

  const port = await freePort();
  // Tests run many Parallax servers at once.
  const settings = { port, listen_addresses: LOOPBACK, unix_socket_directories: '', max_connections: 400 };
  const flags = Object.entries({ ...settings, ...tuning }).map(([name, value]) => `--${name}=${value}`);
  // SIGQUIT neither waits for clients nor writes a checkpoint.
  await new Child(postgres, ['-D', folder, ...flags], { ...options, stopSignal: 'SIGQUIT' }).untilOutput(
    /ready to accept connections/,
  );
  return `postgres://postgres@${LOOPBACK}:${port}/postgres`;
}
