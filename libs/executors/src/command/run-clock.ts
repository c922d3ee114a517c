/** What is left of a run's time. */
export class RunClock {
  readonly startedAt = new Date().toISOString();
  private deadline: number;
  private pausedAt: number | undefined;

  constructor(seconds: number) {
    this.deadline = performance.now() + seconds * 1000;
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
