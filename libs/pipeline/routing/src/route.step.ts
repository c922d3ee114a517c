import { EventLog } from '#platform/events';
import { Handles, Queues, Step } from '#platform/queue';
import { Router } from './router.js';
import { AfterSave, PASS_KEY } from './saves/after-save.js';

/** The key is a project's uid, for its undecided events. After `PASS_KEY`, it is for what its saves have left to do. */
@Handles('route', 4)
export class RouteStep extends Step {
  constructor(
    private readonly queues: Queues,
    private readonly log: EventLog,
    private readonly router: Router,
    private readonly afterSave: AfterSave,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const uid of await this.log.projectsWithUndecided()) this.queues.wake('route', uid);
    await this.afterSave.sweep();
  }

  protected async handle(key: string): Promise<void> {
    if (!key.startsWith(PASS_KEY)) return void (await this.router.decidePending(key));
    for (let more = true; more && !this.isStopping;) more = await this.afterSave.continue(key.slice(PASS_KEY.length));
  }
}
