import { stripVTControlCharacters } from 'node:util';
import { cleanText, fetchFailureOf, truncate } from '#rules';
import { MAX_LOG_LENGTH, type CheckLog } from './forge.js';
import { TrackerError } from './tracker-error.js';
import type { RateLimitedClient } from './tracker.js';

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 3;

/** Of a log, so many bytes are read at most, and so many of the last are kept. */
const LOG_BYTES = { read: 100 * 2 ** 20, kept: 4 * 2 ** 20 };

export type Fetcher = Pick<RateLimitedClient, 'fetch'>;

/** The limit covers the reading of the answer's body too. */
export function timedFetch(client: Fetcher, url: string, init: RequestInit, limitMs: number): Promise<Response> {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error(`no answer in ${limitMs / 1000} s`)), limitMs).unref();
  init.signal?.throwIfAborted();
  init.signal?.addEventListener('abort', () => controller.abort(), { once: true });
  return client.fetch(url, { ...init, signal: controller.signal });
}

/**
 * Streams a file through the project's guarded fetch. `authorization` goes to `url` alone, never after a redirect.
 * Errors name only the host, since the rest of a signed link is a secret.
 */
export async function* download(client: Fetcher, url: URL, authorization?: string): AsyncGenerator<Uint8Array> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(new Error(`it took over ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  try {
    const { body } = await follow(client, url, authorization, controller.signal);
    if (body) yield* body as AsyncIterable<Uint8Array>;
  } catch (error) {
    if (error instanceof TrackerError) throw error;
    const said = cleanText(truncate(fetchFailureOf(error).replace(/\?\S+/g, ''), 300));
    throw new TrackerError('transient', `Cannot download from ${url.host}: ${said}`);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}

async function follow(client: Fetcher, first: URL, authorization: string | undefined, signal: AbortSignal) {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const headers: Record<string, string> = authorization && !redirects ? { authorization } : {};
    const response = await client.fetch(url.href, { headers, redirect: 'manual', signal });
    if (response.ok) return response;
    const { status } = response;
    const location = status < 400 && response.headers.get('location');
    if (!location) {
      const kind = status >= 500 || status === 429 ? 'transient' : 'permanent';
      throw new TrackerError(kind, `${url.host} answered ${status}.`, { status });
    }
    url = new URL(location, url);
    if (url.protocol !== 'https:' && url.origin !== first.origin)
      throw new TrackerError('permanent', `${first.host} redirected to an address that is not HTTPS.`);
  }
  throw new TrackerError('permanent', `${first.host} redirected more than ${MAX_REDIRECTS} times.`);
}

/** Keeps the end of a log, where its failure is, without ever holding a long one in memory. */
export async function readLogTail(chunks: AsyncIterable<Uint8Array>): Promise<CheckLog> {
  const kept: Uint8Array[] = [];
  let [keptBytes, readBytes] = [0, 0];
  for await (const chunk of chunks) {
    kept.push(chunk);
    keptBytes += chunk.length;
    readBytes += chunk.length;
    while (keptBytes - kept[0]!.length >= LOG_BYTES.kept) keptBytes -= kept.shift()!.length;
    if (readBytes >= LOG_BYTES.read) break;
  }
  return { text: new TextDecoder().decode(Buffer.concat(kept)), isCut: keptBytes < readBytes };
}

/** The last `MAX_LOG_LENGTH` characters, as plain text that can be stored. */
export function toCheckLog(raw: string, wasCut = false): CheckLog {
  const end = raw.trimEnd().slice(-MAX_LOG_LENGTH);
  return {
    text: cleanText(stripVTControlCharacters(end)).replaceAll('\r\n', '\n'),
    isCut: wasCut || raw.trimEnd().length > end.length,
  };
}
