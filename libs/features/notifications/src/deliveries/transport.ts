import { VERSION } from '#platform/config';
import type { Fetch } from '#platform/http';
import { cleanText, fetchFailureOf, truncate } from '#rules';
import type { Destination, Target } from '../destinations/destination.entity.js';
import type { Delivery } from './delivery.entity.js';

export const ANSWER_WITHIN_MS = 15_000;

/** What came of sending once. */
export interface SendResult {
  httpStatus: number | null;
  /** Null when the message landed. */
  error: string | null;
  /** When to send the message again. Without this, an error is final. */
  retryInMs?: number;
  /** How long the destination is to be left alone. */
  restMs?: number;
  /** The receiver has asked for no more messages. */
  isGone?: boolean;
}

/** The part of a delivery that sending needs. */
export type OutgoingMessage<Payload extends object = object> = Pick<
  Delivery<Payload>,
  'id' | 'payload' | 'folded' | 'failures'
>;

/** Sends messages to one kind of destination. */
export interface Transport {
  /** A delivery that still fails this long after it was queued has failed for good. */
  readonly giveUpAfterMs: number;
  send(destination: Destination, target: Target, delivery: OutgoingMessage): Promise<SendResult>;
}

export type Answer =
  { status: number; text: string; retryAfterMs: number | undefined } | { status: null; error: string };

const LONGEST_RETRY_AFTER_MS = 3_600_000;

function waitAskedBy(retryAfter: string | null): number | undefined {
  const waitMs = /^\d+$/.test(retryAfter ?? '') ? Number(retryAfter) * 1000 : Date.parse(retryAfter ?? '') - Date.now();
  return waitMs >= 0 ? Math.min(waitMs, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** Follows no redirect, and reads only the start of the answer, however long that is. */
export async function post(send: Fetch, url: string, body: string, headers: object = {}): Promise<Answer> {
  try {
    const response = await send(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': `parallax/${VERSION}`, ...headers },
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    const start = await reader?.read().catch(() => undefined);
    void reader?.cancel().catch(() => undefined);
    const text = cleanText(truncate(start?.value?.trim() ?? '', 200));
    return { status: response.status, text, retryAfterMs: waitAskedBy(response.headers.get('retry-after')) };
  } catch (error) {
    return { status: null, error: `No answer from ${new URL(url).host}: ${fetchFailureOf(error)}` };
  }
}
