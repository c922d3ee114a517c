import type { OnModuleInit } from '@nestjs/common';
import { isCanceling, RunControls, RunLifecycle, Runs, type Run } from '#domain/runs';
import { Handles, Queues, Step } from '#platform/queue';
import { Inspector } from './inspector.js';
import { Judge } from './judge.js';
import { Verifications } from './verifications.js';

/** Judges one run's work. The key is the run's id. It only ever makes requests: the agents' lines do the rest. */
@Handles('verify', 8)
export class VerifyStep extends Step implements OnModuleInit {
  constructor(
    private readonly queues: Queues,
    private readonly runs: Runs,
    private readonly lifecycle: RunLifecycle,
    private readonly controls: RunControls,
    private readonly verifications: Verifications,
    private readonly inspector: Inspector,
    private readonly judge: Judge,
  ) {
    super();
  }

  onModuleInit(): void {
    const wake = (runId: string) => this.queues.wake('verify', runId);
    const wakeIfJudged = ({ id, slot }: Run) => (slot === null ? wake(id) : undefined);
    this.lifecycle.handedOver.on(async ({ orgId, id }) => {
      await this.verifications.begin(orgId, id);
      wake(id);
    });
    this.controls.cancelRequested.on(wakeIfJudged);
    const wakeParent = ({ trigger: { followUp, parentRunId } }: Run) =>
      followUp && parentRunId ? wake(parentRunId) : undefined;
    this.lifecycle.created.on(wakeParent);
    this.lifecycle.ended.on(wakeParent);
  }

  async sweep(): Promise<void> {
    for (const runId of await this.verifications.due()) this.queues.wake('verify', runId);
  }

  protected async handle(runId: string): Promise<void> {
    const verification = await this.verifications.find(runId);
    if (!verification) return;
    const run = await this.runs.get(verification.orgId, runId);
    if (verification.requestId || run.endedAt || isCanceling(run)) return this.judge.goOn(run.orgId, runId);
    if (verification.isDue) await this.judge.goOn(run.orgId, runId, await this.inspector.inspect(run, verification));
  }
}
