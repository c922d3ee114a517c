import type { Run } from '#domain/runs';
import { isDue, type Card } from '#features/board';
import { conflict, Refusal } from '#platform/http';
import { cardRef, normalizeName, type CardColumn, type Terms, type CardInput } from '#rules';

const pushes = ({ lane }: Terms = {}) => !!(lane?.push || lane?.pullRequest);

/**
 * The terms of a card that a run opens. It has at least the checks of the card that is being split, stays in the run's
 * repository and never pushes. One that the agent gives itself also keeps the run's contract, and stays read-only.
 */
export function termsOfNewCard(run: Run, own: Card | undefined, { assignee, verify, reviewer }: CardInput): Terms {
  const { contract, lane } = run.execution;
  const isForItself = normalizeName(assignee ?? '') === normalizeName(run.agentProfile);
  // A review runs under no contract but its agent's own.
  if (contract && normalizeName(own?.execution.reviewer ?? reviewer ?? '') === normalizeName(run.agentProfile))
    throw new Refusal(
      'forbidden',
      'needs_a_person',
      'A run that has a contract cannot make its own agent the reviewer.',
    );
  const checks = [...new Set([...(own?.execution.verify ?? []), ...(verify ?? [])])];
  const repository = lane?.repository ?? own?.execution.lane?.repository;
  const readOnly = (isForItself && lane?.readOnly) || undefined;
  return {
    verify: checks.length ? checks : undefined,
    reviewer: own?.execution.reviewer ?? reviewer,
    contract: isForItself ? contract : undefined,
    lane: repository || readOnly ? { repository, readOnly } : undefined,
  };
}

/** Adds rules for agents to the board's own, which keeps every run from moving a card into or out of done. */
export function assertAgentMayMove(run: Run, card: Card, to: CardColumn): void {
  if (to === 'done' || card.column === 'done') return;
  const ref = cardRef(card.number);
  if (card.runId) {
    const message =
      card.itemId === run.itemId
        ? `Moving ${ref} would cancel the run on it. It goes to review by itself when that ends.`
        : `${ref} is being worked on, and only a person stops that.`;
    throw conflict('card_is_running', message);
  }
  const waits = isDue(card) || (card.column === 'todo' && card.standing);
  if (waits && card.origin !== run.id)
    throw conflict('card_is_waiting', `${ref} waits for its assignee, and only a person takes it out of the line.`);
  if (to !== 'todo') return;

  const mayBeItself = !!card.assignee && (card.assignee.agent ?? run.agentProfile) === run.agentProfile;
  const isRestricted = !!(run.execution.contract ?? run.execution.lane?.readOnly);
  if ((pushes(card.execution) && !pushes(run.execution.terms)) || (mayBeItself && isRestricted)) {
    const message = `A round of ${ref} could do what this run may not, so only a person asks for one.`;
    throw new Refusal('forbidden', 'needs_a_person', message);
  }
}
