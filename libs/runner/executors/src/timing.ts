export { pause, waitAtMost } from '#runner/processes';

/** Delays that double up to a cap. */
export class Backoff {
  private tries = 0;

  constructor(
    private readonly firstMs = 100,
    private readonly longestMs = 3000,
  ) {}

  next(): number {
    return Math.min(this.firstMs * 2 ** this.tries++, this.longestMs);
  }

  reset(): void {
    this.tries = 0;
  }
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Lets loops sleep until something changes. A wake that comes between two waits is not lost. */
export class Wakeup {
  private isPending = false;
  private readonly waiting = new Set<() => void>();

  wake(): void {
    this.isPending = true;
    for (const release of this.waiting) release();
  }

  /** May return early, so the caller checks its condition again. */
  async wait(ms = Infinity): Promise<void> {
    if (!this.isPending) {
      await new Promise<void>((resolve) => {
        const release = () => {
          clearTimeout(timer);
          this.waiting.delete(release);
          resolve();
        };
        const timer = setTimeout(release, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));
        this.waiting.add(release);
      });
    }
    this.isPending = false;
  }
}
