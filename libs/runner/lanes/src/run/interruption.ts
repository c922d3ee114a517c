import { Backoff, pause, type RunContext } from '#runner/executors';
import { RemoteUnavailable } from '../errors.js';

/** Runs the work with a signal that aborts once `isUnwanted`, which is asked at each of the run's wakeups. */
export async function interruptibly<T>(
  run: RunContext,
  isUnwanted: () => boolean,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  if (isUnwanted()) stop.abort();
  let isOver = false;
  const working = work(stop.signal).finally(() => {
    isOver = true;
    run.wakeup.wake();
  });
  working.catch(() => undefined);
  while (!isOver) {
    await run.wakeup.wait();
    if (isUnwanted()) stop.abort();
  }
  return working;
}

/** A remote that is away has not failed the run, which stays queued and says why. */
export async function retryWhileRemoteIsAway<T>(
  run: RunContext,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const backoff = new Backoff(250, 30_000);
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RemoteUnavailable)) throw error;
      run.report({ status: 'queued', reason: error.message });
      await pause(backoff.next(), signal);
      signal.throwIfAborted();
    }
  }
}
