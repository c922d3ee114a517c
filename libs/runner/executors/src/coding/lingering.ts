import type { Account } from './account.js';

/** For a CLI that has printed its result to save its session and exit. */
const EXIT_GRACE_MS = 10_000;

/** For one that waits for work in the background, which may be a long test or a server that never ends. */
const BACKGROUND_SILENCE_MS = 10 * 60_000;

/** Tells when a CLI has stayed alive for too long after its result. */
export class Lingering {
  private lastOutputAt = 0;
  private finishedAt: number | undefined;

  constructor(private readonly account: Account) {}

  /** Call after the account has taken in a line. */
  noteOutput(): void {
    this.lastOutputAt = performance.now();
    const { isFinished, mayGoOn } = this.account;
    this.finishedAt = isFinished && !mayGoOn ? (this.finishedAt ?? this.lastOutputAt) : undefined;
  }

  get isTooLong(): boolean {
    if (this.account.mayGoOn) return performance.now() - this.lastOutputAt > BACKGROUND_SILENCE_MS;
    return this.finishedAt !== undefined && performance.now() - this.finishedAt > EXIT_GRACE_MS;
  }
}
