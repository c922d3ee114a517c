import { Backoff, pause } from '#runner/executors';
import type { HelloDto } from '#sdk';
import type { HeldRuns } from './held-runs.js';
import type { ServerLink } from './server-link.js';

/** A poll that ends sooner than this with nothing new was not held by the server, and is not repeated at once. */
const HELD_MS = 1000;

/**
 * Says hello and polls, one request at a time. Were a hello to overlap a poll, its list of held runs could miss
 * one that had just started, and the server would fail that run.
 */
export class WorkLoop {
  /** Stays pending for as long as no hello has been accepted. */
  readonly ready: Promise<void>;
  /** Called after each hello that is accepted. */
  onGreeted?: () => void;
  private markReady!: () => void;
  private needsHello = true;
  private awaitingHello: (() => void)[] = [];
  private interruption = new AbortController();

  constructor(
    private readonly server: ServerLink,
    private readonly runs: HeldRuns,
    private readonly describe: () => Omit<HelloDto, 'runnerId' | 'holding'>,
    private readonly shutdown: AbortSignal,
  ) {
    this.ready = new Promise((resolve) => (this.markReady = resolve));
    server.onHelloRequired = () => {
      if (!this.needsHello) void this.sayHello();
    };
    shutdown.addEventListener('abort', () => this.interruption.abort());
  }

  /** Resolves when the hello has been tried. If the server is away, it is repeated until it lands. */
  sayHello(): Promise<void> {
    if (this.shutdown.aborted) return Promise.resolve();
    this.needsHello = true;
    this.interruption.abort();
    return new Promise((resolve) => this.awaitingHello.push(resolve));
  }

  async run(): Promise<void> {
    const backoff = new Backoff();
    while (!this.shutdown.aborted) {
      this.interruption = new AbortController();
      const { signal } = this.interruption;
      if (this.needsHello && !(await this.hello())) await pause(backoff.next(), signal);
      else if (await this.poll(signal)) backoff.reset();
      else await pause(backoff.next(), signal);
    }
    for (const resolve of this.awaitingHello) resolve();
  }

  private async hello(): Promise<boolean> {
    const waiting = this.awaitingHello.splice(0);
    this.needsHello = false;
    const holding = this.runs.holding.map(({ runId }) => runId);
    const { failure } = await this.server.hello({ ...this.describe(), holding }, this.shutdown);
    if (failure) this.needsHello = true;
    else {
      this.markReady();
      this.onGreeted?.();
    }
    for (const resolve of waiting) resolve();
    return !failure;
  }

  /** True when the next poll may follow at once. */
  private async poll(signal: AbortSignal): Promise<boolean> {
    const sentAt = performance.now();
    // A run from the journal is resumed only after the first answer, so the server must not hold that back.
    const isUrgent = !this.runs.hasHeardFromServer && this.runs.activeCount > 0;
    const answer = await this.server.poll(this.runs.holding, signal, isUrgent);
    if (answer.failure === 'hello_required') this.needsHello = true;
    if (answer.failure || this.shutdown.aborted) return false;
    // The journal throws only once the runner is stopping.
    const isNew = await this.runs.take(answer.value).catch(() => false);
    return isNew || !answer.didWait || performance.now() - sentAt >= HELD_MS;
  }
}
