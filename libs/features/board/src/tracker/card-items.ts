import { Injectable } from '@nestjs/common';
import { itemEvents, Items, type Project, type StoredItem } from '#domain/projects';
import { Runs } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { asOwn, observation, type ChangeAuthor } from '#pipeline/collectors';
import type { RouteWork } from '#pipeline/routing';
import { EventLog } from '#platform/events';
import { Deployment } from '#platform/http';
import { Queues } from '#platform/queue';
import { BOARD, cardKey, cardRef, changesBetween, editsBetween, toItem, type Item } from '#rules';
import { nameOf } from '../card/card-events.js';
import type { LockedCard } from '../card/card-streams.js';
import type { Card } from '../card/card.js';
import type { CardActor } from '../card/card-actor.js';

function authorOf({ actor, run }: CardActor): ChangeAuthor {
  return run
    ? asOwn({ id: run.id, depth: run.depth, routeId: run.routeId, trusted: true }, actor)
    : { actor, trusted: true };
}

/**
 * Makes the board a tracker. A card's item, and the events that routes see, are stored in the transaction that changes
 * the card, so nothing is polled, no two changes merge, and whose change it was is known and not inferred.
 */
@Injectable()
export class CardItems {
  constructor(
    private readonly log: EventLog,
    private readonly queues: Queues,
    private readonly items: Items,
    private readonly runs: Runs,
    private readonly requests: Requests,
    private readonly deployment: Deployment,
  ) {}

  urlOf(number: number): string {
    return `${this.deployment.publicUrl}/kanban/${number}`;
  }

  /** Makes the item of a card that is about to be opened. */
  reserve(board: Project, number: number): Promise<StoredItem> {
    return this.items.ensure(board, cardKey(number), toItem({ projectId: board.id }));
  }

  /** Updates the card's item, raises its events and returns it. `before` is undefined for a new card. */
  async follow({ card, item: stored }: LockedCard, before: Card | undefined, by: CardActor): Promise<StoredItem> {
    const snapshot = this.toItem(card, stored.snapshot.projectId);
    const steps = before
      ? await this.stepsTo(snapshot, stored, by)
      : observation.eventsOfNewItem({ snapshot, revision: 1 }, authorOf(by), null);
    const moment = { snapshot, revision: steps.at(-1)?.moment.revision ?? stored.revision };
    if (before?.archived && !card.archived) {
      // Routes that were saved while the card was archived have not seen it.
      steps.push({
        moment,
        change: { changes: changesBetween(snapshot, snapshot) },
        provenance: { actor: by.actor },
      });
    }
    for (const { id, author, body } of card.comments.slice(before?.comments.length)) {
      const comment = { type: 'comment', id: String(id), author, body, url: snapshot.url, label: '' } as const;
      steps.push(observation.occurrenceEvent(moment, comment, authorOf(by)));
    }

    const item: StoredItem = {
      ...stored,
      ...moment,
      watched: !card.archived,
      marker: observation.survivingMarker(stored, snapshot),
      authorship: { author: { by: card.author, trusted: true, order: 0 }, facts: {} },
    };
    await this.items.storeObserved({ orgId: item.orgId, uid: item.projectUid }, [item], { stamp: 0, isPoll: false });
    if (card.archived || !steps.length) return item;
    await this.log.append(
      steps.flatMap((step) =>
        itemEvents({ ...item, ...step.moment }, step.change, { ...step.provenance, cause: by.cause }),
      ),
    );
    this.queues.wake('route', item.projectUid);
    return item;
  }

  private async stepsTo(snapshot: Item, stored: StoredItem, by: CardActor): Promise<observation.PlannedEvent[]> {
    const edits = editsBetween(stored.snapshot, snapshot).map((edit) => ({ edit, ...authorOf(by) }));
    const steps = by.run && !edits.length ? [] : observation.eventsOfChange(stored, snapshot, [edits]);
    const verdict = by.kind === 'person' && observation.removedResultMarker(stored, snapshot);
    if (!verdict) return steps;
    const { requestId } = await this.runs.get(stored.orgId, verdict.runId);
    const { work } = await this.requests.get<RouteWork>(stored.orgId, requestId);
    const moment = { snapshot, revision: steps.at(-1)?.moment.revision ?? stored.revision };
    return [...steps, observation.rearmEvent(moment, verdict.routeId, work, by.actor)];
  }

  private toItem({ number, title, body, author, column, labels, assignee }: Card, projectId: string): Item {
    return toItem({
      provider: BOARD,
      projectId,
      number,
      ref: cardRef(number),
      url: this.urlOf(number),
      title,
      body,
      author,
      labels,
      state: column,
      isClosed: column === 'done',
      assignees: assignee && [nameOf(assignee)],
    });
  }
}
