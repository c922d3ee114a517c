import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import type { Transport } from '#sdk';

/** Longer than the time between two heartbeats, and shorter than the server keeps an idle connection. */
const KEPT_ALIVE_MS = 60_000;

/** The default agent's options are kept, since they hold the proxy that newer versions of Node can be told to use. */
function clientOf({ request, Agent, globalAgent }: typeof http | typeof https) {
  const { options } = globalAgent as { options?: object };
  return { request, agent: new Agent({ ...options, keepAlive: true, timeout: KEPT_ALIVE_MS }) };
}

/** Uses Node's own client and its kept-alive connections, since `fetch` costs several times as much CPU for each call. */
export function httpTransport(apiKey: string): Transport {
  const headers = {
    authorization: `Bearer ${apiKey}`,
    'content-type': 'application/json',
    'user-agent': 'parallax-runner',
  };
  const [plain, secure] = [clientOf(http), clientOf(https)];
  return async ({ method, url, body, signal }) => {
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const address = new URL(url);
        const { request, agent } = address.protocol === 'https:' ? secure : plain;
        request(address, { agent, method, headers, signal }, resolve).on('error', reject).end(body);
      });
      return {
        status: response.statusCode ?? 500,
        statusText: response.statusMessage ?? '',
        text: await text(response),
      };
    } catch (cause) {
      // The SDK looks for the system's code, such as ECONNREFUSED, in an error's cause.
      throw signal?.aborted ? new Error('no answer in time') : new Error('The request failed.', { cause });
    }
  };
}
