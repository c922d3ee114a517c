import type { RunRequest } from '../executor.js';

/** What is left of a run's time. */
export class RunClock {
  readonly startedAt = new Date().toISOString();
  private readonly timeoutSeconds: number;
  private deadline: number;
  private pausedAt: number | undefined;

  constructor({ timeoutSeconds, secondsUsed = 0 }: RunRequest) {
    this.timeoutSeconds = timeoutSeconds;
    this.deadline = performance.now() + (timeoutSeconds - secondsUsed) * 1000;
  }

  /** The time of earlier attempts is included. */
  get secondsUsed(): number {
    return this.timeoutSeconds - (this.deadline - (this.pausedAt ?? performance.now())) / 1000;
  }

  get remainingMs(): number {
    return this.pausedAt === undefined ? this.deadline - performance.now() : Infinity;
  }

  pause(): void {
    this.pausedAt ??= performance.now();
  }

  resume(): void {
    if (this.pausedAt !== undefined) this.deadline += performance.now() - this.pausedAt;
    this.pausedAt = undefined;
  }
}
