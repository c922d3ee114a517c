import { faultsIn, messageOf, type Evidence } from '#rules';
import { notice } from '#runner/executors';
import type { Place } from '../checkpoint.js';
import { Mendable } from '../errors.js';
import { refs } from '../git/refs.js';
import type { Job } from '../job.js';
import { branchNameOf } from '../remote-branch/destination.js';
import { harmToOthers } from '../remote-branch/others-commits.js';
import { pushBranch } from '../remote-branch/push-branch.js';
import { waitForClearance } from './clearance.js';

/** Pushes our branch `name`, if that was asked for and the evidence is sound, and adds what came of it. */
export async function pushIfSound(job: Job, name: string, evidence: Evidence, place?: Place): Promise<void> {
  const { order, repository, run, signal } = job;
  if (!evidence.commits.length || faultsIn(evidence).length) return;
  if (!order.push) {
    const why = `The pull request #${order.pull} is unchanged: this run does not push. Set lane.push for that.`;
    if (place?.target) evidence.unchecked = [...(evidence.unchecked ?? []), why];
    return;
  }
  await waitForClearance(job);
  const destination = place?.destination ?? {
    ref: refs.branch(name),
    head: await repository.git.commitOf(refs.pushed(name)),
  };
  const what = `${branchNameOf(destination)} to "${repository.remote}"`;
  run.report({ status: 'running', reason: `Pushing ${what}.` });
  try {
    const harm = place && (await harmToOthers(job, place, evidence.lane.commit));
    if (harm) throw new Mendable(harm);
    await pushBranch(job, name, destination, evidence.lane.commit);
    evidence.lane.isPushed = true;
    evidence.lane.branch = branchNameOf(destination);
    run.log(notice(`Pushed ${what}.`));
  } catch (error) {
    signal.throwIfAborted();
    const detail = `Could not push ${what}: ${messageOf(error)}`;
    evidence.checks.push({ name: 'push', passed: false, isFinal: !place || !(error instanceof Mendable), detail });
  }
}
