import { checksFor, messageOf, type Check, type Evidence } from '#rules';
import { counted } from '#wording';
import type { Workplace } from '../run/checkpoint.js';
import { branchOf } from '../git/refs.js';
import { signedFormOf } from '../git/signing.js';
import type { Job } from '../job.js';
import { Lane } from '../own-repository/lane.js';
import { recoverAfterRun } from '../own-repository/recovery.js';
import { describeUncommitted } from '../own-repository/state.js';
import { collectSubmodules } from '../submodules/fill.js';
import { whyOthersCommitsAreLost, withoutOwnWork } from '../remote-branch/others-commits.js';
import { listed, short } from '../words.js';
import { markBaseFailures } from './base-gates.js';
import { readChanges } from './changes.js';
import { judgeCitedCommits } from './claims.js';
import { gatesFor, runGates } from './gates.js';
import { changedProtectedPaths } from './protection.js';
import { pushIfSound } from '../pushing/push.js';
import { weakenedTests } from './weakened-tests.js';
import { settleWork } from './work.js';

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
  return {
    lane: {
      ...{ repository: repository.name, source: repository.slug ?? null },
      ...{ branch: order.readOnly ? null : branchOf(order.key), baseBranch: place.baseBranch },
      ...{ base, commit, isPushed: false },
    },
    ...(await readChanges(repository.git, base, commit)),
    checks: [],
    gates: [],
    claims: order.verify?.length ? await judgeCitedCommits(job, answer, commit) : [],
  };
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
  const { repository } = job;
  const { base, baseBranch } = place;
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
  const changed = wanted.diff || mustAdvance ? [checkChanged(evidence, hasNothingNew)] : [];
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
