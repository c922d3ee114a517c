import { isCanceling, Runs, type Run } from '#domain/runs';
import { Handles, Queues, Step } from '#platform/queue';
import { FollowUps } from './follow-ups.js';
import { Inspector } from './inspector.js';
import { Judge } from './judge.js';
import { Verifications } from './verifications.js';

/** Judges one run's work. The key is the run's id. It only ever makes requests: the agents' lines do the rest. */
@Handles('verify', 8)
export class VerifyStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly runs: Runs,
    private readonly verifications: Verifications,
    private readonly inspector: Inspector,
    private readonly followUps: FollowUps,
    private readonly judge: Judge,
  ) {
    super();
  }

  async begin({ orgId, id }: Run): Promise<void> {
    await this.verifications.begin(orgId, id);
    this.queues.wake('verify', id);
  }

  wakeIfBeingJudged({ id, slot }: Run): void {
    if (slot === null) this.queues.wake('verify', id);
  }

  /** For a fix or a review, wakes the run whose work it is about. */
  wakeJudgedRun({ trigger: { followUp, parentRunId } }: Run): void {
    if (followUp && parentRunId) this.queues.wake('verify', parentRunId);
  }

  async sweep(): Promise<void> {
    for (const runId of await this.verifications.due()) this.queues.wake('verify', runId);
  }

  protected async handle(runId: string): Promise<void> {
    const verification = await this.verifications.find(runId);
    if (!verification) return;
    const run = await this.runs.get(verification.orgId, runId);
    if (run.endedAt || isCanceling(run)) return this.judge.advance(run.orgId, runId);
    if (verification.requestId) {
      const progress = await this.followUps.progressOf(run.orgId, verification.requestId);
      // The review is shown before it is acted on, so that a run never ends without it. The sweep tries again after a wait.
      const waiting = progress.result?.run && (await this.inspector.showReview(run, progress.result.run));
      return this.judge.noteFollowUp(verification, progress, waiting);
    }
    if (verification.isDue) await this.judge.advance(run.orgId, runId, await this.inspector.inspect(run, verification));
  }
}
