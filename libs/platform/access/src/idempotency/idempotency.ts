import { createHash, createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { Database } from '#platform/database';
import { conflict, invalid, Refusal } from '#platform/http';
import type { Caller } from '../caller.js';
import { Vault } from '../vault.js';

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

export const KEY_LIFETIME_HOURS = 24;

const CLEAN_UP_EVERY_MS = 60_000;
const MOST_REMOVED_AT_ONCE = 5000;

export interface Answered {
  answer: unknown;
  isReplay: boolean;
}

/**
 * Remembers the answers to calls that came with a key, so that a repeat gets the first answer and does nothing.
 * A call and its answer may both hold secrets, so only a keyed hash of the call is stored, and the answer is sealed.
 */
@Injectable()
export class Idempotency {
  private readonly fingerprintKey: Buffer;
  private cleanedAt = -Infinity;

  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
  ) {
    this.fingerprintKey = vault.derive('idempotency fingerprints', 32);
  }

  /**
   * Runs `work` in the transaction that stores its answer, so after a crash either both exist or neither does.
   * A concurrent repeat, on any replica, waits at the key's row until that transaction ends.
   */
  once(call: KeyedCall, work: () => Promise<unknown>): Promise<Answered> {
    return this.db.transaction(async () => (await this.claim(call)) ?? this.store(call, await work()));
  }

  /**
   * Like `once`, for work that cannot be one transaction, such as work that waits for a runner. A repeat that comes
   * before the answer is stored runs `work` again, so `work` must be safe to repeat. All callers get the answer that
   * was stored first.
   */
  async onceInSteps(call: KeyedCall, work: () => Promise<unknown>): Promise<Answered> {
    const earlier = await this.claim(call);
    if (earlier) return earlier;
    const answer = await work().catch(async (error: unknown) => {
      const didNothing = error instanceof Refusal && ['invalid', 'not-found'].includes(error.kind);
      if (didNothing) await this.db.sql`DELETE FROM idempotency_keys WHERE id = ${call.id} AND sealed_answer IS NULL`;
      throw error;
    });
    return this.once(call, () => Promise.resolve(answer));
  }

  /** Binds the key to this call and locks its row. Returns the stored answer, if there is one. */
  private async claim({ id, asked }: KeyedCall): Promise<Answered | undefined> {
    const fingerprint = createHmac('sha256', this.fingerprintKey).update(asked).digest('hex');
    const stored = await this.db.one<{ fingerprint: string; sealedAnswer: string | null }>`
      INSERT INTO idempotency_keys AS k (id, fingerprint, expires_at)
      VALUES (${id}, ${fingerprint}, now() + ${KEY_LIFETIME_HOURS} * interval '1 hour')
      ON CONFLICT (id) DO UPDATE SET
        fingerprint = CASE WHEN k.expires_at > now() THEN k.fingerprint ELSE excluded.fingerprint END,
        sealed_answer = CASE WHEN k.expires_at > now() THEN k.sealed_answer END,
        expires_at = CASE WHEN k.expires_at > now() THEN k.expires_at ELSE excluded.expires_at END
      RETURNING fingerprint, sealed_answer`;
    const text = stored.sealedAnswer && this.vault.open(stored.sealedAnswer);
    if (text === undefined) {
      throw conflict(
        'idempotency_answer_unreadable',
        `A call with this ${KEY_HEADER} was carried out, but its answer is stored under another PARALLAX_SECRET_KEY.`,
      );
    }
    if (stored.fingerprint !== fingerprint) {
      throw conflict(
        'idempotency_key_reused',
        `This ${KEY_HEADER} was used for a call with another path, query or body. Give each new call a new key.`,
      );
    }
    return text ? { answer: JSON.parse(text), isReplay: true } : undefined;
  }

  private async store({ id }: KeyedCall, answer: unknown): Promise<Answered> {
    const sealed = this.vault.seal(JSON.stringify(answer));
    await this.db.sql`UPDATE idempotency_keys SET sealed_answer = ${sealed} WHERE id = ${id}`;
    return { answer, isReplay: false };
  }

  /** Removes the keys that have expired. */
  async sweep(): Promise<void> {
    if (performance.now() - this.cleanedAt < CLEAN_UP_EVERY_MS) return;
    const removed = await this.db.sql`
      DELETE FROM idempotency_keys WHERE id IN (
        SELECT id FROM idempotency_keys WHERE expires_at <= now() LIMIT ${MOST_REMOVED_AT_ONCE} FOR UPDATE SKIP LOCKED)
      RETURNING 1`;
    if (removed.length < MOST_REMOVED_AT_ONCE) this.cleanedAt = performance.now();
  }
}
