import { Handles, Queues, Step, SWEEP_EVERY_MS } from '#platform/queue';
import { Deliveries } from './deliveries.js';
import { Outbox } from './outbox.js';
import { Sender } from './sender.js';

/** After this a destination goes to the back of the queue, so that slow ones cannot keep every worker. */
const TURN_MS = 2000;

const FORGET_EVERY_MS = 600_000;

/** Sends one destination's deliveries, one at a time. The key is its uid. */
@Handles('notify', 32)
export class NotifyStep extends Step {
  private readonly wakesAt = new Map<string, number>();
  private forgotAt = -Infinity;

  constructor(
    private readonly queues: Queues,
    private readonly outbox: Outbox,
    private readonly sender: Sender,
    private readonly deliveries: Deliveries,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    await this.wakeComingDue();
    if (performance.now() - this.forgotAt < FORGET_EVERY_MS) return;
    this.forgotAt = performance.now();
    await this.deliveries.forgetOld();
  }

  protected async handle(uid: string): Promise<void> {
    const until = performance.now() + TURN_MS;
    for (let taken; !this.isStopping && performance.now() < until && (taken = await this.outbox.take(uid));) {
      await this.sender.attempt(taken.destination, taken.delivery);
    }
    await this.wakeComingDue(uid);
  }

  /** One delayed wake-up at a time for each, or every event during an outage would add one that renews itself. */
  private async wakeComingDue(only?: string): Promise<void> {
    const now = performance.now();
    for (const [uid, at] of this.wakesAt) if (at <= now) this.wakesAt.delete(uid);
    for (const { uid, waitMs } of await this.outbox.comingDue(SWEEP_EVERY_MS, only)) {
      if ((this.wakesAt.get(uid) ?? Infinity) <= performance.now() + waitMs + 100) continue;
      this.wakesAt.set(uid, now + waitMs);
      this.queues.wake('notify', uid, Math.max(waitMs, 0) + 1);
    }
  }
}
