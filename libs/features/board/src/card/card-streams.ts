import { Injectable } from '@nestjs/common';
import type { StoredItem } from '#domain/projects';
import { Database } from '#platform/database';
import { EventLog, Streams } from '#platform/events';
import { notFound } from '#platform/http';
import { cardKey, cardRef } from '#rules';
import { describe, streamOf, type CardChange, type CardEvent } from './card-events.js';
import { foldCard, type Card } from './card.js';
import type { CardActor } from './card-actor.js';

/** A card that the transaction has locked. The lock is on its item's row. */
export interface LockedCard {
  card: Card;
  item: StoredItem;
}

export const noSuchCard = (number: number) => notFound('card', cardRef(number));

/** Writers read a card from its stream, so a damaged `cards` table cannot lead to a false event. */
@Injectable()
export class CardStreams {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly streams: Streams,
  ) {}

  async read(orgId: string, number: number): Promise<{ card: Card; events: CardEvent[] }> {
    const events = await this.streams.read<CardEvent>(orgId, streamOf(number));
    const card = foldCard(events);
    if (!card) throw noSuchCard(number);
    return { card, events };
  }

  async lock(orgId: string, number: number): Promise<LockedCard> {
    const [item] = await this.db.sql<StoredItem>`
      SELECT * FROM items WHERE key = ${cardKey(number)}
        AND project_uid = (SELECT uid FROM projects WHERE org_id = ${orgId} AND provider = 'board') FOR NO KEY UPDATE`;
    if (!item) throw noSuchCard(number);
    return { item, card: (await this.read(orgId, number)).card };
  }

  /** The card of an item that is already locked. Undefined if the item is no card, as when a caller only posted it. */
  async forItem(item: StoredItem): Promise<LockedCard | undefined> {
    const { number } = item.snapshot;
    if (!number || item.key !== cardKey(number)) return undefined;
    const card = foldCard(await this.streams.read<CardEvent>(item.orgId, streamOf(number)));
    return card && { card, item };
  }

  /** Returns the card as the changes leave it. */
  async append(item: StoredItem, number: number, changes: readonly CardChange[], by: CardActor): Promise<Card> {
    const { orgId, id: itemId, snapshot } = item;
    const { actor, cause, run } = by;
    await this.log.append(
      changes.map((change) => ({
        ...change,
        orgId,
        itemId,
        projectId: snapshot.projectId,
        ref: cardRef(number),
        stream: streamOf(number),
        actor,
        cause,
        causeRunId: run?.id ?? null,
        depth: run?.depth ?? 0,
        decision: { outcome: 'noted', detail: describe(change) },
      })),
    );
    return (await this.read(orgId, number)).card;
  }
}
