import { Agent, request } from 'node:http';

const ANSWER_WITHIN_MS = 10_000;

/** `hold` keeps new deliveries for `release`; `drop` only records them. Either kind can still be sent with `deliver`. */
export type WebhookMode = 'deliver' | 'hold' | 'drop';

export interface WebhookTarget {
  url: string;
  mode?: WebhookMode;
  /** Deliveries in flight at once. Defaults to 8; only 1 guarantees their order. */
  concurrency?: number;
}

export interface Delivery {
  id: string;
  event: string;
  action?: string;
  /** Fixed and signed when the change happened, so a late delivery is stale, as a real one would be. */
  headers: Record<string, string>;
  body: string;
  /** The receiver's answer to the latest attempt. */
  status?: number;
  /** Why the latest attempt got no answer. */
  error?: string;
}

/** Sends a vendor's deliveries to one receiver. A failure is recorded and never retried. */
export class Webhook {
  readonly deliveries: Delivery[] = [];
  mode: WebhookMode;
  url: string;
  private readonly held = new Set<Delivery>();
  private readonly inFlight = new Set<Promise<unknown>>();
  private readonly agent: Agent;
  private closed = false;

  constructor({ url, mode = 'deliver', concurrency = 8 }: WebhookTarget) {
    this.url = url;
    this.mode = mode;
    this.agent = new Agent({ keepAlive: true, maxSockets: concurrency, timeout: ANSWER_WITHIN_MS });
  }

  /** Sends a delivery, or sends it again with the same id, whatever the mode. Never rejects. */
  async deliver(delivery: Delivery): Promise<Delivery> {
    this.held.delete(delivery);
    const attempt = this.post(delivery).then(
      (status) => Object.assign(delivery, { status, error: undefined }),
      (error: Error) => Object.assign(delivery, { status: undefined, error: error.message }),
    );
    this.inFlight.add(attempt);
    await attempt;
    this.inFlight.delete(attempt);
    return delivery;
  }

  /** Sends what was held, one at a time and oldest first. The mode is left as it is. */
  async release(): Promise<void> {
    for (const delivery of [...this.held]) await this.deliver(delivery);
  }

  /** Resolves once nothing is in flight. Held deliveries do not count. */
  async settled(): Promise<void> {
    while (this.inFlight.size > 0) await Promise.all(this.inFlight);
  }

  /** Abandons what is in flight and sends nothing more. */
  close(): void {
    this.closed = true;
    for (const waiting of Object.values(this.agent.requests)) waiting?.forEach((outgoing) => outgoing.destroy());
    this.agent.destroy();
  }

  protected enqueue(delivery: Delivery): void {
    if (this.closed) return;
    this.deliveries.push(delivery);
    if (this.mode === 'hold') this.held.add(delivery);
    if (this.mode === 'deliver') void this.deliver(delivery);
  }

  private post({ headers, body }: Delivery): Promise<number | undefined> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error('The webhook is closed.');
      const outgoing = request(this.url, { method: 'POST', headers, agent: this.agent }, (answer) => {
        answer.resume();
        resolve(answer.statusCode);
      });
      // Set on each request, because a reused socket keeps the shorter idle timeout that the receiver asked for.
      outgoing.setTimeout(ANSWER_WITHIN_MS, () => outgoing.destroy(new Error('The receiver did not answer in time.')));
      outgoing.on('error', reject).end(body);
    });
  }
}
