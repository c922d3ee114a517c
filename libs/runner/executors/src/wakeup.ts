/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Lets one loop sleep until something changes. A wake that comes between two waits is not lost. */
export class Wakeup {
  private isPending = false;
  private release?: () => void;

  wake(): void {
    this.isPending = true;
    this.release?.();
  }

  /** May return early, so the caller checks its condition again. */
  async wait(ms = Infinity): Promise<void> {
    if (!this.isPending) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.release = resolve;
        timer = setTimeout(resolve, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));
      });
      clearTimeout(timer);
    }
    this.isPending = false;
  }
}
