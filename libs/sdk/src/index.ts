import { toError } from './errors.js';
import { createClient } from './generated/client/index.js';
import { Parallax } from './generated/sdk.gen.js';
import { KEY_HEADER, newKey, sendUntilAnswered, takesKey } from './idempotency.js';

export { isStaleCopy, ParallaxError } from './errors.js';
export * from './follow.js';
export type * from './generated/types.gen.js';
export { keepingKeys } from './idempotency.js';
export * from './provider-calls.js';
export * from './transport.js';
export type { Parallax };

export interface ParallaxOptions {
  baseUrl: string;
  apiKey?: string;
  /** For how long a call that creates something is sent again after its answer was lost. 20 s by default. */
  resendForMs?: number;
}

/** Each method resolves to the response's body, or throws a `ParallaxError`. */
export function createParallax({ baseUrl, apiKey, resendForMs = 20_000 }: ParallaxOptions): Parallax {
  const client = createClient({ baseUrl, auth: apiKey, throwOnError: true, parseAs: 'json' });
  client.interceptors.request.use((request, options) => {
    if (options.url === '/v1/runs/{id}/files/{fileId}') options.parseAs = 'blob';
    if (!takesKey(request.method, options.url)) return request;
    if (!request.headers.has(KEY_HEADER)) request.headers.set(KEY_HEADER, newKey());
    options.fetch = () => sendUntilAnswered(request, baseUrl, resendForMs);
    return request;
  });
  client.interceptors.error.use((failure, response) => toError(failure, response, baseUrl));
  return new Parallax({ client });
}
