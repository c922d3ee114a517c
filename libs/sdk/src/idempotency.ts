import { KEYED_OPERATIONS } from './generated/keyed.gen.js';
import type { Parallax } from './generated/sdk.gen.js';
import { ParallaxError, reasonOf } from './errors.js';

export const KEY_HEADER = 'Idempotency-Key';

const KEYED_ENDPOINTS = new Set(Object.values(KEYED_OPERATIONS));

/** `path` is the endpoint's template, such as `/v1/cards/{id}/comments`. */
export const takesKey = (method: string, path: string) => KEYED_ENDPOINTS.has(`${method} ${path}`);

/** A page that is served over plain HTTP has no `crypto.randomUUID`. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

interface CallOptions {
  path?: object;
  query?: object;
  body?: unknown;
  headers?: Record<string, string>;
}

/**
 * A client for one button or input line. When a person repeats its latest call, because that failed or has not been
 * answered yet, the repeat has the same key and so is carried out once. `afterSuccessMs` extends this to a double click.
 */
export function keepingKeys(api: Parallax, { afterSuccessMs = 0 } = {}): Parallax {
  let latest: { asked: string; key: string; keptUntil: number } | undefined;
  return new Proxy(api, {
    get(target, name) {
      const member: unknown = Reflect.get(target, name);
      if (!Object.hasOwn(KEYED_OPERATIONS, name)) return member;
      const method = member as (options: CallOptions) => Promise<unknown>;
      return async (options: CallOptions = {}) => {
        const asked = JSON.stringify([name, options.path, options.query, options.body]);
        if (latest?.asked !== asked || latest.keptUntil <= performance.now()) {
          latest = { asked, key: newKey(), keptUntil: Infinity };
        }
        const call = latest;
        const answer = await method.call(target, {
          ...options,
          headers: { [KEY_HEADER]: call.key, ...options.headers },
        });
        call.keptUntil = performance.now() + afterSuccessMs;
        return answer;
      };
    },
  });
}

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 1000;

/** Failures that come before anything is sent. A browser does not tell them from a lost answer. */
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|bad port)$|CERT|SSL/;

const GATEWAY_STATUSES = [502, 503, 504];

/** The `code` of one of Parallax's errors. A proxy's error page has none. */
function codeIn(text: string): unknown {
  try {
    return (JSON.parse(text) as { code?: unknown }).code;
  } catch {
    return undefined;
  }
}

/**
 * Sends a request that has an Idempotency-Key. Once an answer has been lost, the call may have been carried out, so it is
 * sent again until the server says. A server that was never reached fails the call at once.
 */
export async function sendUntilAnswered(request: Request, baseUrl: string, forMs: number): Promise<Response> {
  const body = (await request.text()) || null;
  let giveUpAt: number | undefined;
  for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    let why: string;
    try {
      const response = await fetch(request, { body, signal: request.signal });
      // The body is read here, because an answer can also be lost halfway.
      const text = await response.text();
      const code = GATEWAY_STATUSES.includes(response.status) ? codeIn(text) : 'answered';
      const isStillInDoubt = code === 'stopping' && giveUpAt !== undefined;
      if (code && !isStillInDoubt) return new Response(text || null, response);
      why = `${response.status} ${response.statusText}`;
    } catch (error) {
      why = reasonOf(error);
      if (giveUpAt === undefined && NEVER_SENT.test(why)) throw error;
    }
    giveUpAt ??= performance.now() + forMs;
    if (request.signal.aborted || performance.now() + waitMs > giveUpAt) {
      const message = `Cannot reach Parallax at ${baseUrl} (${why}). The call may have been carried out.`;
      throw new ParallaxError(message, undefined, 'unreachable', [], request.headers.get(KEY_HEADER) ?? undefined);
    }
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
}
