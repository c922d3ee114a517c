import { existsSync } from 'node:fs';
import { access, chmod, constants, lstat, mkdir, readdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { entriesBelow, gitFolderOf, isRealFolder, readPlain, remove, writePlain } from '../files.js';
import type { Repository } from '../git/repository.js';
import { configText, parseConfig, type Setting } from '../git/settings.js';
import { withoutCredentials, writeSubmoduleFolder } from './git-folder.js';

/** What makes git run a program, read another repository, or show another history. */
const PLANTED = [
  'hooks',
  'config.worktree',
  'commondir',
  'worktrees',
  'remotes',
  'branches',
  'objects/info',
  'refs/replace',
  'info/attributes',
  'info/grafts',
  'info/sparse-checkout',
  'rebase-merge/strategy',
  'sequencer/opts',
];

/** All that a nested repository, such as a submodule, keeps of its config. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode)|extensions\.(objectformat|refstorage)|user\.(name|email)|remote\..+\.(url|fetch)|branch\..+\.merge)$/;

/** Takes back the rights that an agent may have dropped to hide what the folder holds. */
async function entriesOf(folder: string) {
  const { R_OK, W_OK, X_OK } = constants;
  await access(folder, R_OK | W_OK | X_OK).catch(async () => chmod(folder, (await lstat(folder)).mode | 0o700));
  return readdir(folder, { withFileTypes: true });
}

/** While one of these is left by a git that was killed, every later git refuses to write. */
const LOCK = /\.lock$|^packed-refs\.new$|^gc\.pid$/;

export async function locksIn(gitFolder: string): Promise<string[]> {
  const locks = [];
  for await (const { path, entry } of entriesBelow(gitFolder))
    if (entry.isFile() && LOCK.test(entry.name)) locks.push(path);
  return locks;
}

async function removeLinksAndLocks(folder: string): Promise<void> {
  for (const entry of await entriesOf(folder)) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await removeLinksAndLocks(path);
    else if (!entry.isFile() || LOCK.test(entry.name)) await remove(path);
  }
}

/** Leaves only data in a git folder. Its config is the caller's to replace. No agent may be at work in it. */
export async function disarm(gitFolder: string): Promise<void> {
  await removeLinksAndLocks(gitFolder);
  for (const name of ['objects', 'refs', 'refs/heads', 'info', 'logs']) {
    if (!(await isRealFolder(join(gitFolder, name)))) await remove(join(gitFolder, name));
    await mkdir(join(gitFolder, name), { recursive: true });
  }
  for (const name of PLANTED) {
    if (await isRealFolder(dirname(join(gitFolder, name)))) await remove(join(gitFolder, name));
  }
  // `git rebase --continue` would run these lines.
  const todo = join(gitFolder, 'rebase-merge/git-rebase-todo');
  const steps = await readPlain(todo);
  if (steps) await writePlain(todo, steps.replace(/^\s*(x|exec)\s[^\n]*/gm, ''));
}

export async function disarmNested(repository: Repository, gitFolder: string, folder?: string): Promise<void> {
  const { git, submoduleFolder } = repository;
  const isBorrowing = (await readPlain(join(gitFolder, 'objects/info/alternates')))?.includes(submoduleFolder);
  await disarm(gitFolder);
  const config = join(gitFolder, 'config');
  const kept = [...(await parseConfig(git, await readPlain(config)))].filter(
    ([name, value]) => HARMLESS.test(name) && (!name.endsWith('.url') || withoutCredentials(value) !== undefined),
  );
  if (isBorrowing) return writeSubmoduleFolder(repository, gitFolder, { folder, own: kept });
  const place: Setting[] = folder ? [['core.worktree', relative(gitFolder, folder)]] : [];
  await writePlain(config, configText([...kept, ...place]));
}

/** Each folder at or below `folder` that holds an entry with this name, in any case. Git folders are not entered. */
export async function* foldersWith(name: string, folder: string): AsyncGenerator<string> {
  // A folder that cannot be opened is another user's, and git refuses a repository there.
  const entries = await entriesOf(folder).catch(() => []);
  if (entries.some((entry) => entry.name.toLowerCase() === name)) yield folder;
  for (const entry of entries) {
    if (entry.isDirectory() && entry.name !== '.git') yield* foldersWith(name, join(folder, entry.name));
  }
}

/** Disarms the repositories inside a lane, which a person's `git status` would enter. The lane's own comes first. */
export async function disarmNestedRepositories(repository: Repository, lane: string): Promise<void> {
  const own = join(lane, '.git');
  // A submodule that is not checked out has a git folder too, which `git submodule update` would use.
  if (await isRealFolder(join(own, 'modules'))) {
    for await (const folder of foldersWith('head', join(own, 'modules')))
      if (['objects', 'commondir'].some((name) => existsSync(join(folder, name))))
        await disarmNested(repository, folder);
  }
  for await (const folder of foldersWith('.git', lane)) {
    if (folder === lane) continue;
    const gitFolder = await gitFolderOf(folder, [join(folder, '.git'), join(own, 'modules')]);
    if (gitFolder) await disarmNested(repository, gitFolder, folder);
    else await remove(join(folder, '.git'));
  }
}
