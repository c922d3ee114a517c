import { settlesWithin } from '#platform/database';

/** How many of one project's items are read at once. Each takes up to two of its credential's requests. */
export const ITEMS_AT_ONCE = 12;

/** How long a read that has returned waits for those that began before it. */
const LONGEST_WAIT_MS = 500;

/** Keeps reads that run side by side in the order of their start, so that an agent's line is in the order of the changes. */
export class ReadOrder {
  private readonly awaited = new Set<Promise<unknown>>();

  /** Calls `store` with what `reading` found, after the earlier reads' calls. A read that is late loses its place, and holds up no other. */
  async inTurn<Found, Stored>(reading: Promise<Found>, store: (found: Found) => Stored): Promise<Awaited<Stored>> {
    const earlier = [...this.awaited];
    const called = reading.then(async (found) => {
      const ahead = earlier.filter((read) => this.awaited.has(read));
      if (ahead.length) await settlesWithin(Promise.allSettled(ahead), LONGEST_WAIT_MS);
      for (const read of ahead) this.awaited.delete(read);
      // The result is wrapped, so that the next read waits only for the call and not for its end.
      return { storing: store(found) };
    });
    this.awaited.add(called);
    const { storing } = await called.finally(() => this.awaited.delete(called));
    return await storing;
  }
}
