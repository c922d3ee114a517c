import { notice } from '#executors';
import { faultsIn, messageOf, type Evidence } from '#rules';
import { branchOf } from '../git/refs.js';
import { pushBranch } from '../git/remote.js';
import type { Job } from '../job.js';
import { waitForClearance } from './clearance.js';

/** Pushes our branch `name`, if that was asked for and the evidence is sound, and adds what came of it. */
export async function pushIfSound(job: Job, name: string, evidence: Evidence) {
  const { order, repository, run, signal } = job;
  if (!order.push || !evidence.commits.length || faultsIn(evidence).length) return;
  await waitForClearance(job);
  const what = `${branchOf(name)} to "${repository.remote}"`;
  run.report({ status: 'running', reason: `Pushing ${what}.` });
  try {
    await pushBranch(repository, name, evidence.lane.commit, run.secrets, signal);
    evidence.lane.isPushed = true;
    run.log(notice(`Pushed ${what}.`));
  } catch (error) {
    signal.throwIfAborted();
    const detail = `Could not push ${what}: ${messageOf(error)}`;
    evidence.checks.push({ name: 'push', passed: false, isFinal: true, detail });
  }
}
