import { ParallaxError, toError } from './errors.js';
import type { Parallax } from './generated/sdk.gen.js';
import type { ChannelStreamEventDto, RunStreamEventDto, StreamChannelData } from './generated/types.gen.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;

/** This is three missed keep-alives. A connection that a NAT has dropped never fails by itself. */
const SILENCE_MS = 45_000;

export interface FollowOptions {
  /** Ends the loop quietly. */
  signal?: AbortSignal;
  /** Called when the stream is lost, and when it is back. */
  onConnection?: (isConnected: boolean) => void;
}

/** To be passed on to a streaming method of the client. */
export interface StreamOptions {
  signal: AbortSignal;
  headers: { 'Last-Event-ID'?: string };
  fetch: typeof fetch;
  sseMaxRetryAttempts: number;
  onSseEvent: (event: { id?: string }) => void;
  onSseError: (error: unknown) => void;
}

/**
 * A stream's events, each once, across any number of connections, up to and including its `end`. The generated
 * methods alone take a proxy's close for the end, retry a refusal for ever and never notice a dead connection.
 */
export async function* followStream<Event extends { type: string }>(
  open: (options: StreamOptions) => Promise<{ stream: AsyncIterable<Event> }>,
  { signal, onConnection }: FollowOptions = {},
): AsyncGenerator<Event, void> {
  let lastId: string | undefined;
  let failures = 0;
  while (!signal?.aborted) {
    const connection = new AbortController();
    const cut = () => connection.abort();
    let failure: unknown;
    let silence = setTimeout(cut, SILENCE_MS);
    signal?.addEventListener('abort', cut);
    try {
      const { stream } = await open({
        signal: connection.signal,
        headers: lastId === undefined ? {} : { 'Last-Event-ID': lastId },
        sseMaxRetryAttempts: 1,
        fetch: async (request) => {
          const response = await fetch(request);
          if (!response.ok) throw toError(await response.json().catch(() => undefined), response, response.url);
          return response;
        },
        onSseError: (error) => (failure = error),
        onSseEvent: ({ id }) => {
          if (failures) onConnection?.(true);
          failures = 0;
          lastId = id ?? lastId;
          clearTimeout(silence);
          silence = setTimeout(cut, SILENCE_MS);
        },
      });
      for await (const event of stream) {
        yield event;
        if (event.type === 'end' || signal?.aborted) return;
      }
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener('abort', cut);
      cut();
    }
    if (isFinal(failure)) throw failure;
    if (signal?.aborted) return;
    if (!failures) onConnection?.(false);
    await new Promise((resolve) => setTimeout(resolve, Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS)));
  }
}

/** A run's transcript and state, from its start or from `after` a position, until it ends. */
export function followRun(
  api: Parallax,
  id: string,
  { after, ...options }: FollowOptions & { after?: number } = {},
): AsyncGenerator<RunStreamEventDto, void> {
  return followStream((stream) => api.streamRun({ ...stream, path: { id }, query: { after } }), options);
}

export type ListenOptions = FollowOptions & NonNullable<StreamChannelData['query']>;

/** A channel's messages: a catch-up, and then each new one once, until the signal. Each connection begins with `ready`. */
export function followChannel(
  api: Parallax,
  name: string,
  { signal, onConnection, ...query }: ListenOptions = {},
): AsyncGenerator<ChannelStreamEventDto, void> {
  return followStream((stream) => api.streamChannel({ ...stream, path: { name }, query }), { signal, onConnection });
}

function isFinal(failure: unknown): failure is ParallaxError {
  const status = failure instanceof ParallaxError ? failure.status : undefined;
  return status !== undefined && status < 500 && status !== 408 && status !== 429;
}
