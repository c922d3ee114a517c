import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { LaneError } from '../errors.js';
import { digestOf, writePlain } from '../files.js';
import type { Git } from '../git/git.js';
import { takeLfsObjects } from '../git/lfs.js';
import { FETCH } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { configText, safeDrivers, withSettings, type Setting } from '../git/settings.js';
import type { Job } from '../job.js';
import { formatSettings } from '../own-repository/git-folder.js';
import { CHECKED_FETCH, withView } from '../own-repository/view.js';
import { accessSettings, type Source } from './sources.js';

const pinOf = (commit: string) => `refs/commits/${commit}`;

/**
 * A bare repository in the clone's `.git`, which only the runner writes. It holds the objects of all submodules, and
 * checkouts borrow them as they borrow the clone's. A commit that it `has` is there with its whole history.
 */
export class SubmoduleStore {
  readonly git: Git;
  private readonly repository: Repository;
  private readonly folder: string;

  private constructor(private readonly job: Job) {
    this.repository = job.repository;
    this.folder = job.repository.submoduleFolder;
    this.git = job.repository.git.at(this.folder, { GIT_DIR: this.folder });
  }

  static async open(job: Job): Promise<SubmoduleStore> {
    const { repository } = job;
    const folder = repository.submoduleFolder;
    await repository.exclusively(async () => {
      if (existsSync(join(folder, 'HEAD'))) return;
      for (const name of ['objects', 'refs']) await mkdir(join(folder, name), { recursive: true });
      const own: Setting[] = [
        ['core.bare', 'true'],
        ['lfs.storage', relative(folder, repository.lfsFolder)],
      ];
      await writePlain(join(folder, 'config'), configText([...formatSettings(repository), ...own]));
      await writePlain(join(folder, 'HEAD'), 'ref: refs/heads/none\n');
    });
    return new SubmoduleStore(job);
  }

  async has(commit: string): Promise<boolean> {
    return (await this.git.commitOf(pinOf(commit))) === commit;
  }

  /** Fetches the commit from the user's own checkout of the submodule, or else from its remote. Throws why it could not. */
  async obtain(commit: string, { url, mayBeLocal, checkout }: Source): Promise<void> {
    if (await this.has(commit)) return;
    const access = accessSettings(this.repository);
    const fetch = (from: string, isLocalAllowed: boolean, ...refspecs: string[]) => {
      const env = { ...withSettings(access), GIT_ALLOW_PROTOCOL: `http:https:ssh:git${isLocalAllowed ? ':file' : ''}` };
      const options = { env, signal: this.job.signal };
      return this.repository.exclusively(() => this.git.attempt([...FETCH, '--', from, ...refspecs], options));
    };
    const exactly = `+${commit}:${pinOf(commit)}`;
    // Git takes nothing from a checkout that is shallow, and says so only in a warning.
    if (existsSync(join(checkout, '.git'))) await fetch(checkout, true, exactly);
    if (!(await this.has(commit))) await fetch(url, mayBeLocal, exactly);
    if (await this.has(commit)) return;

    // Some servers give only what a branch or a tag names.
    const prefix = `refs/fetched/${digestOf(url)}`;
    const all = await fetch(url, mayBeLocal, `+refs/heads/*:${prefix}/heads/*`, `+refs/tags/*:${prefix}/tags/*`);
    if (all.code !== 0) throw new LaneError(all.problem);
    const holders = await this.git.attempt(['for-each-ref', '--count=1', '--contains', commit, prefix]);
    if (!holders.stdout) throw new LaneError(`Its remote has no commit ${commit}.`);
    await this.pin(commit);
  }

  /** Fetches the commit from a submodule in a lane, which an agent may have written. False if that has no sound copy. */
  async take(commit: string, folder: string, gitFolder: string): Promise<boolean> {
    const { repository, job } = this;
    const { code } = await withView(job, folder, gitFolder, async ({ folder: view }) => {
      await writePlain(join(view, 'HEAD'), `${commit}\n`);
      const env = { ...CHECKED_FETCH, GIT_ALLOW_PROTOCOL: 'file' };
      return repository.exclusively(() => this.git.attempt([...FETCH, '--', view, 'HEAD'], { env }));
    });
    const isWhole =
      code === 0 && (await this.git.attempt(['rev-list', '--quiet', '--objects', commit, '--not', '--all'])).code === 0;
    if (!isWhole) return false;
    await takeLfsObjects({ git: this.git, lfsFolder: repository.lfsFolder }, gitFolder, commit, '--all');
    await this.pin(commit);
    return true;
  }

  /** Sets the index in `gitFolder` and the files in `folder` to the commit. Git LFS files come from `url`. */
  async checkOut(commit: string, folder: string, gitFolder: string, url: string | undefined): Promise<void> {
    const forLfs = accessSettings(this.repository);
    if (url) forLfs.push(['remote.origin.url', url]);
    const env = {
      ...safeDrivers(this.repository.settings, this.folder, forLfs),
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: join(gitFolder, 'index'),
    };
    await this.git.run(['read-tree', '--reset', '-u', commit], { env });
  }

  private pin(commit: string): Promise<void> {
    return this.repository.exclusively(() => this.git.updateRefs(`update ${pinOf(commit)} ${commit}`));
  }
}
