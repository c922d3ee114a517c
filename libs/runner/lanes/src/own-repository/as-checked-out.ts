import { join } from 'node:path';
import { digestOfStream, openPlain, remove } from '../files.js';
import type { Git } from '../git/git.js';

/** A file's content and whether it can be run. Undefined unless it is a regular file. */
async function fingerprintOf(path: string): Promise<string | undefined> {
  const file = await openPlain(path);
  return file && `${(await file.stat()).mode & 0o100} ${await digestOfStream(file.createReadStream())}`;
}

const folded = (path: string) => path.normalize().toLowerCase();

/**
 * Those of the `modified` files in `folder` that are just as a checkout writes them. Git shows such a file as changed when
 * it was committed against today's line-end rules or filters, or when the disk lacks file modes or does not tell case.
 * `tracked` is every path in the index, and `scratch` is a folder that does not exist yet.
 */
export async function filesAsCheckedOut(
  git: Git,
  { folder, scratch, modified, tracked }: { folder: string; scratch: string; modified: string[]; tracked: string[] },
): Promise<string[]> {
  // On a disk that does not tell case, the last of the files with one name is the one that stays.
  const names = new Set(modified.map(folded));
  const input = tracked.filter((path) => names.has(folded(path))).join('\0');
  try {
    const write = ['checkout-index', '--force', `--prefix=${scratch}/`, '-z', '--stdin'];
    await git.attempt(write, { input, env: { GIT_LFS_SKIP_SMUDGE: '1' } });
    const same: string[] = [];
    for (const path of modified) {
      const fresh = await fingerprintOf(join(scratch, path));
      if (fresh && fresh === (await fingerprintOf(join(folder, path)))) same.push(path);
    }
    return same;
  } finally {
    await remove(scratch);
  }
}
