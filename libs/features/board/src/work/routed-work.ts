import { Injectable } from '@nestjs/common';
import type { Execution } from '#domain/runs';
import type { Admission, Turn, Work } from '#pipeline/agent-lock';
import { isCard } from '#rules';
import { CardStreams } from '../card/card-streams.js';
import type { Card } from '../card/card.js';
import { Dependencies } from '../card/dependencies.js';
import { CardLanes } from './card-lanes.js';
import { isCardRequest } from './card-requests.js';

/** Applies a card's dependencies to a route's or a workflow's work on it. `CardRounds` does so for its own rounds. */
@Injectable()
export class RoutedWork {
  constructor(
    private readonly streams: CardStreams,
    private readonly dependencies: Dependencies,
    private readonly lanes: CardLanes,
  ) {}

  /** A route that fires on a blocked card keeps its request until the card is free, so the trigger is not lost. */
  async obstacleTo(turn: Turn<Work>): Promise<Admission | undefined> {
    // A workflow's step belongs to a run that has begun already.
    if (turn.request.itemKey !== turn.item?.key) return undefined;
    const card = await this.cardOf(turn);
    return card && (await this.dependencies.blockersOf(card)).length ? { defer: 'card-blocked' } : undefined;
  }

  /** The run's lane starts from the lanes of the card's parents. */
  async amend(turn: Turn<Work>, execution: Execution): Promise<Execution> {
    const { lane } = execution;
    if (!lane || lane.parents) return execution;
    const card = await this.cardOf(turn);
    return card ? { ...execution, lane: await this.lanes.withParents(card, lane) } : execution;
  }

  private async cardOf({ request, item }: Turn<Work>): Promise<Card | undefined> {
    if (!item || !isCard(item.snapshot) || isCardRequest(request)) return undefined;
    return (await this.streams.forItem(item))?.card;
  }
}
