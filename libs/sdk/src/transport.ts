import { toError } from './errors.js';
import type { Client } from './generated/client/index.js';
import { defaultPathSerializer } from './generated/core/utils.gen.js';
import { Parallax } from './generated/sdk.gen.js';

export interface JsonRequest {
  method: 'GET' | 'POST';
  url: string;
  body: string | undefined;
  signal: AbortSignal | undefined;
}

/** Sends one request, with its key, and reads the whole answer. */
export type Transport = (request: JsonRequest) => Promise<{ status: number; statusText: string; text: string }>;

/** The runner's calls. They have no query, need no Idempotency-Key, and are answered with JSON. */
export type RunnerCalls = Pick<Parallax, Extract<keyof Parallax, `runner${string}`>>;

interface Call {
  url: string;
  path?: Record<string, unknown>;
  body?: unknown;
  signal?: AbortSignal;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The runner's calls over a transport other than `fetch`. They resolve and throw as those of `createParallax` do. */
export function createRunnerCalls(baseUrl: string, transport: Transport): RunnerCalls {
  const sender =
    (method: JsonRequest['method']) =>
    async ({ url: template, path = {}, body, signal }: Call) => {
      const url = baseUrl.replace(/\/$/, '') + defaultPathSerializer({ path, url: template });
      const response = await transport({ method, url, body: JSON.stringify(body), signal }).catch((error: unknown) => {
        throw toError(error, undefined, baseUrl);
      });
      const answer = parsed(response.text);
      if (response.status >= 300) throw toError(answer, response, baseUrl);
      if (answer === undefined) throw new Error('its answer is not that of a Parallax server');
      return answer;
    };
  return new Parallax({ client: { get: sender('GET'), post: sender('POST') } as Client });
}
