import { Injectable, Logger } from '@nestjs/common';
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { TooManyRequests } from '#platform/http';

export const MOST_FAILURES = 20;
const WINDOW_MS = 60_000;

/** Whether brute force could find this key. That is never true of a key that Parallax made. */
export function isGuessable(key: string): boolean {
  const chosen = key.replace(/^prx_[a-z]{3}_/, '');
  return chosen.length < 32 || new Set(chosen).size < 8;
}

/** One IPv6 customer has a whole /64 to pick addresses from. */
function networkOf(address: string): string {
  if (!ipaddr.IPv6.isValid(address)) return address;
  return `${ipaddr.IPv6.parse(address).toNormalizedString().split(':', 4).join(':')}::/64`;
}

export interface Attempt {
  address: string;
  key: string;
  /** The id of the stored key that matched. A revoked key counts too, since presenting one is not a guess. */
  keyId: string | undefined;
}

/** A port to the metrics. */
export abstract class UnknownKeyCounter {
  abstract countUnknownKey(): void;
}

/**
 * Limits how many unknown keys one address may try. A strong key still passes from a limited address. A guessable key
 * passes only if it has worked from there before, since otherwise a guesser could still tell a hit from a miss. The
 * counts are kept in memory, so that a stranger's requests write nothing to the database.
 */
@Injectable()
export class GuessLimit {
  private readonly logger = new Logger(GuessLimit.name);
  private readonly windows = new LRUCache<string, { failures: number; endsAt: number }>({ max: 10_000 });
  private readonly knownGood = new LRUCache<string, true>({ max: 1000 });

  constructor(private readonly counter: UnknownKeyCounter) {}

  /** Throws when the attempt must not be answered. It never waits, so a burst of guesses cannot outrun the count. */
  admit({ address, key, keyId }: Attempt, now = performance.now()): void {
    if (keyId && !isGuessable(key)) return;
    const network = networkOf(address);
    if (keyId && this.knownGood.get(`${network} ${keyId}`)) return;
    if (!keyId) this.counter.countUnknownKey();

    const open = this.windows.get(network);
    const window = open && open.endsAt > now ? open : { failures: 0, endsAt: now + WINDOW_MS };
    if (window.failures >= MOST_FAILURES) {
      const seconds = Math.ceil((window.endsAt - now) / 1000);
      const message = `Too many unknown keys have come from this address. Check the key, and try again in ${seconds} s.`;
      throw new TooManyRequests('too_many_failures', message, seconds);
    }
    if (keyId) return void this.knownGood.set(`${network} ${keyId}`, true);
    this.windows.set(network, window);
    if (++window.failures === MOST_FAILURES) {
      this.logger.warn(`${network} has sent ${MOST_FAILURES} unknown keys within a minute. More are answered 429.`);
    }
  }
}
