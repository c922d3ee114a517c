import which from 'which';
import { Bd, bdEnvironment } from './bd.js';
import { identified } from './bead-reads.js';
import { DEFAULT_BD_SECONDS, type BeadsStoreConfig } from './store-config.js';

const bdFor = (store: BeadsStoreConfig) => new Bd(store, bdEnvironment(store), new AbortController().signal);

/** Reads the store as a poll would. Throws why that fails. */
export async function inspectStore(store: BeadsStoreConfig): Promise<void> {
  await bdFor(store).records(identified, ['ready', '--limit=1']);
}

/** Whether the `bd` on the PATH is one that needs `dolt` to set a store up, as those before 1.0 do, and lacks it. */
export async function doesBdLackDolt(): Promise<boolean> {
  const command = which.sync('bd', { nothrow: true });
  if (!command || which.sync('dolt', { nothrow: true }) || process.env.BEADS_DOLT_SERVER_PORT) return false;
  const bd = bdFor({ name: 'bd', path: process.cwd(), command, timeoutSeconds: DEFAULT_BD_SECONDS });
  return /^bd version 0\./.test(await bd.run(['version']));
}
