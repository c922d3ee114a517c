import { existsSync } from 'node:fs';
import { realpath, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import { LaneError } from '../errors.js';
import type { RepositoryConfig } from '../repository-config.js';
import { Git } from './git.js';
import { branchOf, refs } from './refs.js';

/** `https://host/owner/repo.git`, `ssh://git@host/owner/repo` or `git@host:owner/repo`. */
const HOSTED = /^(?:(?:https?|ssh|git):\/\/[^/]+\/|[^/:]+:\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/i;

export const slugOf = (url: string) => HOSTED.exec(url.trim())?.[1];

/** By git folder, since two entries of the config may be one repository. */
const locks = new Map<string, Mutex>();

export interface Worktree {
  path: string;
  /** A full ref name. Undefined when it is detached. */
  branch: string | undefined;
  /** By `git worktree lock`. */
  isLocked: boolean;
}

/** A clone that the config names. Nothing here touches its own files, index, HEAD or branches. */
export class Repository {
  private constructor(
    readonly config: RepositoryConfig,
    readonly git: Git,
    readonly remote: string | undefined,
    /** Its `owner/repo`, if that is known. */
    readonly slug: string | undefined,
    private readonly lock: Mutex,
    /** The clone's `.git`, which its worktrees share. */
    readonly gitFolder: string,
  ) {}

  static async open(config: RepositoryConfig, runId?: string): Promise<Repository> {
    const { name, path, remote = 'origin' } = config;
    const git = new Git(await realpath(path).catch(() => path), runId);
    const found = await git.attempt(['rev-parse', '--path-format=absolute', '--git-common-dir']);
    if (found.code !== 0)
      throw new LaneError(`The path of "${name}", ${path}, is not the top of a git repository: ${found.problem}`);
    const url = await git.ask(['config', '--get', `remote.${remote}.url`]);
    if (config.remote && !url) throw new LaneError(`The repository "${name}" has no remote "${remote}".`);
    if (!locks.has(found.stdout)) locks.set(found.stdout, new Mutex());
    const slug = config.github ?? slugOf(url ?? '');
    return new Repository(
      config,
      git,
      url ? remote : undefined,
      slug,
      locks.get(found.stdout)!,
      found.stdout.trimEnd(),
    );
  }

  get name(): string {
    return this.config.name;
  }

  /**
   * The folders that a lane borrows from, and that a sandbox must let it read: the clone's objects, those that the clone
   * borrows itself, and its Git LFS objects. Nothing here comes from a lane. Only folders that exist are listed.
   */
  async sharedFolders(): Promise<string[]> {
    const objects = join(this.gitFolder, 'objects');
    const counts = existsSync(join(objects, 'info/alternates')) ? await this.git.lines(['count-objects', '-v']) : [];
    const borrowed = counts.flatMap((line) => /^alternate: (.+)/.exec(line)?.[1] ?? []);
    const storage = (await this.git.ask(['config', '--get', 'lfs.storage'])) || 'lfs';
    const lfs = [resolve(this.gitFolder, storage), ...borrowed.map((folder) => resolve(folder, '../lfs'))];
    return [objects, ...borrowed, ...lfs.map((folder) => join(folder, 'objects'))].filter((path) => existsSync(path));
  }

  /** For fetches, and for changes to refs and worktrees: git fails when it meets another's half-made one. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.lock.runExclusive(work);
  }

  updateRefs(...commands: string[]): Promise<void> {
    return this.exclusively(() => this.git.updateRefs(...commands));
  }

  /** Undefined when there is none. `base` is undefined when somebody else made it. */
  async findBranch(name: string): Promise<{ tip: string; base: string | undefined } | undefined> {
    const [tip, base] = await Promise.all([this.git.commitOf(refs.branch(name)), this.git.commitOf(refs.base(name))]);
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

  async worktrees(): Promise<Worktree[]> {
    const list = await this.exclusively(() => this.git.run(['worktree', 'list', '--porcelain']));
    return list.split('\n\n').flatMap((entry) => {
      const path = /^worktree (.+)$/m.exec(entry)?.[1];
      return path ? { path, branch: /^branch (.+)$/m.exec(entry)?.[1], isLocked: /^locked\b/m.test(entry) } : [];
    });
  }

  /** On our branch `name`, or else detached. */
  async addWorktree(path: string, commit: string, name?: string): Promise<Git> {
    const add = ['worktree', 'add', '--quiet', '--no-checkout', '--detach', '--', path, commit];
    await this.exclusively(() => this.git.run(add));
    const git = this.git.at(path);
    if (name) await git.run(['symbolic-ref', 'HEAD', refs.branch(name)]);
    await git.run(['reset', '--quiet', '--hard']);
    return git;
  }

  /** In whatever state it is. `git worktree prune` would also forget the user's worktrees on a disk that is away. */
  async removeWorktree(path: string): Promise<void> {
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
    await this.exclusively(() => this.git.attempt(['worktree', 'remove', '--force', '--force', '--', path]));
  }
}
