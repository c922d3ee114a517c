import { setTimeout as sleep } from 'node:timers/promises';

const [LEAST_PAUSE_MS, LONGEST_PAUSE_MS, GLANCE_MS] = [30, 500, 10];

/** Each tells, at no cost, whether a product in this process is in the middle of some work. */
export const busySigns = new Set();

/** Waits that long, and then on while such a product is busy, but never long: a test may be holding its work up. */
export async function pause(ms) {
  const latest = performance.now() + LONGEST_PAUSE_MS;
  await sleep(ms);
  while ([...busySigns].some((isBusy) => isBusy()) && performance.now() < latest) await sleep(GLANCE_MS);
}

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
      await pause(Math.min(LEAST_PAUSE_MS + waitedMs / 2, LONGEST_PAUSE_MS));
    }
  }
}
