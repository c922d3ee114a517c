import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isFolderLocked, lockFolder } from '#platform/config';
import type { LaneOrder } from '#rules';
import type { RunContext, RunOutcome } from '#runner/executors';
import { LaneError } from '../errors.js';
import { remove } from '../files.js';
import { Folders } from '../folders.js';
import { refs } from '../git/refs.js';
import { fetchBase, findBase } from '../git/remote.js';
import { Repository } from '../git/repository.js';
import { lfsFilter } from '../git/settings.js';
import { PUSH } from '../pushing/push.js';
import type { RepositoryConfig } from '../repository-config.js';
import { AgentRun } from './agent-run.js';
import { LaneLocks } from './lane-locks.js';

const PREFIX = 'preflight_';
const LOCK = 'trial';

const refsOf = ({ git }: Repository, ...patterns: string[]) =>
  git.lines(['for-each-ref', '--format=%(refname)', ...patterns]);

async function deleteRefs(repository: Repository, names: string[]): Promise<void> {
  if (names.length) await repository.updateRefs(...names.map((name) => `delete ${name}`));
}

/** Every ref of a trial has its id in the name, as the lane's key or as the run's id. */
async function deleteRefsOfTrial(repository: Repository, id: string): Promise<void> {
  const ours = await refsOf(repository, 'refs/parallax/', refs.branch(id));
  await deleteRefs(
    repository,
    ours.filter((name) => name.includes(`/${id}`)),
  );
}

/** Returns the function that removes the fetched refs and the store of submodules, where they are new since this call. */
async function noteDownloads(repository: Repository): Promise<() => Promise<void>> {
  const before = await refsOf(repository, refs.fetched(''));
  const store = [dirname(repository.submoduleFolder), repository.submoduleFolder].find((path) => !existsSync(path));
  return async () => {
    // Another trial is at work in this clone.
    if ((await refsOf(repository, refs.branch(`${PREFIX}*`))).length) return;
    const added = (await refsOf(repository, refs.fetched(''))).filter((name) => !before.includes(name));
    await deleteRefs(repository, added);
    if (store) await remove(store);
  };
}

/** Without the filter, git checks the pointers out in place of the files, and says nothing. */
async function assertHasLfs({ git, name, settings }: Repository, base: string): Promise<void> {
  const attributes = ['grep', '--quiet', '-E', '^[^#]*[[:space:]]filter=lfs', base, '--', ':(glob)**/.gitattributes'];
  if ((await git.ask(attributes)) === undefined) return;
  const needs = `"${name}" keeps files in Git LFS`;
  if ((await git.attempt(['lfs', 'version'])).code !== 0)
    throw new LaneError(`${needs}, and git-lfs is not installed.`);
  if (!lfsFilter(settings)) throw new LaneError(`${needs}, which is not switched on. Run "git lfs install".`);
}

/** Runs without an agent, in lanes that are removed again. Their folder is apart from those that a live runner uses. */
export class Trial {
  /** The key of its lanes, and the id of its runs. */
  readonly id = PREFIX + randomBytes(4).toString('hex');
  /** The trial's own data folder. */
  readonly folder: string;
  private readonly root: string;
  private readonly unlock: () => void;

  /** `hasRunner` says whether a runner may be using the clones at this moment. */
  constructor(
    dataDir: string,
    private readonly hasRunner: () => boolean,
  ) {
    // Real lanes are on the data folder's disk, and the temporary folder may be small or forbid programs.
    this.root = existsSync(dataDir) ? dataDir : tmpdir();
    this.folder = join(this.root, this.id);
    this.unlock = lockFolder(this.folder, LOCK);
  }

  /** Makes the lane, and runs `setup` and the gates on the base. `runWith` makes the run, whose id must be this trial's. */
  async run(config: RepositoryConfig, runWith: (order: LaneOrder) => RunContext): Promise<RunOutcome> {
    const verify = Object.keys(config.gates ?? {}).length ? ['gates'] : [];
    const order = { key: this.id, repository: config.name, verify };
    const run = runWith(order);
    const repository = await Repository.open(config);
    const forgetDownloads = await noteDownloads(repository);
    try {
      // A run would wait for a remote that is away, so it is met here first.
      await assertHasLfs(repository, (await fetchBase(repository, run.shutdown)).commit);
      const agent = { repositories: [config.name], execute: () => Promise.resolve({ status: 'completed' as const }) };
      const services = { configs: [config], folders: new Folders(this.folder), locks: new LaneLocks() };
      return await new AgentRun(run, order, agent, services).execute();
    } finally {
      await deleteRefsOfTrial(repository, this.id);
      // A runner keeps the base and submodules in the same places, and may have come to rely on them.
      if (!this.hasRunner()) await forgetDownloads();
    }
  }

  /** Removes its folder, and whatever a trial that was killed has left. */
  async close(configs: RepositoryConfig[]): Promise<void> {
    await remove(this.folder);
    this.unlock();
    const others = (await readdir(this.root))
      .filter((name) => name.startsWith(PREFIX))
      .map((name) => join(this.root, name));
    for (const folder of others) {
      if (!existsSync(join(folder, `${LOCK}.lock`)) || isFolderLocked(folder, LOCK)) continue;
      for (const opened of await Promise.allSettled(configs.map((config) => Repository.open(config))))
        if (opened.status === 'fulfilled') await deleteRefsOfTrial(opened.value, basename(folder));
      await remove(folder);
    }
  }
}

/** What a run would find, or else it throws what a run would meet. It asks the remote, and writes nothing. */
export async function inspectRepository(config: RepositoryConfig, signal: AbortSignal) {
  const repository = await Repository.open(config);
  const { branch } = await findBase(repository, signal);
  return { remote: repository.remote, slug: repository.clone.source, baseBranch: branch };
}

/** A dry run signs in for a push and sends nothing, so it does not meet the remote's hooks or its rules for branches. */
export async function whyPushFails(config: RepositoryConfig, signal: AbortSignal): Promise<string | undefined> {
  const { git, remote } = await Repository.open(config);
  const refspec = `HEAD:${refs.branch(PREFIX + randomBytes(4).toString('hex'))}`;
  const { code, problem } = await git.attempt([...PUSH, '--dry-run', '--', remote!, refspec], { signal });
  return code === 0 ? undefined : problem;
}
