import { createClient } from './generated/client/index.js';
import { Parallax } from './generated/sdk.gen.js';
import type { ErrorDto, ProblemDto } from './generated/types.gen.js';

export type * from './generated/types.gen.js';
export type { Parallax };

export class ParallaxError extends Error {
  override readonly name = 'ParallaxError';

  constructor(
    message: string,
    /** Undefined when the server was not reached. */
    readonly status: number | undefined,
    readonly code: string,
    readonly details: ProblemDto[] = [],
  ) {
    super(message);
  }
}

function toError(failure: unknown, response: Response | undefined, baseUrl: string): ParallaxError {
  if (!response) {
    const { message, cause } = failure as Error & { cause?: { code?: string; message?: string } };
    const why = cause?.code ?? cause?.message ?? message;
    return new ParallaxError(`Cannot reach Parallax at ${baseUrl} (${why}).`, undefined, 'unreachable');
  }
  // A proxy in between may answer with anything.
  const { error, code = 'http_error', details } = Object(failure) as Partial<ErrorDto>;
  const message = typeof error === 'string' ? error : `${baseUrl} answered ${response.status} ${response.statusText}.`;
  return new ParallaxError(message, response.status, code, details);
}

/** Each method resolves to the response's body, or throws a `ParallaxError`. */
export function createParallax({ baseUrl, apiKey }: { baseUrl: string; apiKey?: string }): Parallax {
  const client = createClient({ baseUrl, auth: apiKey, throwOnError: true, parseAs: 'json' });
  client.interceptors.error.use((failure, response) => toError(failure, response, baseUrl));
  return new Parallax({ client });
}
