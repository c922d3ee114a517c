import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import type { GateResult } from '#rules';
import { notice, warning, type RunContext } from '#runner/executors';
import { entriesBelow, remove } from '../files.js';
import { sandboxFolderOf } from '../folders.js';
import { lastKnownBase } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { treeOf, type Tree } from '../git/tree.js';
import { withCheckout, type Job } from '../job.js';
import { SETUP } from '../repository-config.js';
import { fillSubmodules } from '../submodules/fill.js';
import { runCommand, type Checkout } from './command.js';
import { settingsForFilters } from './filters.js';
import { hooksOfClone } from './hooks.js';
import { digestOfInputs, inputsOf } from './inputs.js';
import { LaneSetup } from './lane-setup.js';
import { copyNamedFiles, maskNamedFiles, readNamedFiles } from './named-files.js';
import { emptyRecord, readRecord, writeRecord } from './record.js';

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
async function copyGateCache(job: Job, checkout: string, base: Tree, setUp: SetUp): Promise<void> {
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

export interface Prepared {
  /** Undefined when the repository has no `setup`, or it had no need to run. A failure is the caller's to judge. */
  setup?: GateResult | undefined;
  /** What the checkout lacks though it can be used, such as a submodule that could not be fetched. Each is a sentence. */
  gaps: string[];
  /** The ignored files that came from the clone. */
  copied: string[];
  /** In a lane, the tracked files that `setup` has changed. */
  changed: string[];
}

/** For a run that an earlier process of the runner began, and whose checkout may hold copies of these files. */
export async function maskNamedFilesAgain(run: RunContext, repository: Repository): Promise<void> {
  const commit = await lastKnownBase(repository);
  const base = commit && (await treeOf(repository.git, commit));
  if (base) await maskNamedFiles(run, repository, base, await readNamedFiles(repository, base));
}

/** Prepares all but the gates' cache. Whatever decides what the runner copies, fetches or runs is read from `base`. */
async function prepare(job: Job, checkout: Checkout, tree: Tree, base: Tree): Promise<Prepared> {
  const { run, repository } = job;
  const { folder, purpose } = checkout;
  const { isUntrusted = false } = run.request;
  const filters = await settingsForFilters(repository, base);
  const record = purpose === 'lane' ? await readRecord(folder) : emptyRecord();
  const inLane = purpose === 'lane' ? new LaneSetup(job, checkout, record) : undefined;
  await inLane?.settle();

  const submodules = await fillSubmodules(job, folder, tree, base, record.submodules);
  record.submodules = submodules.filled;
  const gaps = [...filters.gaps, ...submodules.gaps];
  for (const gap of gaps) run.log(warning(gap));

  const files = await readNamedFiles(repository, base);
  await maskNamedFiles(run, repository, base, files);
  const earlier = record.copied;
  record.copied = await copyNamedFiles(folder, tree, isUntrusted ? [] : files, earlier);
  const copied = Object.keys(record.copied);
  if (inLane && copied.length) await writeRecord(folder, record);

  let setup;
  if (inLane) {
    const { hooks, settings } = await hooksOfClone(repository, isUntrusted);
    setup = await inLane.run(tree, { hooks, settings: { ...settings, ...filters.settings } });
  } else if (repository.config.setup) setup = await runCommand(job, checkout, [SETUP, repository.config.setup]);
  return { setup, gaps, copied, changed: Object.keys(record.changed) };
}

/**
 * Turns a checkout into one that can be worked in: its submodules, the named ignored files, a lane's hooks, and `setup`.
 * Throws a `LaneError` with the cause if the repository cannot have one, and throws when the job is interrupted.
 * Outside a lane, the caller ends the daemons that an unconfined `setup` leaves.
 */
export async function prepareCheckout(job: Job, checkout: Checkout): Promise<Prepared> {
  const { repository } = job;
  const { git } = repository;
  const [tree, known] = await Promise.all([treeOf(git, checkout.commit), lastKnownBase(repository)]);
  // Without a known base, nothing is trusted.
  const base = known === tree.commit ? tree : known ? await treeOf(git, known) : { commit: tree.commit, entries: [] };
  if (checkout.purpose === 'gates' && repository.config.setup && known)
    await copyGateCache(job, checkout.folder, base, async (folder) => {
      const { setup } = await prepare(job, { folder, commit: known, purpose: 'gates' }, base, base);
      return setup?.exitCode === 0;
    });
  return prepare(job, checkout, tree, base);
}
