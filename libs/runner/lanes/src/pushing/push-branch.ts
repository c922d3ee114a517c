import { FixableError } from '../errors.js';
import { pointersIn, pushLfsObjects } from '../git/lfs.js';
import { refs } from '../git/refs.js';
import { lastKnownBase, lookUp } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { assertNoSecrets } from './secret-scan.js';
import type { Job } from '../job.js';
import { lastAgreedRef, type Destination } from '../remote-branch/destination.js';
import { assertSubmodulesArePushed } from '../submodules/pushed.js';

const PUSH = ['push', '--quiet', '--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

const movedMeanwhile = (now: string | undefined) =>
  new FixableError(
    now
      ? 'Somebody pushed to it during the run. The next round starts with their commits: check that the work still fits.'
      : 'Somebody deleted it during the run.',
  );

/** A fresh clone looks for Git LFS files where its `.lfsconfig` says, and the runner uploads to where the user's does. */
async function assertSameLfsServer(repository: Repository, commit: string, head: string | undefined) {
  const serverAt = async (at: string) =>
    (await repository.git.attempt(['config', '--no-includes', `--blob=${at}:.lfsconfig`, '--get-regexp', 'url$']))
      .stdout;
  const server = await serverAt(commit);
  if (!server) return;
  for (const known of [await lastKnownBase(repository), head]) if (known && (await serverAt(known)) === server) return;
  throw new FixableError(
    'Its .lfsconfig names another Git LFS server than the base, where its files would be missing.',
  );
}

/** Checks the commits for secrets, and uploads their Git LFS files. Throws if a fresh clone would lack something. */
async function checkAndUploadReferences(job: Job, commit: string, head: string | undefined): Promise<void> {
  const { repository, run, signal } = job;
  const known = [`--remotes=${repository.remote}`, `--glob=${refs.fetched('*')}`, ...(head ? [head] : [])];
  const range = [commit, '--not', ...known, '--'];
  const replaced = head ? [head, '--not', commit, '--'] : undefined;
  const pointers = await pointersIn(repository, range, signal);
  await assertNoSecrets(repository, { range, pointers, secrets: run.secrets }, signal);
  await assertSubmodulesArePushed(job, range, replaced);
  await assertSameLfsServer(repository, commit, head);
  // The remote has the files of the commits that a rebase has copied, and this clone may never have fetched them.
  const uploaded = new Set(replaced && (await pointersIn(repository, replaced, signal)).map(({ oid }) => oid));
  const missing = pointers.filter(({ oid }) => !uploaded.has(oid));
  await pushLfsObjects(repository, missing, signal);
}

/** Replaces on the remote only the head that the lane took in, or later commits that `commit` contains. */
export async function pushBranch(job: Job, key: string, destination: Destination, commit: string): Promise<void> {
  const { repository, signal } = job;
  const { git, remote } = repository;
  const { ref, head } = destination;
  const headNow = async () => (await lookUp(repository, ref, signal)).commit;
  const isTakenIn = async (id: string) =>
    (await git.commitOf(id)) && (await git.contains(commit, id)) && (!head || (await git.contains(id, head)));

  const now = await headNow();
  if (now !== commit) {
    if (now !== head && !(now && (await isTakenIn(now)))) throw movedMeanwhile(now);
    await checkAndUploadReferences(job, commit, now);
    const push = [...PUSH, `--force-with-lease=${ref}:${now ?? ''}`, '--', remote!, `${commit}:${ref}`];
    const answer = await git.attempt(push, { signal });
    const after = answer.code === 0 ? commit : await headNow();
    if (after !== commit) throw after === now ? git.failure(push, answer) : movedMeanwhile(after);
  }
  await repository.updateRefs(`update ${lastAgreedRef(key, destination)} ${commit}`);
}
