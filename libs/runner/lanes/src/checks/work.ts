import { checksFor } from '#rules';
import type { Workplace } from '../run/checkpoint.js';
import { LaneError } from '../errors.js';
import { forkPoint } from '../git/history.js';
import { branchOf, refs } from '../git/refs.js';
import { signOwnCommits } from '../git/signing.js';
import type { Job } from '../job.js';
import type { Lane } from '../own-repository/lane.js';
import { isOwnBranch } from '../remote-branch/destination.js';

/** Signs the lane's commits before anything judges them, so that the commit which is verified is the one that is pushed. */
async function sign(job: Job, lane: Lane, place: Workplace, branch: { tip: string; base?: string | undefined }) {
  const known = [place.base, branch.base ?? place.base, place.target ?? place.base];
  const signed = await signOwnCommits(job, branch.tip, known);
  if (signed === branch.tip) return signed;
  // An unfinished rebase could not be finished on a branch that has moved. Its commits are signed after the next run.
  const isInStep = (await lane.agreed()) === branch.tip && !(await lane.state()).operation;
  if (isInStep) await lane.replaceTip(signed);
  else if (job.order.push && !checksFor(job.order.verify ?? [], true).needsLane)
    throw new LaneError('Its commits cannot be signed, since the lane is not at rest on its branch.');
  return isInStep ? signed : branch.tip;
}

/**
 * The commit to judge in a lane whose commits have been collected, and what it stands on. That is an older base if the
 * agent was to rebase and did not. On a pull request it is the head that the run found, unless the work has taken in more
 * of the target branch: the work is then the whole pull request.
 */
export async function settleWork(job: Job, lane: Lane, place: Workplace): Promise<{ base: string; commit: string }> {
  const { order, repository } = job;
  const { key } = order;
  const { git } = repository;
  const { destination, target } = place;
  const branch = await repository.findBranch(key);
  if (!branch) throw new LaneError(`The branch ${branchOf(key)} is gone.`);
  const commit = await sign(job, lane, place, branch);
  const recordBase = (base: string) => repository.updateRefs(`update ${refs.base(key)} ${base}`);

  if (!target) {
    const base = await forkPoint(git, branch.base ?? place.base, commit, place.base);
    if (base === place.base && base !== branch.base) await recordBase(base);
    return { base, commit };
  }
  const forkedAt = (await git.mergeBase(commit, target)) ?? place.base;
  // The clean-up knows a squashed pull request by all of its changes.
  if (commit !== branch.base)
    await recordBase(isOwnBranch(key, destination!) ? await forkPoint(git, branch.base!, commit, target) : forkedAt);
  const isOnTop = (await git.contains(commit, place.base)) && (await git.contains(place.base, forkedAt));
  return { base: isOnTop ? place.base : forkedAt, commit };
}
