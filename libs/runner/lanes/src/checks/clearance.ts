import { Backoff, pause } from '#runner/executors';
import type { Job } from '../job.js';

/** Waits for the server's word that the run's item is still open. A closed one ends in a cancel, at which this throws. */
export async function waitForClearance({ run, signal }: Job): Promise<void> {
  const backoff = new Backoff(250, 30_000);
  for (;;) {
    const obstacle = await run.obstacleToPush?.(signal);
    signal.throwIfAborted();
    if (!obstacle) return;
    run.report({ status: 'running', reason: obstacle });
    await pause(backoff.next(), signal);
  }
}
