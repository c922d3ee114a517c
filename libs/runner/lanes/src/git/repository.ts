import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import type { Clone } from '#rules';
import { LaneError } from '../errors.js';
import { remove } from '../files.js';
import type { RepositoryConfig } from '../repository-config.js';
import { cloneOf } from './clone-identity.js';
import { Git } from './git.js';
import { branchOf, refs } from './refs.js';
import { safeDrivers, settingOf, type Setting, type Settings } from './settings.js';
import { retryAfterStaleLocks } from './stale-locks.js';

/** The locks are by git folder, since two entries of the config may be one repository. */
const locks = new Map<string, Mutex>();

export interface Worktree {
  path: string;
  /** A full ref name. Undefined when it is detached. */
  branch: string | undefined;
}

/** A clone that the config names. Nothing here touches its own files, index, HEAD or branches. */
export class Repository {
  /** Git is asked once for each job. Which folders exist is not kept, since a checkout can make the Git LFS store. */
  private objectCounts?: string[];

  /** The base as this job has fetched it. */
  fetchedBase?: string;
  /** The config that the user's git has there. */
  readonly settings: Settings;
  readonly remote: string | undefined;
  /** Which hosted repository it is a clone of. */
  readonly clone: Clone;

  private constructor(
    readonly config: RepositoryConfig,
    readonly git: Git,
    /** The clone's `.git`, which its worktrees share. */
    readonly gitFolder: string,
    settings: Setting[],
    /** The settings of the clone's own config file, with every value of a name that is set several times. */
    readonly localSettings: Setting[],
  ) {
    const { name, remote = 'origin' } = config;
    this.settings = new Map(settings);
    const url = this.settings.get(`remote.${remote}.url`);
    if (config.remote && !url) throw new LaneError(`The repository "${name}" has no remote "${remote}".`);
    this.remote = url ? remote : undefined;
    this.clone = cloneOf(config, url);
  }

  static async open(config: RepositoryConfig, runId?: string): Promise<Repository> {
    const { name, path } = config;
    const git = new Git(await realpath(path).catch(() => path), runId);
    const found = await git.attempt(['rev-parse', '--path-format=absolute', '--git-common-dir']);
    if (found.code !== 0)
      throw new LaneError(`The path of "${name}", ${path}, is not the top of a git repository: ${found.problem}`);
    // Each setting follows the name of its scope.
    const fields = await git.lines(['config', '-z', '--list', '--show-scope']);
    const all = fields.filter((_, index) => index % 2).map(settingOf);
    const local = all.filter((_, index) => fields[2 * index] === 'local');
    return new Repository(config, git, found.stdout.trimEnd(), all, local);
  }

  get name(): string {
    return this.config.name;
  }

  get lfsFolder(): string {
    return resolve(this.gitFolder, this.settings.get('lfs.storage') || 'lfs');
  }

  /** The runner's own repository for the objects of submodules. It is made when one is first filled. */
  get submoduleFolder(): string {
    return join(this.gitFolder, 'parallax/submodules');
  }

  /** For every call that checks out or compares files that an agent wrote. */
  get safeDrivers(): Record<string, string> {
    return safeDrivers(this.settings, this.gitFolder);
  }

  /**
   * The folders that a lane borrows from, and that a sandbox must let it read: the clone's objects, those that the clone
   * borrows itself, its submodules' and its Git LFS objects. Nothing here comes from a lane. Only folders that exist are listed.
   */
  async sharedFolders(): Promise<string[]> {
    const objects = join(this.gitFolder, 'objects');
    this.objectCounts ??= existsSync(join(objects, 'info/alternates'))
      ? await this.git.lines(['count-objects', '-v'])
      : [];
    const borrowed = this.objectCounts.flatMap((line) => /^alternate: (.+)/.exec(line)?.[1] ?? []);
    const stores = [this.submoduleFolder, this.lfsFolder, ...borrowed.map((folder) => resolve(folder, '../lfs'))];
    return [objects, ...borrowed, ...stores.map((folder) => join(folder, 'objects'))].filter((path) =>
      existsSync(path),
    );
  }

  /** Runs one fetch, or one change of refs or worktrees, at a time. Git fails when it meets another call's half-made change. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    if (!locks.has(this.gitFolder)) locks.set(this.gitFolder, new Mutex());
    return locks.get(this.gitFolder)!.runExclusive(() => retryAfterStaleLocks(this.gitFolder, work));
  }

  updateRefs(...commands: string[]): Promise<void> {
    return this.exclusively(() => this.git.updateRefs(...commands));
  }

  /** Keeps the commits from `git gc`, with a ref for each below `prefix`. */
  pin(prefix: string, commits: string[]): Promise<void> {
    return this.updateRefs(...[...new Set(commits)].map((commit) => `update ${prefix}/${commit} ${commit}`));
  }

  async unpin(prefix: string): Promise<void> {
    const commands = await this.git.lines(['for-each-ref', '--format=delete %(refname)', `${prefix}/`]);
    if (commands.length) await this.updateRefs(...commands);
  }

  /** Undefined when there is none. `base` is undefined when somebody else made it. */
  async findBranch(name: string): Promise<{ tip: string; base: string | undefined } | undefined> {
    const [tip, base] = await this.git.commitsOf(refs.branch(name), refs.base(name));
    return tip ? { tip, base } : undefined;
  }

  /** Makes our branch at `start`, unless it is there already. */
  async ensureBranch(name: string, start: string): Promise<{ tip: string; base: string }> {
    const found = await this.findBranch(name);
    if (found?.base) return { tip: found.tip, base: found.base };
    if (found)
      throw new LaneError(`"${this.name}" has a branch ${branchOf(name)} that Parallax did not make. Rename it.`);
    await this.updateRefs(`create ${refs.branch(name)} ${start}`, `update ${refs.base(name)} ${start}`);
    return { tip: start, base: start };
  }

  /** Empty, without a call of git, for the usual clone that has no other worktree and is on a branch of the user's. */
  async worktrees(): Promise<Worktree[]> {
    const head = await readFile(join(this.gitFolder, 'HEAD'), 'utf8').catch(() => '');
    // A clone that keeps its refs in a reftable has `.invalid` there.
    if (/^ref: refs\/heads\/(?!parallax\/|\.invalid)/.test(head) && !existsSync(join(this.gitFolder, 'worktrees')))
      return [];
    const list = await this.exclusively(() => this.git.run(['worktree', 'list', '--porcelain']));
    return list.split('\n\n').flatMap((entry) => {
      const path = /^worktree (.+)$/m.exec(entry)?.[1];
      return path ? { path, branch: /^branch (.+)$/m.exec(entry)?.[1] } : [];
    });
  }

  /** Moving our branch `name` under a checkout would show there as changes that nobody made. */
  async assertNotCheckedOut(name: string): Promise<void> {
    const user = (await this.worktrees()).find(({ branch }) => branch === refs.branch(name));
    if (user) throw new LaneError(`${branchOf(name)} is checked out in ${user.path}. Switch that to another branch.`);
  }

  /** A detached worktree for the runner's own merges and rebases. Nothing else may run in it. */
  async addWorktree(path: string, commit: string): Promise<Git> {
    const add = ['worktree', 'add', '--quiet', '--no-checkout', '--detach', '--', path, commit];
    await this.exclusively(() => this.git.run(add));
    const git = this.git.at(path, this.safeDrivers);
    await git.run(['reset', '--quiet', '--hard']);
    return git;
  }

  /**
   * Removes the folder, and the clone's record of it if it is a worktree. `git worktree prune` is not used, since it would
   * forget worktrees on a disk that is unplugged.
   */
  async removeFolder(path: string): Promise<void> {
    await remove(path);
    if (!existsSync(join(this.gitFolder, 'worktrees'))) return;
    await this.exclusively(() => this.git.attempt(['worktree', 'remove', '--force', '--force', '--', path]));
  }
}
