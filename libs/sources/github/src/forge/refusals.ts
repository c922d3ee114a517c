import { TrackerError, type Refused } from '#sources/port';

/** Turns an answer with one of these statuses into a refusal, and throws any other failure on. */
export function refusedBy(error: unknown, ...statuses: number[]): Refused {
  if (error instanceof TrackerError && statuses.includes(error.status ?? 0))
    return { outcome: 'refused', reason: error.message };
  throw error;
}
