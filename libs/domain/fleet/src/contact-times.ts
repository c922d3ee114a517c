/** Under this, a runner that is only between two requests could look stale. */
const LEAST_STALE_SECONDS = 3;

/** A runner takes a poll that is answered within a second for one that was not held, and backs off. */
const SHORTEST_POLL_SECONDS = 1.1;

/** The periods that follow from the stale setting. Together they keep a runner in contact from looking stale. */
export function contactTimes(setting: number) {
  const staleSeconds = Math.max(setting, LEAST_STALE_SECONDS);
  return {
    staleSeconds,
    longestPollSeconds: Math.max(staleSeconds / 3, SHORTEST_POLL_SECONDS),
    heartbeatSeconds: Math.min(Math.max(staleSeconds / 6, 1), 60),
    /** For this long after one request, the next is not written down. */
    seenLatelyMs: Math.min(Math.floor((staleSeconds * 1000) / 9), 10_000),
  };
}
