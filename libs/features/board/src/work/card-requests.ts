import { Injectable } from '@nestjs/common';
import { Requests, type WorkRequest } from '#pipeline/agent-lock';
import { BOARD } from '#rules';
import { isSameAssignee, type Assignee } from '../card/card-events.js';
import type { LockedCard } from '../card/card-streams.js';
import { isDue, type Card } from '../card/card.js';
import { Dependencies, describeBlock } from '../card/dependencies.js';
import type { CardActor } from '../card/card-actor.js';
import { CardLanes } from './card-lanes.js';

/** A round of a card for its assignee. The prompt is made at its turn, from the card as it is then. */
export interface CardWork {
  kind: 'card';
  assignee: Assignee;
  /** Its run's trigger. */
  type: 'ticket' | 'schedule';
}

export const isCardRequest = (request: WorkRequest): request is WorkRequest<CardWork> => request.work.kind === 'card';

/** Keeps one request in the line for a card that is ready, and none for a card that is not. */
@Injectable()
export class CardRequests {
  constructor(
    private readonly requests: Requests,
    private readonly lanes: CardLanes,
    private readonly dependencies: Dependencies,
  ) {}

  async reconcile({ card, item }: LockedCard, { actor }: CardActor): Promise<void> {
    const { orgId, title, assignee, wanted } = card;
    const open = await this.requests.openFor([item.id]);
    if (!open.length && !isDue(card)) return;
    const blockers = await this.dependencies.blockersOf(card);
    const obstacle = obstacleTo(card, blockers);
    const kept = obstacle
      ? undefined
      : open.filter(isCardRequest).find(({ work }) => isSameAssignee(work.assignee, assignee));

    for (const request of open) {
      if (request === kept || !(isCardRequest(request) || card.archived)) continue;
      await this.requests.drop(orgId, request, obstacle ?? 'the card was reassigned', { actor, cause: BOARD });
    }
    if (!blockers.length && open.some(({ deferredFor }) => deferredFor === 'card-blocked'))
      await this.requests.resume(orgId, item.key);
    if (kept && kept.title !== title) await this.requests.update({ ...kept, title });
    if (kept || obstacle || !assignee || !wanted) return;

    await this.requests.add<CardWork>({
      orgId,
      title,
      projectId: item.snapshot.projectId,
      itemId: item.id,
      itemKey: item.key,
      ref: item.snapshot.ref,
      target: assignee.agent === null ? null : { profile: assignee.agent },
      runnerId: assignee.agent === null ? assignee.runnerId : await this.lanes.runnerFor(card, assignee.agent),
      eventId: wanted.eventId,
      depth: wanted.depth + 1,
      work: { kind: 'card', assignee, type: wanted.bySchedule ? 'schedule' : 'ticket' },
    });
  }
}

/** Why the card is not ready, if it is not. */
export function obstacleTo(card: Card, blockers: number[]): string | undefined {
  if (card.archived) return 'the card is archived';
  if (card.column !== 'todo') return `the card is in ${card.column}`;
  if (!card.assignee) return 'the card is assigned to nobody';
  if (!isDue(card)) return 'the card asks for no run';
  return blockers.length ? `the card is ${describeBlock(blockers)}` : undefined;
}
