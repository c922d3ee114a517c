import { setTimeout as sleep } from 'node:timers/promises';

/** How long a stop lets `command` and `shell` runs go on, since they cannot be resumed. */
export const GRACE_SECONDS = 15;

/** How long a process gives its own stop: the grace, ending what is left, and the last reports and writes. */
export const EXIT_WITHIN_SECONDS = 27;

/** After this long, `stop` or a service manager kills the process. docker-compose.yml and .railway/railway.ts agree. */
export const STOP_WITHIN_SECONDS = 30;

const POLL_MS = 100;

/** Polls `look`, and returns its first truthy answer, or undefined once the time is up. */
export async function waitFor<T>(seconds: number, look: () => T | Promise<T>): Promise<NonNullable<T> | undefined> {
  const deadline = performance.now() + seconds * 1000;
  do {
    const found = await look();
    if (found) return found;
    await sleep(POLL_MS);
  } while (performance.now() < deadline);
  return undefined;
}
