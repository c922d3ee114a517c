import type { Refused } from './forge.js';
import { TrackerError } from './tracker-error.js';

export const refused = (reason: string): Refused => ({ outcome: 'refused', reason });

/** Turns an answer with one of these statuses into a refusal, and throws any other failure on. */
export function refusedBy(error: unknown, ...statuses: number[]): Refused {
  if (error instanceof TrackerError && statuses.includes(error.status ?? 0)) return refused(error.message);
  throw error;
}
