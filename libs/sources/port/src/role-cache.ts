import { LRUCache } from 'lru-cache';
import { normalizeName } from '#rules';
import type { Vetting } from './tracker.js';

/** An untrusted account is checked again sooner, so that someone who was just given a role is not kept waiting. */
const REMEMBER_MS = { trusted: 5 * 60_000, untrusted: 30_000 };

/** Makes `Vetting.isTrusted` from a function that asks the tracker. */
export function rememberingRoles(lookUp: Vetting['isTrusted']): Vetting['isTrusted'] {
  const roles = new LRUCache<string, boolean>({ max: 5000, ttl: REMEMBER_MS.trusted });
  return async (login) => {
    const known = roles.get(normalizeName(login));
    if (known !== undefined) return known;
    const trusted = await lookUp(login);
    roles.set(normalizeName(login), trusted, { ttl: trusted ? REMEMBER_MS.trusted : REMEMBER_MS.untrusted });
    return trusted;
  };
}
