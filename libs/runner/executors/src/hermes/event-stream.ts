import { createParser } from 'eventsource-parser';
import { parseJson } from '../lenient.js';
import { Backoff, waitAtMost, Wakeup } from '../timing.js';
import { runPath, type Gateway } from './gateway.js';
import { eventSchema, isTerminalEvent, type WireEvent } from './wire.js';

/** Hermes sends a keepalive at least every 30 s. */
const SILENCE_MS = 75_000;
const LARGEST_EVENT = 16 * 1024 * 1024;

/** How long a result waits for a stream that lags behind the poll. */
const DRAIN_MS = 1500;

/** A run's events, each delivered once, for as long as Hermes will serve them. Nothing depends on their arrival. */
export class EventStream {
  /** The terminal event. In dialect C, the only place that says why a run failed. */
  last?: WireEvent;
  /** Hermes no longer has the stream, so the transcript stops short. */
  isGone = false;
  private isDraining = false;
  private readonly closing = new AbortController();
  private readonly retry = new Wakeup();
  private readonly reading: Promise<void>;

  constructor(
    private readonly gateway: Gateway,
    private readonly hermesRunId: string,
    private cursor: string | undefined,
    private readonly onEvent: (event: WireEvent, cursor: string | undefined) => void,
  ) {
    this.reading = this.keepReading();
  }

  /** Reads what is left of a run that is over. */
  async drain(): Promise<void> {
    this.isDraining = true;
    this.retry.wake();
    await waitAtMost(DRAIN_MS, this.reading);
    await this.close();
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.retry.wake();
    await this.reading;
  }

  private async keepReading(): Promise<void> {
    const backoff = new Backoff();
    while (!this.closing.signal.aborted) {
      const { cursor, isDraining } = this;
      await this.read().catch(() => undefined);
      const didAdvance = this.cursor !== cursor;
      if (this.last || this.isGone || (isDraining && !didAdvance)) return;
      if (didAdvance) backoff.reset();
      if (!this.isDraining) await this.retry.wait(backoff.next());
    }
  }

  private async read(): Promise<void> {
    const response = await this.gateway.open(runPath(this.hermesRunId, 'events'), {
      signal: this.closing.signal,
      silenceMs: SILENCE_MS,
      headers: { accept: 'text/event-stream', ...(this.cursor ? { 'last-event-id': this.cursor } : {}) },
    });
    if (response.statusCode !== 200) {
      this.isGone = response.statusCode === 404;
      response.destroy();
      return;
    }
    const parser = createParser({ maxBufferSize: LARGEST_EVENT, onEvent: ({ id, data }) => this.deliver(id, data) });
    for await (const chunk of response.setEncoding('utf8')) {
      parser.feed(chunk as string);
      // The socket may stay open after the terminal event.
      if (this.last) return;
    }
  }

  private deliver(id: string | undefined, data: string): void {
    const event = eventSchema.safeParse(parseJson(data)).data;
    if (!event || this.last || Number(id) <= Number(this.cursor)) return;
    this.cursor = id ?? this.cursor;
    if (isTerminalEvent(event)) this.last = event;
    this.onEvent(event, this.cursor);
  }
}
