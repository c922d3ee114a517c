import { KEYED_OPERATIONS } from './generated/keyed.gen.js';
import type { Parallax } from './generated/sdk.gen.js';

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
