import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile } from 'node:fs/promises';
import { basename, join, relative, resolve } from 'node:path';
import type { Repository } from '../git/repository.js';
import { foldersWith } from './disarm.js';
import { gitFolderOf, remove, writePlain } from '../files.js';
import { writeGitFolder } from './git-folder.js';

/** The files that tie a worktree to its clone. */
const TIES = ['gitdir', 'commondir', 'locked', 'config.worktree'];

/** Where the clone keeps the HEAD and index of its worktree at `folder`. The worktree itself is not asked. */
export async function worktreeRecordOf({ gitFolder }: Repository, folder: string): Promise<string | undefined> {
  const records = join(gitFolder, 'worktrees');
  for (const name of await readdir(records).catch(() => [])) {
    const record = join(records, name);
    const pointer = await readFile(join(record, 'gitdir'), 'utf8').catch(() => '');
    if (resolve(record, pointer.trimEnd()) === join(folder, '.git')) return record;
  }
  return undefined;
}

/** Copies the objects that only the worktree kept alive in the clone: staged files, and commits on no branch. */
async function copyLooseWork({ git }: Repository, record: string, gitFolder: string, kept: string[]): Promise<void> {
  const env = { GIT_DIR: record };
  const heads = ['HEAD', 'ORIG_HEAD', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REBASE_HEAD'];
  const list = ['rev-list', '--objects', '--no-object-names', '--single-worktree', '--ignore-missing'];
  const ids = await git.run([...list, '--missing=allow-any', '--indexed-objects', ...heads, '--not', ...kept, '--'], {
    env,
  });
  if (!ids) return;
  const packs = join(gitFolder, 'objects/pack');
  await mkdir(packs, { recursive: true });
  const ours = { GIT_DIR: gitFolder };
  await git.run(['pack-objects', '--quiet', join(packs, 'pack')], { input: `${ids}\n`, env: ours });
}

/**
 * Gives a worktree of the clone a `.git` of its own, and leaves its files as they are. The clone's `record` of it stays
 * the truth until `finish` has succeeded, so after a crash this simply runs again. `branch` is the ref that it may be on.
 */
export async function convertWorktree(
  repository: Repository,
  { folder, record, commit, branch }: { folder: string; record: string; commit: string; branch?: string },
  finish?: () => Promise<void>,
): Promise<void> {
  const gitFolder = join(folder, '.git');
  await remove(gitFolder);
  const filter = (path: string) => path !== join(record, basename(path)) || !TIES.includes(basename(path));
  await cp(record, gitFolder, { recursive: true, preserveTimestamps: true, filter });
  await writeGitFolder(repository, gitFolder);
  if (branch) await writePlain(join(gitFolder, branch), `${commit}\n`);
  const checkedOut = /^ref: (.+)/.exec(await readFile(join(record, 'HEAD'), 'utf8'))?.[1];
  const head = checkedOut && (await repository.git.commitOf(checkedOut));
  if (head) await writePlain(join(gitFolder, checkedOut), `${head}\n`);
  await copyLooseWork(repository, record, gitFolder, [commit]);

  if (existsSync(join(record, 'modules'))) {
    for await (const nested of foldersWith('.git', folder)) {
      const old = await gitFolderOf(nested, [record]);
      const moved = old && relative(nested, join(gitFolder, relative(record, old)));
      if (moved) await writePlain(join(nested, '.git'), `gitdir: ${moved}\n`);
    }
  }
  await finish?.();
  await repository.exclusively(async () => {
    await remove(join(record, 'gitdir'));
    await remove(record);
  });
}
