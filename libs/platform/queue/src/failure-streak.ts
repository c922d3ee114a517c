import { describeFault, isStorageFault } from '#platform/database';

/** The sweep repeats failed work every five seconds, so a failure that is older than this is over. */
const FORGOTTEN_AFTER_MS = 12_000;
const ENOUGH = 3;

/** A handler's failures since its last success. One bad item must not make the whole server count as broken. */
export class FailureStreak {
  private readonly keys = new Set<string>();
  private storageFaults = 0;
  private last: { error: unknown; at: number } | undefined;

  add(key: string, error: unknown): void {
    if (!this.isRecent) this.end();
    if (this.keys.size < ENOUGH) this.keys.add(key);
    if (isStorageFault(error)) this.storageFaults++;
    this.last = { error, at: performance.now() };
  }

  end(): void {
    this.keys.clear();
    this.storageFaults = 0;
    this.last = undefined;
  }

  /** Why the handler fails for every key, if it does. Only storage faults are named, as others may quote users' text. */
  get cause(): string | undefined {
    if (!this.isRecent || Math.max(this.storageFaults, this.keys.size) < ENOUGH) return undefined;
    const error = this.last?.error;
    return isStorageFault(error) ? describeFault(error) : "the server's log has the cause.";
  }

  private get isRecent(): boolean {
    return !!this.last && performance.now() - this.last.at < FORGOTTEN_AFTER_MS;
  }
}
