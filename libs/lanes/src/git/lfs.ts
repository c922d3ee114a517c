import { LaneError } from '../errors.js';
import { refs } from './refs.js';
import type { Repository } from './repository.js';

/** A blob that is a pointer, as `git cat-file --batch` prints it. */
const POINTER =
  /^\w+ blob \d+\nversion https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/gm;

/** The specification keeps a pointer below this. */
const POINTER_BYTES = 1024;

/** Keeps a command line within every system's limit. */
const OBJECTS_AT_A_TIME = 400;

/** The Git LFS objects that `commit` and its ancestors point to, without those of commits that the remote is known to have. */
async function newObjects({ git, remote }: Repository, commit: string, signal: AbortSignal): Promise<string[]> {
  const list = ['rev-list', '--objects', '--no-object-names', `--filter=blob:limit=${POINTER_BYTES}`];
  const known = [`--remotes=${remote}`, `--glob=${refs.fetched('*')}`];
  const ids = await git.run([...list, commit, '--not', ...known, '--'], { signal });
  if (!ids) return [];
  const contents = await git.run(['cat-file', '--batch'], { input: `${ids}\n`, signal });
  return [...contents.matchAll(POINTER)].map(([, oid]) => oid!);
}

/**
 * Does the work of Git LFS's pre-push hook. That hook never runs here, since an agent could have written it.
 * Given a commit, git-lfs would go by the user's remote-tracking branches, and want objects that were never fetched.
 */
export async function pushLfsObjects(repository: Repository, commit: string, signal: AbortSignal): Promise<void> {
  const { git, remote } = repository;
  const objects = await newObjects(repository, commit, signal);
  if (objects.length && (await git.attempt(['lfs', 'version'], { signal })).code !== 0)
    throw new LaneError('Its commits have files in Git LFS, and git-lfs is not installed on this runner.');
  while (objects.length)
    await git.run(['lfs', 'push', '--object-id', '--', remote!, ...objects.splice(0, OBJECTS_AT_A_TIME)], { signal });
}
