import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { LaneOrder } from '#rules';
import { LaneError } from '../errors.js';
import { compareWith } from '../git/clone-identity.js';
import { refs } from '../git/refs.js';
import { FETCH, fetchBase, fetchRef, lookUp, type Base } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import type { Job } from '../job.js';

/** The remote's ref that a lane takes commits from, and that a push goes to. */
export interface Destination {
  ref: string;
  /** Where it was when the run began. Undefined when the remote had no such ref. */
  head?: string | undefined;
}

export const branchNameOf = ({ ref }: Destination) => ref.replace('refs/heads/', '');

/** False when the lane stands for a pull request's branch that has another name. */
export const isOwnBranch = (key: string, { ref }: Destination) => ref === refs.branch(key);

/** The ref that holds the destination's head as the lane last pushed it or took it in. */
export const lastAgreedRef = (key: string, destination: Destination) =>
  isOwnBranch(key, destination) ? refs.pushed(key) : refs.pullHead(key);

/** The number of the run's pull request, unless the run works in another repository than the pull request's. */
export function pullOf(order: LaneOrder, { clone }: Repository): number | undefined {
  return compareWith(order, clone) === 'differs' ? undefined : order.pull;
}

/** The branch that the pull request would be merged into, freshly fetched. */
export async function fetchPullTarget({ order, repository, signal }: Job): Promise<Base> {
  const base = await fetchBase(repository, signal);
  const branch = order.pullBranches?.base;
  if (!branch || branch === base.branch || !(await repository.git.isBranchName(branch))) return base;
  const commit = await fetchRef(repository, `refs/heads/${branch}`, signal);
  return commit ? { branch, commit } : base;
}

/** The pull request's branch on our remote, or else the reason why nothing may be pushed to it. */
async function findPullBranch(job: Job, pull: number, into: string): Promise<{ ref: string; head: string } | string> {
  const { order, repository, signal } = job;
  const { git, remote, config, clone } = repository;
  const { head: branch, base, isFork } = order.pullBranches ?? {};
  if (isFork) return 'Its branch is in a fork, and Parallax pushes only to the repository itself.';
  if (!branch || !(await git.isBranchName(branch))) return 'Its branch is not known.';
  if ([base, config.base, (await lookUp(repository, 'HEAD', signal)).branch].includes(branch))
    return `Its branch is ${branch}, a base branch, which Parallax never pushes to.`;
  const ref = `refs/heads/${branch}`;
  const head = await fetchRef(repository, ref, signal, into);
  if (!head) return `The remote "${remote}" has no branch ${branch}.`;
  if (isFork === false && compareWith(order, clone) === 'fits') return { ref, head };
  // The name alone could be that of a fork's branch, or the remote could be another repository.
  const itsHead = await fetchRef(repository, `refs/pull/${pull}/head`, signal);
  if (itsHead && (await git.contains(head, itsHead))) return { ref, head };
  return `The branch ${branch} of "${remote}" does not hold its commits.`;
}

/** Throws when the run would push and cannot, so that no agent works in vain. */
export async function fetchPull(job: Job, pull: number): Promise<Destination & { head: string }> {
  const { order, repository, signal } = job;
  const into = order.readOnly ? refs.fetched(`refs/pull/${pull}/branch`) : refs.incoming(order.key);
  const found =
    repository.remote && order.pullBranches ? await findPullBranch(job, pull, into) : 'Its branch is not known.';
  if (typeof found !== 'string') return found;
  if (order.push) throw new LaneError(`This run would push to the pull request #${pull}, and cannot. ${found}`);
  const ref = `refs/pull/${pull}/head`;
  const head = await fetchRef(repository, ref, signal, into);
  if (!head) throw new LaneError(`"${repository.name}" has no remote with the pull request #${pull}.`);
  return { ref, head };
}

/** Undefined for a lane that has nothing to do with the remote, which then is not asked. */
export async function fetchOwnBranch({ order, repository, signal }: Job, key: string) {
  if (!repository.remote || !(order.push || (await repository.git.commitOf(refs.pushed(key))))) return undefined;
  const ref = refs.branch(key);
  return { ref, head: await fetchRef(repository, ref, signal, refs.incoming(key)) };
}

/** A shallow clone may end after the two commits forked, and then nothing could be merged or rebased. */
export async function fetchSharedHistory({ repository, signal }: Job, base: Base, head: string): Promise<void> {
  const { git, remote } = repository;
  if (!existsSync(join(repository.gitFolder, 'shallow')) || (await git.mergeBase(base.commit, head))) return;
  const args = [...FETCH, '--unshallow', '--refmap=', '--', remote!, `refs/heads/${base.branch}`];
  await repository.exclusively(() => git.run(args, { signal }));
}
