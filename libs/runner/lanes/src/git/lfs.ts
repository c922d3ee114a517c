import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { LaneError } from '../errors.js';
import { digestOfStream, openPlain, remove } from '../files.js';
import type { Repository } from './repository.js';

/** A blob that is a pointer, as `git cat-file --batch` prints it. */
const POINTER =
  /^(\w+) blob \d+\nversion https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/gm;

/** The specification keeps a pointer below this. */
const POINTER_BYTES = 1024;

/** Keeps a command line within every system's limit. */
const OBJECTS_AT_A_TIME = 400;

export interface Pointer {
  blob: string;
  /** The SHA-256 of the file that it stands for. */
  oid: string;
}

export const lfsPath = (store: string, oid: string) => join(store, 'objects', oid.slice(0, 2), oid.slice(2, 4), oid);

/** The Git LFS pointers that the commits of `range`, given as to `git rev-list`, bring. */
export async function pointersIn(
  { git }: Pick<Repository, 'git'>,
  range: string[],
  signal?: AbortSignal,
): Promise<Pointer[]> {
  const list = ['rev-list', '--objects', '--no-object-names', `--filter=blob:limit=${POINTER_BYTES}`];
  const ids = await git.run([...list, ...range], { signal });
  if (!ids) return [];
  const contents = await git.run(['cat-file', '--batch'], { input: `${ids}\n`, signal });
  return [...contents.matchAll(POINTER)].map(([, blob, oid]) => ({ blob: blob!, oid: oid! }));
}

/** Copies what `known..commit` points to from a lane to the clone: only regular files, and only with the right hash. */
export async function takeLfsObjects(
  repository: Pick<Repository, 'git' | 'lfsFolder'>,
  gitFolder: string,
  commit: string,
  known: string,
) {
  const store = join(gitFolder, 'lfs');
  if (!existsSync(store)) return;
  for (const { oid } of await pointersIn(repository, [commit, '--not', known, '--'])) {
    const target = lfsPath(repository.lfsFolder, oid);
    const file = existsSync(target) ? undefined : await openPlain(lfsPath(store, oid));
    if (!file) continue;
    // Git LFS clears this folder of what a crash leaves.
    const draft = join(repository.lfsFolder, 'tmp', randomUUID());
    for (const path of [draft, target]) await mkdir(dirname(path), { recursive: true });
    await pipeline(file.createReadStream(), createWriteStream(draft, { flush: true }));
    await ((await digestOfStream(createReadStream(draft))) === oid ? rename(draft, target) : remove(draft));
  }
}

/**
 * Does the work of Git LFS's pre-push hook, since the runner's git runs no hooks.
 * Given a commit, git-lfs would go by the user's remote-tracking branches, and want objects that were never fetched.
 */
export async function pushLfsObjects({ git, remote }: Repository, pointers: Pointer[], signal: AbortSignal) {
  const objects = pointers.map(({ oid }) => oid);
  if (objects.length && (await git.attempt(['lfs', 'version'], { signal })).code !== 0)
    throw new LaneError('Its commits have files in Git LFS, and git-lfs is not installed on this runner.');
  while (objects.length)
    await git.run(['lfs', 'push', '--object-id', '--', remote!, ...objects.splice(0, OBJECTS_AT_A_TIME)], { signal });
}
