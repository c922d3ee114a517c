import { existsSync } from 'node:fs';
import { messageOf } from '#rules';
import { notice } from '#runner/executors';
import { LaneError } from '../errors.js';
import { forkPoint, isMerged, merge, rebase } from '../git/history.js';
import { refs } from '../git/refs.js';
import { fetchBase, obtain, type Base } from '../git/remote.js';
import { assertCanSign, signOwnCommits } from '../git/signing.js';
import { withScratch, type Job } from '../job.js';
import { Lane } from '../own-repository/lane.js';
import { recoverBeforeRun } from '../own-repository/recovery.js';
import { describeUncommitted } from '../own-repository/state.js';
import {
  fetchOwnBranch,
  fetchPull,
  fetchPullTarget,
  fetchSharedHistory,
  isOwnBranch,
  pullOf,
} from '../remote-branch/destination.js';
import type { Workplace } from '../run/checkpoint.js';
import { listed, short } from '../words.js';
import { takeIn, type Branch } from './take-in.js';

export interface OpenLane {
  place: Workplace;
  /** What the agent has to do first, because we could not do it without risk to its work. */
  instructions?: string | undefined;
}

/**
 * Returns the fresh base with the parents' results merged in. The same inputs give the same commit, so a lane on any other
 * commit is stale.
 */
async function wantedBase(job: Job): Promise<Base> {
  const { order, repository, signal } = job;
  const { git } = repository;
  const base = await fetchBase(repository, signal);
  let { commit } = base;

  for (const parent of order.parents ?? []) {
    await obtain(repository, parent, signal);
    if (await git.contains(commit, parent.commit)) continue;
    if (await git.contains(parent.commit, commit)) {
      commit = parent.commit;
      continue;
    }
    const into: string = commit;
    const date = `@${await git.run(['log', '-1', '--format=%ct', into, parent.commit, '--'])} +0000`;
    const merged = await withScratch(job, into, (scratch) =>
      merge(scratch, into, parent.commit, `Merge the result of ${parent.ref}`, date),
    );
    // A parent that was squashed into the base, and then changed there, conflicts with its own later form.
    if (merged.conflicts && (await isMerged(git, parent.base, parent.commit, into))) continue;
    if (merged.conflicts)
      throw new LaneError(
        `The result of ${parent.ref} (${short(parent.commit)} on ${parent.branch}) conflicts with ${base.branch}` +
          `${into === base.commit ? '' : ' and the results before it'}, in: ${listed(merged.conflicts)}.`,
      );
    commit = order.readOnly ? merged.commit : await signOwnCommits(job, merged.commit, [into, parent.commit]);
  }
  return { branch: base.branch, commit };
}

export async function openThrowAway(job: Job): Promise<OpenLane> {
  const { repository, order, folders, run, signal } = job;
  if (order.at) await obtain(repository, order.at, signal);
  const lane = order.at ? { base: order.at.base, tip: order.at.commit } : await repository.findBranch(order.key);
  const pull = pullOf(order, repository);
  const head = pull && (await fetchPull(job, pull)).head;
  const isCurrent = lane?.base && (!head || (await repository.git.contains(lane.tip, head)));
  const { branch: baseBranch, commit } = await (pull
    ? fetchPullTarget(job)
    : isCurrent
      ? fetchBase(repository, signal)
      : wantedBase(job));
  const [base, start] = isCurrent ? [lane.base!, lane.tip] : [head || commit, head || commit];
  const folder = folders.newCheckout(run.request.runId);
  await folders.checkOut(repository, start, folder);
  return { place: { folder, baseBranch, base, start } };
}

/** Makes the key's branch and lane, or takes them up again, and brings them onto the fresh base. */
export async function openLane(job: Job): Promise<OpenLane> {
  const { repository, order, folders, run } = job;
  const pull = pullOf(order, repository);
  const target = await (pull ? fetchPullTarget(job) : wantedBase(job));
  const { branch: baseBranch, commit: base } = target;
  const destination = await (pull ? fetchPull(job, pull) : fetchOwnBranch(job, order.key));
  if (destination?.head) await fetchSharedHistory(job, target, destination.head);
  await assertCanSign(job, base);
  // A lane for a person's branch is made at its head, which saves a second checkout.
  const first = destination && !isOwnBranch(order.key, destination) ? destination.head! : base;
  let branch = await repository.ensureBranch(order.key, first);
  const lane = await Lane.of(repository, folders, order.key);
  const isNew = !existsSync(lane.folder) || (await lane.whoLeftUnfinished()) !== undefined;
  await (isNew ? lane.whileUnfinished(run.request.runId, () => lane.make(branch.tip)) : lane.restore());
  await repository.assertNotCheckedOut(order.key);
  if (!isNew || branch.tip !== base) await lane.lend(base);

  let leftBehind: string | undefined;
  let news: string | undefined;
  if (!isNew) {
    const problem = await recoverBeforeRun(job, lane).then(
      (found) => void (news = found),
      (error: unknown) => `Its commits were refused: ${messageOf(error)}`,
    );
    branch = await repository.ensureBranch(order.key, first);
    const loose = problem ?? (await followBranch(job, lane, branch.tip));
    leftBehind = loose && `An earlier run left work here. ${loose}`;
  }
  const taken = destination && (await takeIn(job, lane, { branch, destination, target: base, isLoose: !!leftBehind }));
  branch = taken ?? branch;
  const instructionsSoFar = [leftBehind, taken?.instructions].filter(Boolean).join('\n') || undefined;
  const place = {
    folder: lane.folder,
    baseBranch,
    base,
    destination,
    previousHead: taken?.previousHead,
  };
  // A pull request is brought onto a newer base only when somebody asks for that.
  const { start = branch.tip, instructions } = pull
    ? { instructions: [instructionsSoFar, await adviceToMerge(job, branch.tip, base)].filter(Boolean).join('\n') }
    : await catchUp(job, lane, branch, base, instructionsSoFar);
  const onPull = pull ? { base: await accept(job, destination!.head!), target: base } : {};
  return { place: { ...place, ...onPull, start }, instructions: [news, instructions].filter(Boolean).join('\n') };
}

/** For a round that must take in the base: the command for that, and the files that will conflict. */
async function adviceToMerge(job: Job, tip: string, base: string): Promise<string | undefined> {
  if (!job.order.round?.mergesBase || (await job.repository.git.contains(tip, base))) return undefined;
  const { conflicts } = await withScratch(job, tip, (scratch) => merge(scratch, tip, base, 'To find the conflicts'));
  return `Merge the base branch: git merge ${base}${conflicts ? `\nExpect conflicts in ${listed(conflicts)}, and resolve them.` : ''}`;
}

/** The head that the work on a pull request is compared with. A fix is judged together with the attempts before it. */
async function accept({ order, repository }: Job, head: string): Promise<string> {
  const earlier = order.isFix && (await repository.git.commitOf(refs.accepted(order.key)));
  if (!earlier) await repository.updateRefs(`update ${refs.accepted(order.key)} ${head}`);
  return earlier || head;
}

/** Moves the lane to where the clone has its branch, if that costs no work. Returns the lane's loose ends. */
async function followBranch({ run }: Job, lane: Lane, tip: string): Promise<string | undefined> {
  const agreed = (await lane.agreed()) ?? tip;
  const state = await lane.state();
  const loose = describeUncommitted(state, lane.branch, agreed);
  if (tip === agreed) return loose;
  if (!loose) {
    await lane.whileUnfinished(run.request.runId, () => lane.moveTo(tip));
    return undefined;
  }
  await lane.lend(tip);
  return `${loose}\nSomebody else has moved ${lane.branch}. Rebase onto that: git rebase --onto ${tip} ${agreed}`;
}

async function catchUp(job: Job, lane: Lane, own: Branch, base: string, leftBehind?: string) {
  const { repository, order, run } = job;
  const { tip } = own;
  const { branch } = lane;
  if (own.base === base && (await repository.git.contains(tip, base))) return { instructions: leftBehind };

  const from = await forkPoint(repository.git, own.base, tip, base);
  const recordBase = `update ${refs.base(order.key)} ${base}`;
  if (from === base) {
    await repository.updateRefs(recordBase);
    return { instructions: leftBehind };
  }
  const isEmpty = from === tip;
  // A rebase would replace the commits that others have pushed.
  const hasForeign = !isEmpty && !!(await repository.git.commitOf(refs.foreign(order.key)));
  const isAlreadyMerged = hasForeign && (await isMerged(repository.git, from, tip, base));
  const mustMerge = hasForeign && !isAlreadyMerged;
  const advice = mustMerge
    ? `The base has moved. Merge it: git merge ${base}`
    : `The base has moved. Rebase onto it: git rebase --onto ${base} ${from}`;
  if (leftBehind) return { instructions: `${leftBehind}\n${advice}` };
  const moved =
    isEmpty || isAlreadyMerged
      ? { commit: base, conflicts: undefined }
      : await withScratch(job, tip, (scratch) =>
          mustMerge ? merge(scratch, tip, base, 'Merge the new commits of the base') : rebase(scratch, from, tip, base),
        );
  if (moved.conflicts)
    return { instructions: `${advice}\nExpect conflicts in ${listed(moved.conflicts)}, and resolve them.` };

  const start = await signOwnCommits(job, moved.commit, [base], { copiesOf: tip });
  await lane.whileUnfinished(run.request.runId, async () => {
    await repository.updateRefs(`update ${refs.branch(order.key)} ${start} ${tip}`, recordBase);
    if (isAlreadyMerged) await repository.updateRefs(`delete ${refs.foreign(order.key)}`);
    await lane.moveTo(start);
  });
  const how = mustMerge ? 'merged with' : isEmpty || isAlreadyMerged ? 'rebuilt on' : 'rebased onto';
  run.log(notice(`The base of ${branch} was stale. It is ${how} ${short(base)}.`));
  return { start };
}
