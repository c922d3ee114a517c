import { createHash } from 'node:crypto';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { maskSecrets, messageOf, truncate } from '#rules';
import { parseJson } from '../lenient.js';
import { profileAddress, type HermesAgent } from './hermes-agent.js';
import { apiErrorSchema } from './wire.js';

const CONNECT_MS = 5000;
const SILENCE_MS = 30_000;

/** The `Date` header counts whole seconds, so a smaller difference between the clocks cannot be told from none. */
const LEAST_CLOCK_OFFSET_MS = 2000;

export interface Call {
  signal: AbortSignal;
  /** Makes it a POST. */
  body?: string;
  headers?: Record<string, string>;
  /** How long the connection may stay silent. */
  silenceMs?: number;
}

export interface Reply {
  /** `unsent`: no connection was made, so Hermes saw nothing. `unanswered`: it may have acted on the request. */
  status: number | 'unsent' | 'unanswered';
  json?: unknown;
  /** Hermes' error code, or the system's. */
  code?: string;
  /** What went wrong, for a person, should the caller not accept this reply. */
  problem: string;
  retryAfterMs?: number;
}

class TransportError extends Error {
  constructor(
    readonly didConnect: boolean,
    override readonly cause: NodeJS.ErrnoException,
  ) {
    super(messageOf(cause));
  }
}

/** HTTP to one Hermes profile. */
export class Gateway {
  /** Hermes scopes runs and idempotency keys to a profile and its key. This names that pair without revealing it. */
  readonly scope: string;

  /** How far our time of day, and our steady clock, were ahead of Hermes' clock at its last answer. */
  private ahead = { wallMs: 0, steadyMs: -Infinity };

  constructor(readonly agent: Pick<HermesAgent, 'baseUrl' | 'apiKey'>) {
    const pair = `${profileAddress(agent.baseUrl)} ${agent.apiKey}`;
    this.scope = createHash('sha256').update(pair).digest('hex').slice(0, 16);
  }

  /** One of Hermes' timestamps, in epoch milliseconds on this machine's clock. It is never in the future. */
  localTime(unixSeconds: number | undefined): number {
    const now = Date.now();
    if (unixSeconds === undefined) return now;
    // Either clock may have been set since that answer, which makes one of these too great.
    const ageMs = Math.min(now - this.ahead.wallMs, performance.now() - this.ahead.steadyMs) - unixSeconds * 1000;
    return now - Math.max(Math.round(ageMs), 0);
  }

  /** Never throws. */
  async call(path: string, call: Call): Promise<Reply> {
    try {
      const response = await this.open(path, call);
      this.compareClocks(Date.parse(response.headers.date ?? ''));
      return this.toReply(response, await text(response));
    } catch (error) {
      if (error instanceof TransportError && !error.didConnect) {
        const { code } = error.cause;
        return { status: 'unsent', code, problem: `Hermes cannot be reached (${code ?? error.message})` };
      }
      return { status: 'unanswered', problem: `Hermes did not answer (${messageOf(error)})` };
    }
  }

  /**
   * Each request has a connection of its own. On a reused one, a gateway that had gone away could not be told
   * from one that took the request and died, and every restart would make a create ambiguous.
   */
  open(path: string, { signal, body, headers, silenceMs = SILENCE_MS }: Call): Promise<IncomingMessage> {
    const url = new URL(this.agent.baseUrl.replace(/\/+$/, '') + path);
    const isSecure = url.protocol === 'https:';
    return new Promise((resolve, reject) => {
      let didConnect = false;
      const request = (isSecure ? https : http).request(url, {
        agent: false,
        signal,
        timeout: CONNECT_MS,
        method: body === undefined ? 'GET' : 'POST',
        headers: {
          authorization: `Bearer ${this.agent.apiKey}`,
          ...(body === undefined ? {} : { 'content-type': 'application/json' }),
          ...headers,
        },
      });
      request.on('socket', (socket) => {
        socket.once(isSecure ? 'secureConnect' : 'connect', () => {
          didConnect = true;
          socket.setTimeout(silenceMs);
        });
      });
      request.on('timeout', () => request.destroy(new Error('timed out')));
      request.on('error', (error) => reject(new TransportError(didConnect, error)));
      request.on('response', resolve);
      request.end(body);
    });
  }

  private compareClocks(theirsMs: number): void {
    if (Number.isNaN(theirsMs)) return;
    const wallMs = Date.now() - theirsMs;
    this.ahead = {
      wallMs: Math.abs(wallMs) >= LEAST_CLOCK_OFFSET_MS ? wallMs : 0,
      steadyMs: performance.now() - theirsMs - LEAST_CLOCK_OFFSET_MS,
    };
  }

  private toReply({ statusCode: status = 500, headers }: IncomingMessage, body: string): Reply {
    const json = parseJson(body);
    const error = apiErrorSchema.safeParse(json).data?.error;
    const said = truncate(maskSecrets(error?.message ?? body.trim(), [this.agent.apiKey]), 300);
    const advice = adviceOn(status, error !== undefined);
    return {
      status,
      json,
      code: error?.code,
      problem: `Hermes answered ${status}${said && ` (${said})`}${advice}`,
      retryAfterMs: Number(headers['retry-after']) * 1000 || undefined,
    };
  }
}

function adviceOn(status: number, isApiError: boolean): string {
  if (status === 401) return "; check the agent's apiKey";
  if (status === 404 && !isApiError) return "; check the agent's baseUrl, and that the gateway serves this profile";
  return '';
}

export function runPath(hermesRunId: string, action = ''): string {
  return `/v1/runs/${encodeURIComponent(hermesRunId)}${action && `/${action}`}`;
}
