import { Handles, Queues, SendingStep, SWEEP_EVERY_MS, type Lease } from '#platform/queue';
import type { SendResult } from './transport.js';
import { Deliveries } from './deliveries.js';
import { Outbox } from './outbox.js';
import { Sender } from './sender.js';

const FORGET_EVERY_MS = 600_000;

/** Sends one destination's deliveries, one at a time. The key is its uid. */
@Handles('notify', 32)
export class NotifyStep extends SendingStep<SendResult> {
  protected override readonly turnMs = 2000;
  private forgotAt = -Infinity;

  constructor(
    protected readonly queues: Queues,
    private readonly outbox: Outbox,
    private readonly sender: Sender,
    private readonly deliveries: Deliveries,
  ) {
    super();
  }

  override async sweep(): Promise<void> {
    await super.sweep();
    if (performance.now() - this.forgotAt < FORGET_EVERY_MS) return;
    this.forgotAt = performance.now();
    await this.deliveries.forgetOld();
  }

  protected comingDue(horizonMs: number) {
    return this.outbox.comingDue(horizonMs);
  }

  protected async take(uid: string): Promise<Lease<SendResult> | number> {
    const taken = await this.outbox.take(uid);
    if (!taken) return Math.max(1, (await this.outbox.comingDue(SWEEP_EVERY_MS, uid))[0]?.waitMs ?? Infinity);
    const { destination, delivery } = taken;
    const beganAt = new Date();
    return {
      send: () => this.sender.send(destination, delivery),
      settle: (result) => this.sender.record(destination, delivery, beganAt, result).then(() => 0),
    };
  }
}
