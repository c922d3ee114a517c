import { faultsIn, messageOf, type Evidence } from '#rules';
import { Backoff, notice, pause } from '#runner/executors';
import { FixableError } from '../errors.js';
import { refs } from '../git/refs.js';
import type { Job } from '../job.js';
import { branchNameOf } from '../remote-branch/destination.js';
import { whyOthersCommitsAreLost } from '../remote-branch/others-commits.js';
import type { Workplace } from '../run/checkpoint.js';
import { pushBranch } from './push-branch.js';

/** Waits for the server's word that the run's item is still open. A closed one ends in a cancel, at which this throws. */
async function waitUntilItemIsOpen({ run, signal }: Job): Promise<void> {
  const backoff = new Backoff(250, 30_000);
  for (;;) {
    const obstacle = await run.obstacleToPush?.(signal);
    signal.throwIfAborted();
    if (!obstacle) return;
    run.report({ status: 'running', reason: obstacle });
    await pause(backoff.next(), signal);
  }
}

/** Pushes our branch `name`, if that was asked for and the evidence is sound, and adds what came of it. */
export async function pushIfSound(job: Job, name: string, evidence: Evidence, place?: Workplace): Promise<void> {
  const { order, repository, run, signal } = job;
  if (!evidence.commits.length || faultsIn(evidence).length) return;
  if (!order.push) {
    const why = `The pull request #${order.pull} is unchanged: this run does not push. Set lane.push for that.`;
    if (place?.target) evidence.unchecked = [...(evidence.unchecked ?? []), why];
    return;
  }
  await waitUntilItemIsOpen(job);
  const destination = place?.destination ?? {
    ref: refs.branch(name),
    head: await repository.git.commitOf(refs.pushed(name)),
  };
  const what = `${branchNameOf(destination)} to "${repository.remote}"`;
  run.report({ status: 'running', reason: `Pushing ${what}.` });
  try {
    const harm = place && (await whyOthersCommitsAreLost(job, place, evidence.lane.commit));
    if (harm) throw new FixableError(harm);
    await pushBranch(job, name, destination, evidence.lane.commit);
    evidence.lane.isPushed = true;
    evidence.lane.branch = branchNameOf(destination);
    run.log(notice(`Pushed ${what}.`));
  } catch (error) {
    signal.throwIfAborted();
    const detail = `Could not push ${what}: ${messageOf(error)}`;
    evidence.checks.push({ name: 'push', passed: false, isFinal: !place || !(error instanceof FixableError), detail });
  }
}
