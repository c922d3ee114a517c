import type { Findings } from '#domain/runs';
import { faultsIn } from '#rules';
import { looksLikeTest } from './claim-lookup.js';

/** Whether the agent can mend every failed check, and some fault is its own and not the base's. */
export function isWorthAFix({ checks, gates, claims }: Pick<Findings, 'checks' | 'gates' | 'claims'>): boolean {
  if (checks.some(({ passed, isFinal }) => !passed && isFinal)) return false;
  // "The tests pass" is then refuted by that gate, which no fix would change.
  const doTestsFailOnBase = gates.some((gate) => gate.failsOnBase && looksLikeTest(gate));
  const own = {
    checks,
    gates: gates.filter(({ failsOnBase }) => !failsOnBase),
    claims: claims.filter(({ kind }) => kind !== 'tests' || !doTestsFailOnBase),
  };
  return faultsIn(own).length > 0;
}
