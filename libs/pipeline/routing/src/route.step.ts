import { EventLog } from '#platform/events';
import { Handles, Queues, Step } from '#platform/queue';
import { Router } from './router.js';

/** The key is the project's uid. */
@Handles('route', 4)
export class RouteStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly log: EventLog,
    private readonly router: Router,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const uid of await this.log.projectsWithUndecided()) this.queues.wake('route', uid);
  }

  protected async handle(projectUid: string): Promise<void> {
    await this.router.decidePending(projectUid);
  }
}
