import type { IncomingMessage } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Refusal } from '#rules';
import { bodyTooLarge } from './request-guards.js';

/** Nearly every real delivery is smaller. Such a body is dropped only when no larger one is left. */
const SMALL_BYTES = 64 * 1024;

/** What a chunk costs beside its bytes, so that a body sent a byte at a time is counted at its real size. */
const CHUNK_OVERHEAD_BYTES = 512;

interface Body {
  /** This becomes undefined when the body is dropped. */
  chunks: Buffer[] | undefined;
  cost: number;
}

export interface ReadOptions {
  /** Gets every byte, kept or not, so that a signature can be checked either way. */
  onChunk: (chunk: Buffer) => void;
  /** Set this for a sender that has already proved genuine. Its body is never dropped. */
  isTrusted?: boolean;
}

/**
 * Reads bodies whose sender is not known yet, within one budget of memory for all of them. Nobody waits for room, because
 * slow senders could then hold everyone up. Instead the bytes of the oldest body are dropped, and its reading goes on.
 */
export class UnverifiedBodies {
  private readonly small = new Set<Body>();
  private readonly large = new Set<Body>();
  private cost = 0;

  constructor(private readonly limits: { eachBytes: number; allBytes: number }) {}

  /** Refuses, from the headers alone, a body that is too large or compressed. */
  assertAcceptable({ headers }: IncomingMessage): void {
    if (Number(headers['content-length']) > this.limits.eachBytes) throw bodyTooLarge(this.limits.eachBytes);
    if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
      throw new Refusal(
        'invalid',
        'compressed_body',
        'The body must be sent as it was signed, with no Content-Encoding.',
      );
    }
  }

  /** The body's chunks, or undefined if they were dropped to make room. */
  async read(request: IncomingMessage, { onChunk, isTrusted }: ReadOptions): Promise<Buffer[] | undefined> {
    const body: Body = { chunks: [], cost: 0 };
    let size = 0;
    try {
      // The connection has to outlive a refusal, or the sender would not get it.
      for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > this.limits.eachBytes) throw bodyTooLarge(this.limits.eachBytes);
        onChunk(chunk);
        body.chunks?.push(chunk);
        if (body.chunks && !isTrusted) this.charge(body, chunk.length + CHUNK_OVERHEAD_BYTES);
        // Large bodies take turns with other requests.
        if (size > SMALL_BYTES) await nextTurn();
      }
      return body.chunks;
    } catch (error) {
      throw request.readableAborted ? new Refusal('invalid', 'body_cut_off', 'The body was cut off.') : error;
    } finally {
      this.drop(body);
      request.resume();
    }
  }

  private charge(body: Body, cost: number): void {
    body.cost += cost;
    this.cost += cost;
    if (body.cost > SMALL_BYTES) this.small.delete(body);
    (body.cost > SMALL_BYTES ? this.large : this.small).add(body);
    for (const oldestFirst of [this.large, this.small]) {
      for (const oldest of oldestFirst) {
        if (this.cost <= this.limits.allBytes) return;
        this.drop(oldest);
      }
    }
  }

  private drop(body: Body): void {
    this.small.delete(body);
    this.large.delete(body);
    this.cost -= body.cost;
    body.cost = 0;
    body.chunks = undefined;
  }
}
