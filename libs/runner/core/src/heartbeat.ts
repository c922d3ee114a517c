import { pause, Wakeup } from '#runner/executors';
import type { HermesHealthCheck } from './hermes-health.js';
import type { InventoryReporter } from './inventory.js';
import type { Beat, ServerLink } from './server-link.js';

/** The period until the server has named one. */
const FIRST_PERIOD_MS = 15_000;

/** The shortest time between two heartbeats, however often runs start and end. */
const LEAST_GAP_MS = 1000;

/** Tells the server how this runner and its Hermes are doing: at the period that it asks for, and when that changes. */
export class Heartbeat {
  private periodMs = FIRST_PERIOD_MS;
  private dueAt = Infinity;
  private lastTried?: string;
  private readonly wakeup = new Wakeup();

  constructor(
    private readonly server: ServerLink,
    private readonly hermes: HermesHealthCheck,
    private readonly inventory: InventoryReporter,
    private readonly describe: () => Beat,
    private readonly shutdown: AbortSignal,
  ) {
    shutdown.addEventListener('abort', () => this.wakeup.wake());
  }

  /** Call after each hello, since the agents may have changed. The first call starts the heartbeats. */
  beatNow(): void {
    this.dueAt = 0;
    this.wakeup.wake();
  }

  noticeChange(): void {
    this.wakeup.wake();
  }

  async run(): Promise<void> {
    while (!this.shutdown.aborted) {
      await this.wakeup.wait(this.dueAt - performance.now());
      if (this.dueAt !== Infinity && (await this.beat())) await pause(LEAST_GAP_MS, this.shutdown);
    }
  }

  /** Returns whether a heartbeat was sent. */
  private async beat(): Promise<boolean> {
    const startedAt = performance.now();
    const isDue = startedAt >= this.dueAt;
    if (isDue) {
      this.dueAt = startedAt + this.periodMs;
      await this.hermes.look(this.shutdown);
      this.inventory.keepUp(this.hermes.answering);
    }
    const beat = this.describe();
    if (this.shutdown.aborted || (!isDue && JSON.stringify(beat) === this.lastTried)) return false;
    this.lastTried = JSON.stringify(beat);

    const seconds = await this.server.heartbeat(beat, this.shutdown);
    if (seconds) this.periodMs = seconds * 1000;
    this.dueAt = Math.min(this.dueAt, startedAt + this.periodMs);
    return true;
  }
}
