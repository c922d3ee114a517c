import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { LaneError } from '../errors.js';
import { lastKnownBase } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { remove } from '../files.js';
import { listed } from '../words.js';
import { ENCRYPTING, filtersOf } from '../preparation/filters.js';
import { namedPaths } from '../preparation/named-files.js';
import { treeOf } from '../git/tree.js';

async function encryptedAmong({ git, gitFolder }: Repository, base: string, paths: string[]): Promise<string[]> {
  const env = { GIT_INDEX_FILE: join(gitFolder, `parallax-index-${randomUUID()}`) };
  try {
    await git.run(['read-tree', base], { env });
    const input = paths.join('\0');
    const fields = await git.lines(['check-attr', '--cached', '-z', '--stdin', 'filter'], { env, input });
    return fields.filter((_, index) => index % 3 === 0 && ENCRYPTING.test(fields[index + 2] ?? ''));
  } finally {
    await remove(env.GIT_INDEX_FILE);
  }
}

/** Throws if a commit in `range` holds a file that was copied from the clone, or writes one that the base keeps encrypted. */
export async function assertNoPrivateFiles(repository: Repository, range: string[]): Promise<void> {
  const { git } = repository;
  const commit = await lastKnownBase(repository);
  if (!commit) return;
  const base = await treeOf(git, commit);
  const named = await namedPaths(repository, base);
  const hasEncryption = (await filtersOf(repository, base)).some((name) => ENCRYPTING.test(name));
  if (!named.length && !hasEncryption) return;
  const log = ['log', '-z', '--format=', '--name-only', '--no-renames', '--diff-filter=d', '-c'];
  const written = [...new Set(await git.lines([...log, ...range]))];
  const refuse = (paths: string[], what: string) => {
    if (paths.length)
      throw new LaneError(`Its commits hold ${listed(paths)}, which ${what}. Rewrite the branch so that none does.`);
  };
  refuse(
    written.filter((path) => named.includes(path)),
    'must stay on this machine',
  );
  if (hasEncryption) refuse(await encryptedAmong(repository, commit, written), 'must be encrypted');
}
