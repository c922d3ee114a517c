import { setTimeout as sleep } from 'node:timers/promises';

const [LEAST_PAUSE_MS, LONGEST_PAUSE_MS] = [30, 500];

/** Repeats `check` until it stops throwing, and returns its value. Past the deadline its last error fails the test. */
export async function eventually(check, timeoutMs = Number(process.env.TEST_PATIENCE_MS ?? 60_000)) {
  const began = performance.now();
  for (;;) {
    try {
      return await check();
    } catch (error) {
      const waitedMs = performance.now() - began;
      if (waitedMs > timeoutMs) throw error;
      // Asking ever less often leaves the cores to the product that is being waited for, most of all on a busy machine.
      await sleep(Math.min(LEAST_PAUSE_MS + waitedMs / 2, LONGEST_PAUSE_MS));
    }
  }
}
