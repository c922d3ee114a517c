import type { RunOutcome } from '#runner/executors';
import type { Repository } from '../git/repository.js';
import type { Job } from '../job.js';
import type { LaneCheckpoint } from './checkpoint.js';
import { LaneRun } from './lane-run.js';
import { endLeftovers } from './leftovers.js';

/** A run in which the runner only merges and runs gates. That is safe to repeat, so after a crash it begins again. */
export abstract class RunWithoutAgent extends LaneRun {
  protected async start(
    repository: Repository,
    lane: LaneCheckpoint['lane'],
    work: (job: Job) => Promise<RunOutcome>,
  ): Promise<RunOutcome> {
    await this.save({ lane });
    this.run.report({ status: 'running', startedAt: new Date().toISOString() });
    return this.step(repository, work).catch((error: unknown) => this.endingFor(error));
  }

  protected async resume({ gate }: LaneCheckpoint): Promise<RunOutcome> {
    if (!(await endLeftovers(this.run, this.id, gate))) return 'detached';
    this.state = undefined;
    await this.run.save(null);
    return this.begin();
  }
}
