import { createWriteStream } from 'node:fs';
import { mkdir, symlink, utimes } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { LaneError } from '../errors.js';
import { entriesBelow, isRealFolder, openPlain, remove, writePlain } from '../files.js';
import type { Git } from '../git/git.js';
import { configText, safeDrivers, withSettings } from '../git/settings.js';
import type { Job } from '../job.js';
import { borrowObjects, formatSettings } from './git-folder.js';

const COPIED = ['HEAD', 'index', 'packed-refs', 'refs/stash', 'info/exclude'];

/** Loose objects and packs, without the files that tell git to look elsewhere or to skip its own checks. */
const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]+|pack\/[\w-]+\.(pack|idx))$/;

/** The copy keeps the file's time, which git needs in order to trust an index. */
async function copyPlain(from: string, to: string): Promise<void> {
  const file = await openPlain(from);
  if (!file) return;
  const { mtime } = await file.stat();
  await mkdir(dirname(to), { recursive: true });
  await pipeline(file.createReadStream(), createWriteStream(to));
  await utimes(to, mtime, mtime);
}

/**
 * Lets git read a repository that an agent has written, without trusting it. The view is a temporary git folder of the
 * runner's. It has the runner's config, and of `gitFolder` only the regular files that hold refs, the index and objects.
 */
export async function withView<T>(
  { repository, folders }: Pick<Job, 'repository' | 'folders'>,
  folder: string,
  gitFolder: string,
  work: (git: Git) => Promise<T>,
): Promise<T> {
  if (!(await isRealFolder(gitFolder))) throw new LaneError(`${gitFolder} is not a folder.`);
  const view = folders.newScratch(repository);
  try {
    await borrowObjects(repository, view);
    await writePlain(join(view, 'config'), configText(formatSettings(repository)));
    for (const name of COPIED) await copyPlain(join(gitFolder, name), join(view, name));
    for await (const { path, entry } of entriesBelow(join(gitFolder, 'refs/heads')))
      if (entry.isFile()) await copyPlain(path, join(view, relative(gitFolder, path)));
    for await (const { path, entry } of entriesBelow(join(gitFolder, 'objects'))) {
      const name = relative(gitFolder, path);
      if (!entry.isFile() || !OBJECT_FILE.test(name)) continue;
      await mkdir(dirname(join(view, name)), { recursive: true });
      await symlink(path, join(view, name));
    }
    const env = {
      ...safeDrivers(repository.settings, view),
      GIT_DIR: view,
      GIT_WORK_TREE: folder,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
    };
    return await work(repository.git.at(view, env));
  } finally {
    await remove(view);
  }
}

/** Git checks what it fetches from a view as `git fsck` would, and syncs it to the disk before anything relies on it. */
export const CHECKED_FETCH = withSettings([
  ['core.fsync', 'loose-object,reference'],
  ['fetch.fsckObjects', 'true'],
  ['protocol.file.allow', 'always'],
]);
