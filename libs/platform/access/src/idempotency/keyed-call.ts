import { createHash } from 'node:crypto';
import type { Request } from 'express';
import { invalid } from '#platform/http';
import type { Caller } from '../caller.js';

export const KEY_HEADER = 'Idempotency-Key';
export const REPLAYED_HEADER = 'Idempotency-Replayed';
export const LONGEST_KEY = 255;
export const KEY_PATTERN = /^[!-~]+$/;

/** A call that came with an `Idempotency-Key`. */
export interface KeyedCall {
  /** A hash of the caller and the key, so no caller can reach another's answer. */
  id: string;
  /** What was asked, as JSON. A repeat must ask the same. */
  asked: string;
}

/** A client may write an object's fields in another order when it repeats a call. */
function sortingFields(_name: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Undefined when the request has no key. */
export function keyedCallOf(request: Request, what: unknown): KeyedCall | undefined {
  const key = request.get(KEY_HEADER);
  if (key === undefined) return undefined;
  if (key.length > LONGEST_KEY || !KEY_PATTERN.test(key)) {
    throw invalid([{ path: [KEY_HEADER], message: `must be 1 to ${LONGEST_KEY} ASCII characters, without spaces` }]);
  }
  const asked = JSON.stringify(what, sortingFields);
  // Signing in has no caller yet. The code in its body says who is asking.
  const owner = (request.user as Caller | undefined)?.keyId ?? asked;
  return { id: createHash('sha256').update(`${key} ${owner}`).digest('hex'), asked };
}
