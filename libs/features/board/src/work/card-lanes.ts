import { Injectable } from '@nestjs/common';
import { Agents } from '#domain/fleet';
import type { Run } from '#domain/runs';
import { cardRef, requiresLane, laneTerms, type LaneOrder, type LaneResult, type LaneTerms } from '#rules';
import type { CardLane } from '../card/card-events.js';
import { CardStreams } from '../card/card-streams.js';
import type { Card } from '../card/card.js';

export type CardWithLane = Card & { lane: CardLane };

export const hasLane = (card: Card): card is CardWithLane => !!card.lane;

export const resultOf = ({ number, lane: { branch, base, commit } }: CardWithLane): LaneResult => ({
  ref: cardRef(number),
  branch,
  base,
  commit,
});

export function laneLeftBy({ findings, runnerId, agentProfile: agent }: Run): CardLane | undefined {
  const { repository = '', branch, base = '', commit = '', isPushed = false } = findings?.lane ?? {};
  return branch && runnerId ? { repository, branch, base, commit, isPushed, runnerId, agent } : undefined;
}

/** A card works on top of its parents' results, in their repository unless it names its own. */
function inheritanceOf({ execution }: Card, parents: Card[]) {
  const laned = parents.filter(hasLane);
  const inherited = execution.lane?.repository ?? laned[0]?.lane.repository;
  const results = laned.filter(({ lane }) => lane.repository === inherited).map(resultOf);
  return { inherited, parents: results.length ? results : undefined };
}

/** After a card was sent back, its next round has to add a commit to the work that it had. */
export function termsFor(card: Card, parents: Card[]): LaneTerms {
  const mustAdvance = card.owesCommit || undefined;
  return laneTerms(card.execution, { owner: cardRef(card.number), mustAdvance, ...inheritanceOf(card, parents) });
}

@Injectable()
export class CardLanes {
  constructor(
    private readonly streams: CardStreams,
    private readonly agents: Agents,
  ) {}

  async parentsOf({ orgId, parents }: Card): Promise<Card[]> {
    const cards: Card[] = [];
    for (const number of parents) cards.push((await this.streams.read(orgId, number)).card);
    return cards;
  }

  /** A route's or a step's run on a card gets the same parents, since otherwise it would rebase the lane off them. */
  async withParents(card: Card, order: LaneOrder): Promise<LaneOrder> {
    const { inherited, parents } = inheritanceOf(card, await this.parentsOf(card));
    if (!parents || (order.repository ?? inherited) !== inherited) return order;
    return { ...order, parents, repository: inherited, isOptional: !requiresLane(order) };
  }

  /** If several runners offer the agent, picks the one with the card's lane, or with a parent's unpushed lane. */
  async runnerFor(card: Card, profile: string): Promise<string | null> {
    const lane = card.lane ?? (await this.parentsOf(card)).find((parent) => parent.lane?.isPushed === false)?.lane;
    if (!lane) return null;
    const [agent] = await this.agents.list(card.orgId, [profile]);
    return agent && agent.runnerIds.length > 1 && agent.runnerIds.includes(lane.runnerId) ? lane.runnerId : null;
  }
}
