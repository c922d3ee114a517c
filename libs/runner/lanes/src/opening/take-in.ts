import { notice } from '#runner/executors';
import { cherryPick, forkPoint, isMerged, merge } from '../git/history.js';
import { refs } from '../git/refs.js';
import { signOwnCommits } from '../git/signing.js';
import { withScratch, type Job } from '../job.js';
import type { Lane } from '../own-repository/lane.js';
import { short } from '../words.js';
import { branchNameOf, isOwnBranch, lastAgreedRef, type Destination } from '../remote-branch/destination.js';
import { hasRemovedCommits, othersCommitsLacking } from '../remote-branch/others-commits.js';

export interface Branch {
  tip: string;
  /** What its own commits stand on. */
  base: string;
}

interface Situation {
  branch: Branch;
  destination: Destination;
  /** The fresh head of the branch that the work is meant for. */
  target: string;
  /** The lane has uncommitted work, so only the agent can move it. */
  isLoose: boolean;
}

/** Either the commit that has both the remote's commits and the lane's, or how the agent can make one. */
type Joined = { commit: string; advice?: undefined } | { commit?: undefined; advice: string };

/** `last` is the remote's head when the lane last agreed with it. */
async function join(job: Job, situation: Situation, head: string, last: string | undefined): Promise<Joined> {
  const { branch, destination, target, isLoose } = situation;
  const { git } = job.repository;
  const { tip } = branch;
  const name = branchNameOf(destination);
  const isRewritten = !!last && (await hasRemovedCommits(git, last, { last, head, target }));
  const wouldRestore = isRewritten && (await hasRemovedCommits(git, tip, { last, head, target }));
  if (!wouldRestore && (await git.contains(tip, head))) return { commit: tip };

  const known = [head, target, branch.base, ...(last ? [last] : [])];
  const unpushed = await git.lines(['rev-list', '--reverse', '--topo-order', '--parents', tip, '--not', ...known]);
  const marks = (await Promise.all([head, last ?? head].map((old) => git.lines(['cherry', old, tip])))).flat();
  const commits = unpushed.map((line) => line.split(' '));
  const own = commits.flatMap(([id = '', , second]) => (second || marks.includes(`- ${id}`) ? [] : id));
  const hasMerges = commits.some((ids) => ids.length > 2);

  const replay = `git reset --hard ${head}${own.length ? ` && git cherry-pick ${own.join(' ')}` : ''}`;
  const advice = isRewritten
    ? `Somebody has rewritten ${name} on the remote. Put your own commits on top of theirs: ${replay}`
    : `Somebody has pushed to ${name}. Take their commits in: git merge ${head}`;
  // A merge can hold work of its own, which a copy of the other commits would lack.
  if (isLoose || (isRewritten && hasMerges)) return { advice };
  if (!own.length && !hasMerges) return { commit: head };

  const { commit } = await withScratch(job, head, async (scratch) => {
    const copied = hasMerges ? undefined : await cherryPick(scratch, head, own);
    if (copied && (copied.commit || isRewritten)) return copied;
    return merge(scratch, tip, head, `Merge the new commits of ${name}`);
  });
  if (!commit) return { advice: `${advice}\nExpect conflicts, and resolve them.` };
  return { commit: await signOwnCommits(job, commit, known, { copiesOf: tip }) };
}

/** Brings what others have pushed into the lane, and never changes one of their commits. */
export async function takeIn(
  job: Job,
  lane: Lane,
  situation: Situation,
): Promise<Branch & { instructions?: string; previousHead?: string | undefined }> {
  const { order, repository, run } = job;
  const { key } = order;
  const { git } = repository;
  const { branch, destination, target } = situation;
  const { head } = destination;
  const lastRef = lastAgreedRef(key, destination);
  const last = await git.commitOf(lastRef);
  if (!head) {
    if (last) await repository.updateRefs(`delete ${lastRef}`);
    // Commits that went with the deleted branch, and that the lane does not hold, are no longer owed.
    const theirs = await git.commitOf(refs.foreign(key));
    if (theirs && !(await git.contains(branch.tip, theirs))) await repository.updateRefs(`delete ${refs.foreign(key)}`);
    return branch;
  }

  const isOwn = isOwnBranch(key, destination);
  const isEmpty = branch.tip === branch.base;
  if (isEmpty && isOwn && !order.pull) {
    const forkedAt = await git.mergeBase(head, target);
    // The branch was merged and left on the remote. New work starts from the base, and replaces it.
    if (forkedAt && (await isMerged(git, forkedAt, head, target))) {
      await repository.updateRefs(`update ${lastRef} ${head}`, `delete ${refs.foreign(key)}`);
      return branch;
    }
  }
  // An agent's reset can drop commits that were taken in before, and they are then taken in again.
  if (head === last && !isEmpty && !(await othersCommitsLacking(job, branch.tip, target)).length) return branch;

  if (head !== last)
    await repository.updateRefs(`update ${refs.foreign(key)} ${head}`, `update ${refs.accepted(key)} ${head}`);
  await lane.lend(head);
  const { commit, advice } = await join(job, situation, head, last);
  if (commit === undefined) return { ...branch, instructions: advice, previousHead: last };

  const base = isEmpty && !isOwn ? head : await forkPoint(git, branch.base, commit, target);
  const record = () =>
    repository.updateRefs(
      `update ${refs.branch(key)} ${commit} ${branch.tip}`,
      `update ${refs.base(key)} ${base}`,
      `update ${lastRef} ${head}`,
    );
  if (commit === branch.tip) await record();
  else {
    await lane.whileUnfinished(run.request.runId, () => record().then(() => lane.moveTo(commit)));
    run.log(notice(`Took in ${branchNameOf(destination)} from "${repository.remote}", up to ${short(head)}.`));
  }
  return { tip: commit, base };
}
