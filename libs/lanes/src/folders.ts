import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { refs } from './git/refs.js';
import type { Repository } from './git/repository.js';
import { remove } from './own-repository/files.js';
import { makeRepository } from './own-repository/git-folder.js';

/** The id comes from the server, so it is made fit for a file's name. */
const prefixOf = (runId: string) => `${runId.replace(/\W/g, '_')}-`;

/** Holds the home, temporary folder and package cache of the processes in the gates' checkout, and goes with it. */
export const sandboxFolderOf = (checkout: string) => `${checkout}-own`;

const namesIn = (folder: string) => (existsSync(folder) ? readdir(folder) : Promise.resolve([]));

/** The data folder's `lanes/REPOSITORY/KEY`, which last, and its `checkouts`, which go with their run. */
export class Folders {
  constructor(private readonly dataDir: string) {}

  /** Without symbolic links, so that one in a path below it can only be an agent's. */
  private real(name: string): string {
    const root = existsSync(this.dataDir) ? realpathSync.native(this.dataDir) : this.dataDir;
    return existsSync(join(root, name)) ? realpathSync.native(join(root, name)) : join(root, name);
  }

  private get checkouts(): string {
    return this.real('checkouts');
  }

  /** Holds how gates ended on base commits. */
  get baseGates(): string {
    return this.real('base-gates');
  }

  lane(repository: Repository, key: string): string {
    return join(this.real(join('lanes', repository.name)), key);
  }

  /** Where a lane with this key would be, for each name that a repository has had. */
  async lanesNamed(key: string): Promise<string[]> {
    return (await namesIn(this.real('lanes'))).map((name) => join(this.real(join('lanes', name)), key));
  }

  /** A path that does not exist yet. What is left there is removed once the run is over. */
  newCheckout(runId: string): string {
    mkdirSync(this.checkouts, { recursive: true, mode: 0o700 });
    return join(this.checkouts, prefixOf(runId) + randomBytes(4).toString('hex'));
  }

  /** Makes `folder` a repository of its own, for an agent, `setup` or gates. The runner never reads it afterwards. */
  checkOut(repository: Repository, commit: string, folder: string): Promise<void> {
    return makeRepository(repository, folder, { commit, pins: refs.lentToCheckout(basename(folder)) });
  }

  async removeCheckout(repository: Repository, folder: string): Promise<void> {
    await repository.unpin(refs.lentToCheckout(basename(folder)));
    await repository.removeFolder(folder);
    await remove(sandboxFolderOf(folder));
  }

  async checkoutsOf(runId: string): Promise<string[]> {
    const names = await namesIn(this.checkouts);
    return names.filter((name) => name.startsWith(prefixOf(runId))).map((name) => join(this.checkouts, name));
  }

  /** Removes every checkout that is not of one of the runs, which are asked for anew before each. */
  async removeCheckouts(repositories: Repository[], activeRuns: () => string[]): Promise<void> {
    const { checkouts } = this;
    const isLeft = (path: string) => !activeRuns().some((runId) => basename(path).startsWith(prefixOf(runId)));
    for (const repository of repositories) {
      for (const { path } of await repository.worktrees())
        if (dirname(path) === checkouts && isLeft(path)) await repository.removeFolder(path);
    }
    for (const name of await namesIn(checkouts)) {
      if (!isLeft(name)) continue;
      for (const repository of repositories) await repository.unpin(refs.lentToCheckout(name));
      await remove(join(checkouts, name));
    }
  }
}
