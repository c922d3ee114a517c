import { Handles, Queues, Step, SWEEP_EVERY_MS } from '#platform/queue';
import { WorkflowEngine } from './runs/workflow-engine.js';
import { WorkflowRuns } from './runs/workflow-runs.js';
import { Schedules, tickKey } from './triggers/schedules.js';

/** Moves a workflow run on, or fires a workflow's schedule. It only ever makes requests: the agents' lines do the rest. */
@Handles('workflow', 4)
export class WorkflowQueueStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly runs: WorkflowRuns,
    private readonly engine: WorkflowEngine,
    private readonly schedules: Schedules,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const { orgId, id } of await this.runs.due()) this.runs.wake(orgId, id);
    for (const { orgId, id, waitMs } of await this.schedules.comingDue(SWEEP_EVERY_MS))
      this.queues.wake('workflow', tickKey(orgId, id), waitMs + 1);
  }

  protected handle(key: string): Promise<void> {
    const [kind, orgId = '', id = ''] = key.split('/');
    return kind === 'tick' ? this.schedules.tick(orgId, id) : this.engine.advance(orgId, id);
  }
}
