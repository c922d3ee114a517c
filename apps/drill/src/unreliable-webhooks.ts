import type { Delivery, Webhook } from '#simulators';
import type { Dice } from './dice.js';

const PERCENT = { dropped: 10, repeated: 10, late: 15 };

/** Carries the trackers' webhooks badly: it drops, repeats and reorders them, and retries none. */
export class UnreliableWebhooks {
  readonly counts = { sent: 0, dropped: 0, repeated: 0, late: 0 };
  private readonly late: (() => void)[] = [];

  constructor(
    private readonly hooks: { hook: Webhook; urls: string[] }[],
    private readonly dice: Dice,
  ) {
    for (const { hook } of hooks) hook.mode = 'drop';
  }

  /** Sends or drops the new deliveries, and sends some of the delayed ones. */
  deliverSome(): void {
    const { dice, counts, late } = this;
    if (late.length && dice.chance(30)) for (const send of late.splice(dice.below(late.length)).reverse()) send();
    for (const { hook, urls } of this.hooks) {
      const sender = (delivery: Delivery) => () => {
        counts.sent++;
        hook.url = dice.pick(urls);
        void hook.deliver(delivery);
      };
      for (const send of hook.deliveries.splice(0).map(sender)) {
        const fate = (['dropped', 'repeated', 'late'] as const).find((name) => dice.chance(PERCENT[name]));
        if (fate) counts[fate]++;
        if (fate === 'repeated' || fate === 'late') late.push(send);
        if (fate === 'repeated' || !fate) send();
      }
    }
  }
}
