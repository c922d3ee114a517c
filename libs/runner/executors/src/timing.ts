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
