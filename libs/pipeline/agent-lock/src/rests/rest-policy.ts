const FAILURES_BEFORE_REST = 3;
const FIRST_REST_SECONDS = 60;
const FIRST_QUOTA_REST_SECONDS = 15 * 60;
const LONGEST_REST_SECONDS = 60 * 60;
const LONGEST_LIMIT_REST_SECONDS = 8 * 24 * 60 * 60;

/** Matches a refusal that only a payment lifts. The runner recognises limits that end by themselves, and their runs do not fail. */
const PROVIDER_QUOTA_ERROR = new RegExp(
  [
    'insufficient[ _](?:quota|credits?|funds|balance)',
    '(?:out of|no|requires more) credits?\\b',
    'credits? (?:balance is too low|exhausted)',
    'exceeded your (?:current )?quota',
    '(?<!disk )quota (?:exceeded|exhausted)',
    '(?:spending|billing hard)[ _]limit',
    'payment required',
    '(?:http|status|error code):? 402\\b',
  ].join('|'),
  'i',
);

export const isQuotaError = (error: string | null): boolean => PROVIDER_QUOTA_ERROR.test(error ?? '');

export interface Streak {
  /** The failures in a row, including the latest. */
  failures: number;
  /** The length of its latest rest, or 0. */
  restSeconds: number;
  isResting: boolean;
}

/** How long the agent rests after a failure. Undefined when the failure begins no rest. */
export function restSecondsAfter({ failures, restSeconds, isResting }: Streak, isQuota: boolean): number | undefined {
  const shortest = isQuota ? FIRST_QUOTA_REST_SECONDS : FIRST_REST_SECONDS;
  // A run that was already under way when the rest began is no new attempt, so its failure does not double the rest.
  if (isResting) return shortest > restSeconds ? shortest : undefined;
  if (!isQuota && !restSeconds && failures < FAILURES_BEFORE_REST) return undefined;
  return Math.min(Math.max(shortest, restSeconds * 2), LONGEST_REST_SECONDS);
}

/** How long an agent rests when a run meets its `nth` usage limit. `secondsLeft` is the provider's word, if it gave one. */
export function restSecondsAtLimit(nth: number, secondsLeft: number | undefined): number {
  const doubled = (first: number) => Math.min(first * 2 ** (nth - 1), LONGEST_REST_SECONDS);
  if (secondsLeft === undefined) return doubled(FIRST_QUOTA_REST_SECONDS);
  // The least rest grows, so that a provider which keeps naming a time too early is not asked again and again.
  const least = Math.max(doubled(1), secondsLeft > 0 ? 0 : FIRST_REST_SECONDS);
  return Math.min(Math.max(secondsLeft, least), LONGEST_LIMIT_REST_SECONDS);
}
