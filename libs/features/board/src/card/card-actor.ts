import type { Run } from '#domain/runs';
import { PARALLAX } from '#platform/events';
import { conflict, Refusal } from '#platform/http';
import { cardRef, type CardColumn } from '#rules';
import type { Card } from './card.js';
import { lacksEvidence, removedChecks } from './evidence.js';

/** Who changes a card. */
export interface CardActor {
  /** `merge` is the merge of the card's pull request. */
  kind: 'person' | 'run' | 'parallax' | 'merge';
  actor: string;
  cause: string;
  /** The run that makes the change. The change counts as its own, and extends its chain. */
  run?: Pick<Run, 'id' | 'depth' | 'routeId'>;
}

export const personActor = (actor: string): CardActor => ({ kind: 'person', actor, cause: 'api' });

export const runActor = (run: NonNullable<CardActor['run']> & Pick<Run, 'agentProfile'>, cause: string): CardActor => ({
  kind: 'run',
  actor: run.agentProfile,
  cause,
  run,
});

export const SCHEDULE_ACTOR: CardActor = { kind: 'parallax', actor: PARALLAX, cause: 'schedule' };

/** Checks who may move a card where. Every move comes through here. For a new card, `card` is undefined. */
export function assertMayMove({ kind }: CardActor, card: Card | undefined, to: CardColumn): void {
  if (kind === 'person' || (kind === 'merge' && to === 'done')) return;
  if (to === 'done') throw new Refusal('forbidden', 'needs_a_person', 'Only a person moves a card to done.');
  if (card?.column === 'done') {
    throw new Refusal('forbidden', 'needs_a_person', `${cardRef(card.number)} is done, and only a person reopens it.`);
  }
}

/** Keeps a card out of done until its checks have passed, which also keeps its children blocked. */
export function assertHasEvidence(card: Pick<Card, 'number' | 'execution' | 'verdict' | 'unmetChecks'>): void {
  if (!lacksEvidence(card)) return;
  const found = card.verdict === 'failed' ? 'its last round failed them' : 'no round has passed them';
  const removed = removedChecks(card).join(', ');
  const why = removed ? `had checks that were removed before it passed them: ${removed}` : `has checks, and ${found}`;
  throw conflict(
    'needs_evidence',
    `${cardRef(card.number)} ${why}. To call it done anyway, give a reason to override.`,
  );
}
