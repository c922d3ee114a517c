import { hasChecks, type Terms } from '#rules';
import type { Card } from './card.js';

/** A check's name, and the names of the checks that include it. */
function namesCovering(name: string): string[] {
  if (name.startsWith('gate:')) return [name, 'gates', 'auto'];
  if (name === 'diff' || name === 'gates') return [name, 'auto'];
  return name === 'pull-request' ? [name, 'pull-request-checks'] : [name];
}

/** The reviewer is one check among the others. */
export const checksOf = ({ verify = [], reviewer }: Terms) => [...verify, ...(reviewer ? ['reviewer'] : [])];

/** The checks that a round did not pass, and that the card no longer has. */
export function removedChecks({ execution, unmetChecks }: Pick<Card, 'execution' | 'unmetChecks'>): string[] {
  const present = checksOf(execution);
  const isKept = (name: string) =>
    name === 'claims' ? present.length > 0 : namesCovering(name).some((other) => present.includes(other));
  return unmetChecks.filter((name) => !isKept(name));
}

export const lacksEvidence = (card: Pick<Card, 'execution' | 'verdict' | 'unmetChecks'>) =>
  (hasChecks(card.execution) && card.verdict !== 'verified') || removedChecks(card).length > 0;

/** A done card is shown as it was when it became done, whatever checks it has gained or lost since. */
export const isHeldToChecks = (card: Card) =>
  card.column === 'done'
    ? !!card.override || card.verdict === 'verified'
    : hasChecks(card.execution) || removedChecks(card).length > 0;
