import { once } from 'node:events';
import { applyDecorators, Logger, type Type } from '@nestjs/common';
import { ApiExtraModels, ApiHeader, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import { invalid, messageOf } from '#rules';
import { schemaRef } from './field.js';
import { REFUSED } from './operation.js';
import { whenWaitIsOver } from './requests-under-way.js';

const KEEP_ALIVE_MS = 15_000;

/** A client that takes no bytes for this long is cut off. It can resume. */
const STALLED_MS = 60_000;

const logger = new Logger('EventStream');

export interface StreamedEvent {
  /** What a client that has this event sends as `Last-Event-ID`. */
  id?: number;
  /** `type` is also the event's name. */
  data: { type: string };
}

/** A stream can outlast the key that opened it. */
export interface StreamAccess {
  isAllowed(): Promise<boolean>;
  /** Calls `recheck` when the answer may have changed. Returns the function that unsubscribes. */
  subscribe(recheck: () => void): () => void;
}

export interface EventSource {
  /** Calls `wake` when there may be something new. Returns the function that unsubscribes. */
  subscribe(wake: () => void): () => void;
  /** Yields what is new since the last call, as fast as the client takes it. An `end` event closes the stream. */
  read(): AsyncIterable<StreamedEvent>;
  /** It is asked at the start, at each keep-alive and whenever it says so. */
  access: StreamAccess;
  onKeepAlive?(): Promise<unknown>;
}

/** `Operation`, for an endpoint that answers with `serveEvents`. `type` describes each event's data. */
export function StreamOperation(summary: string, type: Type, description?: string): MethodDecorator {
  const content = { 'text/event-stream': { schema: schemaRef(type.name) } };
  return applyDecorators(
    ApiOperation({ summary, description }),
    ApiHeader({ name: 'Last-Event-ID', required: false, description: 'Resumes after the event with this id.' }),
    ApiExtraModels(type),
    ApiResponse({ status: 200, description: 'Server-sent events.', content }),
    REFUSED,
  );
}

/** Where the client asks to resume. */
export function lastEventId({ req }: Response): number | undefined {
  const id = req.header('last-event-id');
  if (!id) return undefined;
  if (/^\d{1,15}$/.test(id)) return Number(id);
  throw invalid([{ path: ['Last-Event-ID'], message: 'is not the id of an event of this stream' }]);
}

/** Sends server-sent events until the source ends or the client leaves. Refuse the request before calling this. */
export async function serveEvents(response: Response, source: EventSource, keepAliveMs = KEEP_ALIVE_MS): Promise<void> {
  response.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    // These two headers keep proxies from buffering events.
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
  });
  if (response.req.method === 'HEAD') return void response.end();

  let wake = () => {};
  let isKeepAliveDue = false;
  const unsubscribe = source.subscribe(() => wake());
  // The check runs beside the loop, which may be waiting for a slow client.
  const checkAccess = async () => {
    if (!(await source.access.isAllowed().catch(() => false))) response.destroy();
  };
  let checked: Promise<unknown> = Promise.resolve();
  const stopChecking = source.access.subscribe(() => void (checked = checked.then(checkAccess)));
  const keepAlive = setInterval(() => ((isKeepAliveDue = true), wake()), keepAliveMs);
  // The connection is broken rather than ended, so that the client resumes.
  whenWaitIsOver(response, () => response.destroy());
  response.once('close', () => wake());
  try {
    await write(response, ': open\n\n');
    await checkAccess();
    while (!response.destroyed) {
      // The promise is made before the read, so that a signal sent during the read is not missed.
      const woken = new Promise<void>((resolve) => (wake = resolve));
      if (isKeepAliveDue) {
        isKeepAliveDue = false;
        await source.onKeepAlive?.();
        await checkAccess();
        if (response.destroyed) return;
        await write(response, ': keep-alive\n\n');
      }
      for await (const event of source.read()) {
        // What happened after a key ended must not overtake the check of that key.
        await checked;
        if (response.destroyed) return;
        await write(response, frameOf(event));
        if (event.data.type === 'end' || response.closed) return void response.end();
      }
      await woken;
    }
  } catch (error) {
    if (!response.closed) logger.warn(`${response.req.path} was cut short: ${messageOf(error)}`);
    response.destroy();
  } finally {
    clearInterval(keepAlive);
    stopChecking();
    unsubscribe();
  }
}

function frameOf({ id, data }: StreamedEvent): string {
  return `${id === undefined ? '' : `id: ${id}\n`}event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
}

async function write(response: Response, text: string): Promise<void> {
  if (response.closed || response.write(text)) return;
  const settled = new AbortController();
  const stalled = setTimeout(() => response.destroy(), STALLED_MS);
  try {
    await Promise.race(['drain', 'close'].map((event) => once(response, event, { signal: settled.signal })));
  } finally {
    clearTimeout(stalled);
    settled.abort();
  }
}
