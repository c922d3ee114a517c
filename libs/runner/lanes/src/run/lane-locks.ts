/** Lets one run at a time use a lane, in the order in which the runs asked. */
export class LaneLocks {
  private readonly queues = new Map<string, { holder: string; wake?: () => void }[]>();

  /** Joins the queue, unless it is in it already. Returns whoever has the lane, which may be `holder`. */
  join(lock: string, holder: string): string {
    const queue = this.queues.get(lock) ?? [];
    this.queues.set(lock, queue);
    if (!queue.some((entry) => entry.holder === holder)) queue.push({ holder });
    return queue[0]!.holder;
  }

  /** Resolves when it is this holder's lock, and throws once the signal aborts. */
  async take(lock: string, holder: string, signal: AbortSignal, onWait: (ahead: string) => void): Promise<void> {
    for (let ahead; (ahead = this.join(lock, holder)) !== holder;) {
      signal.throwIfAborted();
      onWait(ahead);
      const entry = this.queues.get(lock)!.find((waiting) => waiting.holder === holder)!;
      await new Promise<void>((resolve) => signal.addEventListener('abort', (entry.wake = () => resolve())));
      signal.removeEventListener('abort', entry.wake!);
    }
  }

  leave(holder: string): void {
    for (const [lock, queue] of this.queues) {
      const rest = queue.filter((entry) => entry.holder !== holder);
      if (rest.length === queue.length) continue;
      if (rest.length) this.queues.set(lock, rest);
      else this.queues.delete(lock);
      for (const { wake } of rest) wake?.();
    }
  }

  isTaken(lock: string): boolean {
    return this.queues.has(lock);
  }

  get holders(): string[] {
    return [...this.queues.values()].flat().map(({ holder }) => holder);
  }
}
