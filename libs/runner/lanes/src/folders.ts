import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { refs } from './git/refs.js';
import type { Repository } from './git/repository.js';
import { isMarkedKept, keptMark, usedMark } from './marks.js';
import { remove } from './files.js';
import { makeRepository } from './own-repository/git-folder.js';

/** The id comes from the server, so it is made fit for a file's name. */
const prefixOf = (runId: string) => `${runId.replace(/\W/g, '_')}-`;

/** Holds the home, temporary folder and package cache of the processes in the gates' checkout, and goes with it. */
export const sandboxFolderOf = (checkout: string) => `${checkout}-own`;

const namesIn = (folder: string) => (existsSync(folder) ? readdir(folder) : Promise.resolve([]));

/** A checkout that stays for its files loses its `.git`, whose config and hooks an agent may have written. */
async function clearCheckout(folder: string): Promise<void> {
  const unwanted = isMarkedKept(folder) ? [join(folder, '.git')] : [folder, keptMark(folder)];
  for (const path of [...unwanted, usedMark(folder), sandboxFolderOf(folder)]) await remove(path);
}

/** The data folder's `lanes/REPOSITORY/KEY`, which last, and its `checkouts`, which go with their run. */
export class Folders {
  constructor(private readonly dataDir: string) {}

  /** Resolves symbolic links, so that any link in a path below the folder can only be an agent's. */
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

  /** Records since when each of the clone's refs has been unused. */
  unusedRefsFile(repository: Repository): string {
    return join(this.real('unused-refs'), `${repository.name}.json`);
  }

  lane(repository: Repository, key: string): string {
    return join(this.real(join('lanes', repository.name)), key);
  }

  /** Where a lane with this key would be, for each name that a repository has had. */
  async lanesNamed(key: string): Promise<string[]> {
    return (await namesIn(this.real('lanes'))).map((name) => join(this.real(join('lanes', name)), key));
  }

  /** The keys of the lanes that have a folder here. A key has no dot, and the files beside a lane have one. */
  async laneKeys(): Promise<string[]> {
    const lanes = this.real('lanes');
    const names = await Promise.all((await namesIn(lanes)).map((name) => namesIn(join(lanes, name)).catch(() => [])));
    return [...new Set(names.flat().filter((name) => !name.includes('.')))];
  }

  /** A path that does not exist yet. What is left there is removed once the run is over. */
  newCheckout(runId: string): string {
    mkdirSync(this.checkouts, { recursive: true, mode: 0o700 });
    return join(this.checkouts, prefixOf(runId) + randomBytes(4).toString('hex'));
  }

  /** Holds the files that the run's agent is given to read. It lies among the checkouts, so it is cleaned up with them. */
  contextOf(runId: string): string {
    return join(this.checkouts, `${prefixOf(runId)}context`);
  }

  /** Like `newCheckout`, for a short-lived folder of git calls, which may belong to no run. */
  newScratch({ git }: Repository): string {
    return this.newCheckout(git.runId ?? 'view');
  }

  /** Makes `folder` a repository of its own, for an agent, `setup` or gates. The runner never reads it afterwards. */
  checkOut(repository: Repository, commit: string, folder: string): Promise<void> {
    return makeRepository(repository, folder, { commit, pins: refs.lentToCheckout(basename(folder)) });
  }

  async removeCheckout(repository: Repository, folder: string): Promise<void> {
    await repository.unpin(refs.lentToCheckout(basename(folder)));
    if (!isMarkedKept(folder)) await repository.removeFolder(folder);
    await clearCheckout(folder);
  }

  async checkoutsOf(runId: string): Promise<string[]> {
    const names = await this.checkoutNames();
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
    for (const name of await this.checkoutNames()) {
      if (!isLeft(name)) continue;
      for (const repository of repositories) await repository.unpin(refs.lentToCheckout(name));
      await clearCheckout(join(checkouts, name));
    }
  }

  /** Includes the checkouts of which only a mark is left. */
  private async checkoutNames(): Promise<string[]> {
    return [...new Set((await namesIn(this.checkouts)).map((name) => name.replace(/\.(keep|used)$/, '')))];
  }
}
