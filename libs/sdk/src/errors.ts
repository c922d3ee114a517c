import type { ErrorDto, ProblemDto } from './generated/types.gen.js';

export class ParallaxError extends Error {
  override readonly name = 'ParallaxError';

  constructor(
    message: string,
    /** Undefined when the server was not reached. */
    readonly status: number | undefined,
    readonly code: string,
    readonly details: ProblemDto[] = [],
    /** Set when the call may have been carried out. Sending it again with this key is safe. */
    readonly idempotencyKey?: string,
  ) {
    super(message);
  }
}

const STALE_COPY = /^(route|workflow|project|card|budgets|board|webhook|integration|token|person)_(changed|exists)$/;

/** Whether a save was refused because the thing no longer has the `version` that was sent. */
export function isStaleCopy(error: unknown): boolean {
  return error instanceof ParallaxError && STALE_COPY.test(error.code);
}

/** Why `fetch` failed, such as `ECONNREFUSED`. */
export function reasonOf(failure: unknown): string {
  const { message, cause } = failure as Error & { cause?: { code?: string; message?: string } };
  return cause?.code ?? cause?.message ?? message;
}

export function toError(
  failure: unknown,
  response: Pick<Response, 'status' | 'statusText'> | undefined,
  baseUrl: string,
): ParallaxError {
  if (failure instanceof ParallaxError) return failure;
  if (!response) {
    return new ParallaxError(`Cannot reach Parallax at ${baseUrl} (${reasonOf(failure)}).`, undefined, 'unreachable');
  }
  // A proxy in between may answer with anything.
  const { error, code = 'http_error', details } = Object(failure) as Partial<ErrorDto>;
  const message = typeof error === 'string' ? error : `${baseUrl} answered ${response.status} ${response.statusText}.`;
  return new ParallaxError(message, response.status, code, details);
}
