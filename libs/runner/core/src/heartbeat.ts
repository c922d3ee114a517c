import { pause, Wakeup } from '#runner/executors';
import type { HermesWatch } from './hermes-watch.js';
import type { Inventory } from './inventory.js';
import type { Beat, ServerLink } from './server-link.js';

/** Until the server has named its own. */
const FIRST_PERIOD_MS = 15_000;

/** However often runs come and go. */
const LEAST_GAP_MS = 1000;

/** Tells the server how this runner and its Hermes are doing: at the period that it asks for, and when that changes. */
export class Heartbeat {
  private periodMs = FIRST_PERIOD_MS;
  private dueAt = Infinity;
  private lastTried?: string;
  private readonly wakeup = new Wakeup();

  constructor(
    private readonly server: ServerLink,
    private readonly watch: HermesWatch,
    private readonly inventory: Inventory,
    private readonly describe: () => Beat,
    private readonly shutdown: AbortSignal,
  ) {
    shutdown.addEventListener('abort', () => this.wakeup.wake());
  }

  /** After each hello, since the agents may have changed and the server may know nothing. The first starts it. */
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

  /** Returns whether there was anything to say. */
  private async beat(): Promise<boolean> {
    const startedAt = performance.now();
    const isDue = startedAt >= this.dueAt;
    if (isDue) {
      this.dueAt = startedAt + this.periodMs;
      await this.watch.look(this.shutdown);
      this.inventory.keepUp(this.watch.answering);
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
