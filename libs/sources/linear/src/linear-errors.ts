import { cleanText, truncate } from '#rules';
import { TrackerError } from '#sources/port';

export interface GraphqlError {
  message?: string;
  extensions?: { type?: string; code?: string; userPresentableMessage?: string };
}

/** Maps the `type` or `code` of an error to the status that a REST API would give. Linear publishes no full list. */
const STATUS_OF: Record<string, number> = {
  'invalid input': 400,
  'input error': 400,
  'bad user input': 400,
  'user error': 400,
  'graphql error': 400,
  'graphql validation failed': 400,
  'graphql parse failed': 400,
  'authentication error': 401,
  'feature not accessible': 402,
  'usage limit exceeded': 402,
  forbidden: 403,
  'entity not found': 404,
  ratelimited: 429,
  'internal error': 500,
  'internal server error': 500,
  'lock timeout': 503,
  'network error': 503,
};

const HINTS: Record<number, string> = {
  401: " Check the project's token.",
  403: ' The token needs read and write access to the team.',
};

export const OAUTH_LAPSES =
  'An OAuth token lapses after 24 hours, or 30 days by client credentials, and Parallax does not renew it.';
export const USE_API_KEY = "Give the project a personal API key from Linear's settings.";

function statusOfOne({ message = '', extensions }: GraphqlError): number | undefined {
  const [status] = [extensions?.type, extensions?.code].flatMap(
    (name) => STATUS_OF[String(name).toLowerCase().replaceAll('_', ' ')] ?? [],
  );
  // A missing entity differs from other invalid input only by its words.
  return (status ?? 400) === 400 && /^entity not found/i.test(message) ? 404 : status;
}

/** The status that the errors stand for. Linear itself answers 400 for a rate limit, and 200 for most other errors. */
export function effectiveStatus(httpStatus: number, errors: GraphqlError[]): number {
  if (httpStatus === 429 || errors.some(({ extensions }) => extensions?.code === 'RATELIMITED')) return 429;
  const named = errors.flatMap((error) => statusOfOne(error) ?? []);
  if (named.length) return Math.max(...named);
  // 404 is kept for a missing entity, so that a wrong `apiUrl` never passes for a deletion.
  if (httpStatus === 404) return 400;
  return httpStatus < 300 ? 500 : httpStatus;
}

export function failure(
  operation: string,
  answer: { httpStatus: number; errors: GraphqlError[]; retryNotBefore: Date | undefined; isOauth: boolean },
): TrackerError {
  const { httpStatus, errors, retryNotBefore, isOauth } = answer;
  const status = effectiveStatus(httpStatus, errors);
  const words = errors.flatMap(({ message, extensions }) => [message, extensions?.userPresentableMessage]);
  const said = cleanText(truncate([...new Set(words.filter(Boolean))].join(': '), 300)).replace(/\.$/, '');
  const hint = status === 401 && isOauth ? ` ${OAUTH_LAPSES} ${USE_API_KEY}` : HINTS[status];
  const message = `Linear answered ${httpStatus} to ${operation}: ${said || 'no data'}.${hint ?? ''}`;
  if (status < 500 && status !== 408) return new TrackerError('permanent', message, { status });
  // A gateway's error says nothing of the server behind it, which may still be at work.
  const notBefore = [502, 504].includes(httpStatus) ? retryNotBefore : undefined;
  return new TrackerError('transient', message, { status, notBefore });
}

/** Linear understood the request and refused what it asked for. */
export function isRefusal(error: unknown): error is TrackerError {
  return error instanceof TrackerError && [400, 404].includes(error.status ?? 0);
}
