import { checksFor, messageOf, type Check, type Evidence } from '#rules';
import { counted } from '#wording';
import { LaneError } from '../errors.js';
import { forkPoint } from '../git/history.js';
import { branchOf, refs } from '../git/refs.js';
import { signedFormOf, signOwnCommits } from '../git/signing.js';
import type { Job } from '../job.js';
import { Lane } from '../own-repository/lane.js';
import { recoverAfterRun } from '../own-repository/recovery.js';
import { describeUncommitted } from '../own-repository/state.js';
import { pushIfSound } from '../pushing/push.js';
import { isOwnBranch } from '../remote-branch/destination.js';
import { whyOthersCommitsAreLost, withoutOwnWork } from '../remote-branch/others-commits.js';
import type { Workplace } from '../run/checkpoint.js';
import { collectSubmodules } from '../submodules/fill.js';
import { listed, short } from '../words.js';
import { markBaseFailures } from './base-gates.js';
import { evidenceOf } from './changes.js';
import { judgeCitedCommits } from './claims.js';
import { gatesFor, runGates } from './gates.js';
import { changedProtectedPaths } from './protection.js';
import { weakenedTests } from './weakened-tests.js';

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
async function settleWork(job: Job, lane: Lane, place: Workplace): Promise<{ base: string; commit: string }> {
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

const check = (name: string, fault: string | false | undefined, otherwise: string): Check => ({
  name,
  passed: !fault,
  detail: fault || otherwise,
});

/** The commit to judge, and what it stands on, which is an older base if the agent was to rebase and did not. */
async function findWork(job: Job, place: Workplace): Promise<{ base: string; commit: string }> {
  const { order, repository, folders } = job;
  if (order.readOnly) return { base: place.base, commit: place.start };
  const folder = await Lane.of(repository, folders, order.key);
  await folder.restore({ nested: true });
  await recoverAfterRun(job, folder);
  const work = await settleWork(job, folder, place);
  await collectSubmodules(job, folder.folder, work.commit);
  return work;
}

/** Gathers the commits and the diff, however the run ended. */
export async function gatherEvidence(job: Job, place: Workplace, answer = ''): Promise<Evidence> {
  const { order, repository } = job;
  const { base, commit } = await findWork(job, place);
  const branch = order.readOnly ? null : branchOf(order.key);
  const evidence = await evidenceOf(repository, { branch, baseBranch: place.baseBranch, base, commit });
  return order.verify?.length ? { ...evidence, claims: await judgeCitedCommits(job, answer, commit) } : evidence;
}

async function checkCommitted({ order, repository, folders }: Job, commit: string): Promise<Check> {
  const lane = await Lane.of(repository, folders, order.key);
  const fault = await lane.state().then(
    (state) => describeUncommitted(state, branchOf(order.key), commit),
    (error: unknown) => `The lane cannot be read: ${messageOf(error)}`,
  );
  return check('committed', fault, 'Nothing is left uncommitted.');
}

async function checkDescends(job: Job, place: Workplace, commit: string): Promise<Check> {
  const { order, repository } = job;
  const { base, baseBranch, target } = place;
  if (target && order.round?.mergesBase && !(await repository.git.contains(commit, target)))
    return check('descends', `The work does not contain the base branch. Merge it: git merge ${target}`, '');
  if (place.target)
    return check(
      'descends',
      await whyOthersCommitsAreLost(job, place, commit),
      'The work keeps what others pushed to the pull request.',
    );
  const name = `the base, ${short(base)} of ${baseBranch}`;
  const isOffBase = !(await repository.git.contains(commit, base));
  const fault = isOffBase && `The work does not descend from ${name}. Rebase it onto ${base}.`;
  return check('descends', fault, `The work descends from ${name}.`);
}

/** An empty commit on top of the round's start is no new work. A reworded or squashed history is. */
async function addsNothing({ repository, order }: Job, began: string, commit: string): Promise<boolean> {
  const { git } = repository;
  const start = await signedFormOf(repository, order.key, began);
  const [before, after] = await git.lines(['rev-parse', `${start}^{tree}`, `${commit}^{tree}`]);
  return before === after && (await git.contains(commit, start));
}

function checkChanged({ commits, diff }: Evidence, hasNothingNew: boolean): Check {
  if (hasNothingNew) return check('changed', 'Nothing new was committed in this round.', '');
  const fault = !commits.length
    ? 'Nothing was committed: the branch is still at its base.'
    : !diff.filesChanged && 'The commits change nothing: the files are as they were in the base.';
  return check('changed', fault, `The commits change ${counted(diff.filesChanged, 'file')}.`);
}

/** Adds to the evidence of a completed run, step by step, so that a cancel keeps what was found before it. */
export async function verify(job: Job, place: Workplace, evidence: Evidence): Promise<void> {
  const { order, repository, run } = job;
  const { base, commit } = evidence.lane;
  const wanted = checksFor(order.verify ?? [], true);
  const mustAdvance = !!order.mustAdvance && !!order.verify?.length && !order.readOnly;
  const hasNothingNew =
    (mustAdvance && (await addsNothing(job, place.start, commit))) ||
    (!!place.target && (await addsNothing(job, place.base, commit)));
  // A round may rightly answer a reviewer without a commit.
  const changed = (wanted.diff && !order.round) || mustAdvance ? [checkChanged(evidence, hasNothingNew)] : [];
  const before = order.verify?.length ? await withoutOwnWork(job, place, base) : base;
  if (order.verify?.length && !order.readOnly) {
    const concerns = await weakenedTests(repository.git, place.target ? before : base, commit);
    if (concerns.length) evidence.unchecked = concerns;
  }
  if (wanted.needsLane) {
    run.report({ status: 'running', reason: `Checking the changes up to ${short(commit)}.` });
    const touched = await changedProtectedPaths(repository.git, repository.config, before, commit);
    const protectedFault =
      touched.length > 0 && `These are protected, and were changed: ${listed(touched)}. Restore them.`;
    evidence.checks.push(
      ...(order.readOnly ? [] : [await checkCommitted(job, commit)]),
      await checkDescends(job, place, commit),
      check('protected-paths', protectedFault, 'No protected path was changed.'),
      ...changed,
    );
    if (!protectedFault) evidence.gates = await runGates(job, commit, gatesFor(repository.config, order.verify ?? []));
    // A gate that the pull request itself breaks is the agent's to mend.
    const forkedAt = place.target && (await repository.git.mergeBase(commit, place.target));
    await markBaseFailures(job, forkedAt ?? base, commit, evidence.gates);
  } else evidence.checks.push(...changed);
  if (!order.readOnly) await pushIfSound(job, order.key, evidence, place);
}
