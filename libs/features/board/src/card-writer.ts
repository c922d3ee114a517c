import { Injectable } from '@nestjs/common';
import type { StoredItem } from '#domain/projects';
import { RunControls } from '#domain/runs';
import { ClosedItems, closingOf } from '#pipeline/collectors';
import { isSameAssignee, type CardChange, type Opening } from './card/card-events.js';
import { CardStreams, type LockedCard } from './card/card-streams.js';
import { CardTable } from './card/card-table.js';
import type { Card } from './card/card.js';
import { Dependencies } from './card/dependencies.js';
import { assertHasEvidence, assertMayMove, type CardActor } from './card/card-actor.js';
import { CardItems } from './tracker/card-items.js';
import { CardRequests } from './work/card-requests.js';
import { countsTowardsLimit, ReviewLimit } from './work/review-limit.js';

function destinationOf({ type, data }: CardChange) {
  if (type === 'card.moved' || type === 'card.finished') return data.to;
  return type === 'card.sent_back' || type === 'card.retried' || type === 'card.resumed' ? 'todo' : undefined;
}

/** Appends to a card's stream and updates its row, item, request and children, in the caller's transaction. */
@Injectable()
export class CardWriter {
  constructor(
    private readonly streams: CardStreams,
    private readonly table: CardTable,
    private readonly items: CardItems,
    private readonly requests: CardRequests,
    private readonly dependencies: Dependencies,
    private readonly reviewLimit: ReviewLimit,
    private readonly controls: RunControls,
    private readonly closedItems: ClosedItems,
  ) {}

  async open(item: StoredItem, opening: Opening, by: CardActor): Promise<void> {
    assertMayMove(by, undefined, opening.column);
    if (opening.column === 'done') assertHasEvidence({ execution: {}, ...opening, verdict: null, unmetChecks: [] });
    const card = await this.streams.append(item, opening.number, [{ type: 'card.opened', data: opening }], by);
    await this.follow({ card, item }, undefined, by);
  }

  async write({ card: before, item }: LockedCard, changes: readonly CardChange[], by: CardActor): Promise<void> {
    if (!changes.length) return;
    for (const to of changes.map(destinationOf)) if (to && to !== before.column) assertMayMove(by, before, to);
    if (changes.some(({ type, data }) => type === 'card.moved' && data.to === 'done' && !data.override))
      assertHasEvidence(before);
    const card = await this.streams.append(item, before.number, changes, by);
    const followed = await this.follow({ card, item }, before, by);

    const { orgId, number, runId } = card;
    if ((before.column === 'done') !== (card.column === 'done')) {
      for (const child of await this.dependencies.childrenOf(orgId, number)) {
        await this.requests.reconcile(await this.streams.lock(orgId, child.number), by);
      }
    }
    if (countsTowardsLimit(before) && !countsTowardsLimit(card)) await this.reviewLimit.admitWaiting(orgId);

    // This comes last, because canceling a run that no runner has claimed ends it at once, which writes to the card.
    if (card.archived && !before.archived)
      return this.closedItems.stopWork(followed, { by: by.actor, verb: 'archived' });
    if (card.column === 'done' && before.column !== 'done')
      return this.closedItems.stopWork(followed, closingOf(followed.snapshot, by.actor));
    const isTakenAway = card.archived || card.column !== 'doing' || !isSameAssignee(before.assignee, card.assignee);
    if (runId && isTakenAway) await this.controls.cancel(orgId, runId, by.actor, false);
  }

  private async follow(locked: LockedCard, before: Card | undefined, by: CardActor): Promise<StoredItem> {
    await this.table.store([locked.card]);
    const item = await this.items.follow(locked, before, by);
    // The request of a round that is just starting is still open, and must not be dropped.
    if (before?.runId || !locked.card.runId) await this.requests.reconcile({ ...locked, item }, by);
    return item;
  }
}
