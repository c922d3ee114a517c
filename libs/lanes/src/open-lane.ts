import { existsSync } from 'node:fs';
import { notice } from '#executors';
import { messageOf } from '#rules';
import { wantedBase } from './base.js';
import type { Place } from './checkpoint.js';
import { forkPoint, rebase } from './git/history.js';
import { refs } from './git/refs.js';
import { fetchBase, obtain } from './git/remote.js';
import { withScratch, type Job } from './job.js';
import { Lane } from './own-repository/lane.js';
import { recoverBeforeRun } from './own-repository/recovery.js';
import { looseEnds } from './own-repository/state.js';
import { listed, short } from './words.js';

export interface OpenLane {
  place: Place;
  /** What the agent has to do first, because we could not do it without risk to its work. */
  chore?: string | undefined;
}

export async function openThrowAway(job: Job): Promise<OpenLane> {
  const { repository, order, folders, run, signal } = job;
  if (order.at) await obtain(repository, order.at, signal);
  const lane = order.at ? { base: order.at.base, tip: order.at.commit } : await repository.findBranch(order.key);
  const { branch: baseBranch, commit } = await (lane?.base ? fetchBase(repository, signal) : wantedBase(job));
  const [base, start] = lane?.base ? [lane.base, lane.tip] : [commit, commit];
  const folder = folders.newCheckout(run.request.runId);
  await folders.checkOut(repository, start, folder);
  return { place: { folder, baseBranch, base, start } };
}

/** Makes the key's branch and lane, or takes them up again, and brings them onto the fresh base. */
export async function openLane(job: Job): Promise<OpenLane> {
  const { repository, order, folders, run } = job;
  const { branch: baseBranch, commit: base } = await wantedBase(job);
  let branch = await repository.ensureBranch(order.key, base);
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
    branch = await repository.ensureBranch(order.key, base);
    const loose = problem ?? (await followBranch(job, lane, branch.tip));
    leftBehind = loose && `An earlier run left work here. ${loose}`;
  }
  const { start = branch.tip, chore } = await catchUp(job, lane, branch, base, leftBehind);
  return { place: { folder: lane.folder, baseBranch, base, start }, chore: [news, chore].filter(Boolean).join('\n') };
}

/** Moves the lane to where the clone has its branch, if that costs no work. Returns the lane's loose ends. */
async function followBranch({ run }: Job, lane: Lane, tip: string): Promise<string | undefined> {
  const agreed = (await lane.agreed()) ?? tip;
  const state = await lane.state();
  const loose = looseEnds(state, lane.branch, agreed);
  if (tip === agreed) return loose;
  if (!loose) {
    await lane.whileUnfinished(run.request.runId, () => lane.moveTo(tip));
    return undefined;
  }
  await lane.lend(tip);
  return `${loose}\nSomebody else has moved ${lane.branch}. Rebase onto that: git rebase --onto ${tip} ${agreed}`;
}

async function catchUp(job: Job, lane: Lane, own: { tip: string; base: string }, base: string, leftBehind?: string) {
  const { repository, order, run } = job;
  const { tip } = own;
  const { branch } = lane;
  if (own.base === base && (await repository.git.contains(tip, base))) return { chore: leftBehind };

  const from = await forkPoint(repository.git, own.base, tip, base);
  const recordBase = `update ${refs.base(order.key)} ${base}`;
  if (from === base) {
    await repository.updateRefs(recordBase);
    return { chore: leftBehind };
  }
  const advice = `The base has moved. Rebase onto it: git rebase --onto ${base} ${from}`;
  if (leftBehind) return { chore: `${leftBehind}\n${advice}` };
  const moved =
    from === tip
      ? { commit: base, conflicts: undefined }
      : await withScratch(job, tip, (scratch) => rebase(scratch, from, tip, base));
  if (moved.conflicts) return { chore: `${advice}\nExpect conflicts in ${listed(moved.conflicts)}, and resolve them.` };

  await lane.whileUnfinished(run.request.runId, async () => {
    await repository.updateRefs(`update ${refs.branch(order.key)} ${moved.commit} ${tip}`, recordBase);
    await lane.moveTo(moved.commit);
  });
  run.log(
    notice(`The base of ${branch} was stale. It is ${from === tip ? 'rebuilt on' : 'rebased onto'} ${short(base)}.`),
  );
  return { start: moved.commit };
}
