import { faultsIn, type Evidence, type GateResult, type LaneOrder, type LaneResult, type Merge } from '#rules';
import { notice, type RunOutcome, type RunResult } from '#runner/executors';
import { markBaseFailures } from '../checks/base-gates.js';
import { evidenceOf } from '../checks/changes.js';
import { runGates, waitUntilGatesCanRun } from '../checks/gates.js';
import { forkPoint, isMerged, merge, rebase, type Combined } from '../git/history.js';
import { branchOf, refs } from '../git/refs.js';
import { fetchBase, obtain, type Base } from '../git/remote.js';
import { assertCanSign, signOwnCommits } from '../git/signing.js';
import { withScratch, type Job } from '../job.js';
import { pushIfSound } from '../pushing/push.js';
import { fetchOwnBranch } from '../remote-branch/destination.js';
import { listed, short } from '../words.js';
import type { LaneCheckpoint } from './checkpoint.js';
import { RunWithoutAgent } from './run-without-agent.js';

type Plan = NonNullable<LaneOrder['integration']>;

/** Names a lane's own commit in the merge of its copy, which a comparison of patches may no longer recognise. */
const TRAILER = 'Parallax-Lane';

const nameOf = (plan: Plan, base: Base) => `integration/${plan.name ?? base.branch}`;

/** A run without an agent, which merges lanes into an integration branch. */
export class IntegrationRun extends RunWithoutAgent {
  protected override async awaitStart(job: Job): Promise<string> {
    await waitUntilGatesCanRun(job, 'queued');
    return `integration of ${job.repository.git.folder}`;
  }

  protected async prepare(job: Job, lane: LaneCheckpoint['lane']): Promise<() => Promise<RunOutcome>> {
    const { order, repository, signal } = job;
    const plan = order.integration!;
    const base = await fetchBase(repository, signal);
    for (const result of plan.lanes) await obtain(repository, result, signal);
    await assertCanSign(job, base.commit);
    const name = nameOf(plan, base);
    if (!(await fetchOwnBranch(job, name))?.head)
      await repository.updateRefs(`delete ${refs.incoming(name)}`, `delete ${refs.pushed(name)}`);
    return () => this.start(repository, lane, (begun) => new Integration(begun, plan, base).run());
  }
}

/** Merges lanes one by one. The branch only ever moves to a commit whose gates have passed, so repeating is safe. */
class Integration {
  private readonly name: string;
  private readonly branch: string;
  private readonly merges: Merge[];
  private tip = '';
  private gates: GateResult[] = [];

  constructor(
    private readonly job: Job,
    private readonly plan: Plan,
    private readonly base: Base,
  ) {
    this.name = nameOf(plan, base);
    this.branch = branchOf(this.name);
    this.merges = plan.lanes.map(({ ref, branch }) => ({
      ref,
      branch,
      status: 'not_reached' as const,
      wasRebased: false,
      conflicts: [],
      gates: [],
    }));
  }

  async run(): Promise<RunResult> {
    const { job, base } = this;
    const { repository } = job;
    await this.job.repository.assertNotCheckedOut(this.name);
    this.tip = (await repository.ensureBranch(this.name, base.commit)).tip;
    let obstacle = (await this.takeInPushed()) ?? (await this.catchUp(base));
    for (const [index, lane] of this.plan.lanes.entries()) obstacle ??= await this.take(lane, this.merges[index]!);

    const count = (status: Merge['status']) => this.merges.filter((one) => one.status === status).length;
    const tally = `${count('merged')} merged, ${count('already_merged')} already merged`;
    const detail = obstacle
      ? `${obstacle} ${this.branch} stays at ${short(this.tip)}: ${tally}.`
      : `${this.branch} is at ${short(this.tip)}: ${tally}.`;
    const from = (await repository.git.mergeBase(base.commit, this.tip)) ?? base.commit;
    const evidence: Evidence = {
      ...(await evidenceOf(repository, { branch: this.branch, baseBranch: base.branch, base: from, commit: this.tip })),
      checks: [{ name: 'integration', passed: !obstacle, detail, ...(obstacle && { isFinal: true }) }],
      gates: this.gates,
      merges: this.merges,
    };
    await pushIfSound(job, this.name, evidence);
    return { status: 'completed', output: detail, evidence };
  }

  /** Merges what others have pushed to the branch. This and the next two return what stopped them, if anything did. */
  private async takeInPushed(): Promise<string | undefined> {
    const { git, remote } = this.job.repository;
    const [commit, last] = await git.commitsOf(refs.incoming(this.name), refs.pushed(this.name));
    if (!commit || commit === last) return undefined;
    if (last && !(await git.contains(commit, last)) && (await git.contains(this.tip, last)))
      return `Somebody has rewritten the branch on "${remote}". Delete it in the clone to go on from theirs.`;
    const obstacle = await this.catchUp({ branch: `${remote}/${this.branch}`, commit }, { needsGates: true });
    if (!obstacle) await this.job.repository.updateRefs(`update ${refs.pushed(this.name)} ${commit}`);
    return obstacle;
  }

  private async catchUp(base: Base, { needsGates = false } = {}): Promise<string | undefined> {
    const { job, tip } = this;
    const { git } = job.repository;
    if (await git.contains(tip, base.commit)) return undefined;
    const isAhead = await git.contains(base.commit, tip);
    if (isAhead && !needsGates) return this.advance(base.commit).then(() => undefined);
    job.run.report({ status: 'running', reason: `Merging ${base.branch} into ${this.branch}.` });
    const merged: Combined = isAhead
      ? { commit: base.commit }
      : await withScratch(job, tip, (scratch) => merge(scratch, tip, base.commit, `Merge ${base.branch}`));
    if (merged.conflicts) return `The new commits of ${base.branch} conflict in: ${listed(merged.conflicts)}.`;
    const faults = await this.advanceIfSound(await signOwnCommits(job, merged.commit, [tip, base.commit]));
    return faults && `With the new commits of ${base.branch}: ${faults}`;
  }

  private async take(lane: LaneResult, record: Merge): Promise<string | undefined> {
    const { run, signal } = this.job;
    signal.throwIfAborted();
    run.report({ status: 'running', reason: `Merging ${lane.ref} into ${this.branch}.` });
    const merged = await this.combine(lane, record);
    if (!merged) {
      record.status = 'already_merged';
      return undefined;
    }
    if (merged.conflicts) {
      Object.assign(record, { status: 'conflict', conflicts: merged.conflicts });
      return `${lane.ref} conflicts in: ${listed(merged.conflicts)}.`;
    }
    const signed = await signOwnCommits(this.job, merged.commit, [this.tip, lane.commit], { copiesOf: lane.commit });
    const faults = await this.advanceIfSound(signed);
    Object.assign(record, { status: faults ? 'gates_failed' : 'merged', gates: this.gates });
    if (!faults) run.log(notice(`Merged ${lane.ref} into ${this.branch}.`));
    return faults && `With ${lane.ref} merged: ${faults}`;
  }

  /** Undefined when the branch has the lane's work already. */
  private async combine(lane: LaneResult, record: Merge): Promise<Combined | undefined> {
    const { job, tip } = this;
    const { git } = job.repository;
    const from = await this.unmergedFrom(lane);
    if (from === lane.commit || (await isMerged(git, from, lane.commit, tip))) return undefined;
    const isStale = !(await git.contains(from, this.base.commit)) || !(await git.contains(tip, from));
    return withScratch(job, tip, async (scratch) => {
      const own = isStale ? await rebase(scratch, from, lane.commit, tip) : { commit: lane.commit };
      if (own.commit === tip) return undefined;
      record.wasRebased = isStale;
      if (!own.commit) return own;
      return merge(scratch, tip, own.commit, `Merge ${lane.ref} from ${lane.branch}\n\n${TRAILER}: ${lane.commit}`);
    });
  }

  /** The lane's base, or the last of its commits that an earlier integration took. */
  private async unmergedFrom({ base, commit }: LaneResult): Promise<string> {
    const { git } = this.job.repository;
    const from = await forkPoint(git, base, commit, this.tip);
    const format = `--format=%(trailers:key=${TRAILER},valueonly)`;
    const taken = new Set(await git.lines(['log', '--merges', format, `${from}..${this.tip}`, '--']));
    return (await git.lines(['rev-list', '--topo-order', `${from}..${commit}`])).find((sha) => taken.has(sha)) ?? from;
  }

  private async advanceIfSound(commit: string): Promise<string | undefined> {
    this.gates = await runGates(this.job, commit, Object.entries(this.job.repository.config.gates ?? {}));
    await markBaseFailures(this.job, this.base.commit, commit, this.gates);
    const faults = faultsIn({ checks: [], claims: [], gates: this.gates });
    if (!faults.length) await this.advance(commit);
    return faults.join(' ') || undefined;
  }

  private async advance(commit: string): Promise<void> {
    await this.job.repository.assertNotCheckedOut(this.name);
    await this.job.repository.updateRefs(`update ${refs.branch(this.name)} ${commit} ${this.tip}`);
    this.tip = commit;
  }
}
