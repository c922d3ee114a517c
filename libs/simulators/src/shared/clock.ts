/** The real time plus however far a script has moved it. */
export class Clock {
  private offsetMs = 0;

  advance(seconds: number): void {
    this.offsetMs += seconds * 1000;
  }

  milliseconds(): number {
    return Date.now() + this.offsetMs;
  }

  /** GitHub keeps whole seconds, so two changes can share a timestamp. */
  seconds(): number {
    return Math.floor(this.milliseconds() / 1000);
  }
}
