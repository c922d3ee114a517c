import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import { ownStoreOf } from '#rules';
import type { Bd } from './bd.js';
import { DEFAULT_BD_SECONDS, type BeadsStoreConfig } from './store-config.js';

/** Undefined where `bd` is not installed. Nothing is made until the store is first called. */
export function findOwnStore(dataDir: string, runnerId: string): BeadsStoreConfig | undefined {
  const command = which.sync('bd', { nothrow: true });
  const store = { name: ownStoreOf(runnerId), path: join(dataDir, 'beads'), timeoutSeconds: DEFAULT_BD_SECONDS };
  return command ? { ...store, command } : undefined;
}

/** A set-up that was cut off has no beads yet, and is begun again. */
export async function setUpOwnStore({ path }: BeadsStoreConfig, bd: Bd): Promise<void> {
  const [store, unfinished] = [join(path, '.beads'), join(path, 'unfinished')];
  if (existsSync(store) && !existsSync(unfinished)) return;
  await mkdir(path, { recursive: true, mode: 0o700 });
  await writeFile(unfinished, '');
  await rm(store, { recursive: true, force: true });
  await bd.run(['init', '--quiet', '--prefix=px', '--skip-hooks', '--skip-agents']);
  await rm(unfinished);
}
