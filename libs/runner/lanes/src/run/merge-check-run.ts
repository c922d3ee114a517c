import { faultsIn, type GateResult, type Merge } from '#rules';
import type { RunOutcome, RunResult } from '#runner/executors';
import { markBaseFailures } from '../checks/base-gates.js';
import { evidenceOf } from '../checks/changes.js';
import { gatesFor, runGates } from '../checks/gates.js';
import { LaneError } from '../errors.js';
import { merge, type Combined } from '../git/history.js';
import type { Base } from '../git/remote.js';
import { withScratch, type Job } from '../job.js';
import { fetchPull, fetchPullTarget, fetchSharedHistory } from '../remote-branch/destination.js';
import { listed, short } from '../words.js';
import type { LaneCheckpoint } from './checkpoint.js';
import { RunWithoutAgent } from './run-without-agent.js';

/** Runs the gates on a pull request's merge with the newest commit of its base. It moves no branch and pushes nothing. */
export class MergeCheckRun extends RunWithoutAgent {
  protected override withoutRepository(): Promise<RunOutcome> {
    return Promise.resolve({
      status: 'completed',
      output: 'The agent has no repository here, so there are no gates to run.',
    });
  }

  protected async prepare(job: Job, lane: LaneCheckpoint['lane']): Promise<() => Promise<RunOutcome>> {
    const { order, repository } = job;
    const { head } = order.mergeCheck!;
    const base = await fetchPullTarget(job);
    await fetchPull(job, order.pull!);
    if (!(await repository.git.commitOf(head)))
      throw new LaneError(`The pull request #${order.pull} of "${repository.name}" does not hold ${short(head)}.`);
    await fetchSharedHistory(job, base, head);
    return () => this.start(repository, lane, (begun) => checkMerge(begun, head, base));
  }
}

async function checkMerge(job: Job, head: string, base: Base): Promise<RunResult> {
  const { order, repository } = job;
  const merged: Combined = (await repository.git.contains(head, base.commit))
    ? { commit: head }
    : await withScratch(job, base.commit, (scratch) => merge(scratch, base.commit, head, `Merge #${order.pull}`));
  const { commit = head, conflicts = [] } = merged;
  let gates: GateResult[] = [];
  if (merged.commit) {
    gates = await runGates(job, commit, gatesFor(repository.config, order.verify ?? []));
    await markBaseFailures(job, base.commit, commit, gates);
  }
  const faults = faultsIn({ checks: [], claims: [], gates });
  const status: Merge['status'] = conflicts.length ? 'conflict' : faults.length ? 'gates_failed' : 'merged';
  const what = `${short(head)} and ${short(base.commit)} of ${base.branch}`;
  const detail = conflicts.length ? `${what} conflict in: ${listed(conflicts)}.` : `${what} merge cleanly.`;
  const evidence = {
    ...(await evidenceOf(repository, { branch: null, baseBranch: base.branch, base: base.commit, commit })),
    checks: [{ name: 'merge', passed: !conflicts.length, detail }],
    gates,
    merges: [
      { ref: `#${order.pull}`, branch: order.pullBranches?.head ?? '', status, wasRebased: false, conflicts, gates },
    ],
  };
  return { status: 'completed', output: [detail, ...faults].join(' '), evidence };
}
