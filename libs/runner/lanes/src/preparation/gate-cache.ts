import { existsSync } from 'node:fs';
import { mkdir, readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { notice } from '#runner/executors';
import { withCheckout, type Job } from '../job.js';
import { entriesBelow, remove } from '../files.js';
import { sandboxFolderOf } from '../folders.js';
import { digestOfInputs, inputsOf } from './inputs.js';
import type { Tree } from '../git/tree.js';

/** Runs `setup` in a new checkout of the base, and says whether it passed. */
type SetUp = (folder: string) => Promise<boolean>;

const cacheOf = (checkout: string) => join(sandboxFolderOf(checkout), 'cache');

async function holdsFiles(folder: string): Promise<boolean> {
  for await (const { entry } of entriesBelow(folder)) if (entry.isFile()) return true;
  return false;
}

/** Fills the cache from the base. It appears by one rename, so two runs may make it at once. */
async function makeBaseCache(job: Job, base: Tree, caches: string, baseCache: string, setUp: SetUp): Promise<void> {
  job.run.log(notice("The gates' package cache is filled from the base, once for these dependencies."));
  await withCheckout(job, base.commit, async ({ folder }) => {
    if (await setUp(folder)) await rename(cacheOf(folder), baseCache).catch(() => undefined);
  });
  for (const name of await readdir(caches))
    if (name !== 'agent' && name !== basename(baseCache)) await remove(join(caches, name));
}

/**
 * Gives the gates' checkout its own copy of a package cache that only the base's `setup` has written. Neither an agent nor
 * the code under test can change what a later checkout gets. A stranger's work starts with an empty cache.
 */
export async function copyGateCache(job: Job, checkout: string, base: Tree, setUp: SetUp): Promise<void> {
  const { run, repository, signal } = job;
  if (run.request.isUntrusted || !run.isolation.isOn(repository.config.isolation)) return;
  const caches = run.isolation.cachesOf(repository.name);
  const baseCache = join(caches, `base-${digestOfInputs(repository, await inputsOf(repository, base)).slice(0, 16)}`);
  // The lanes' cache shows whether this `setup` uses one at all.
  if (!existsSync(baseCache) && (await holdsFiles(join(caches, 'agent'))))
    await makeBaseCache(job, base, caches, baseCache, setUp);
  if (!existsSync(baseCache)) return;
  await mkdir(sandboxFolderOf(checkout), { recursive: true, mode: 0o700 });
  // `cp` is several times faster than Node's copy, and shares the blocks where the file system can.
  await promisify(execFile)('cp', ['-RPp', baseCache, cacheOf(checkout)], { signal }).catch(() =>
    remove(cacheOf(checkout)),
  );
}
