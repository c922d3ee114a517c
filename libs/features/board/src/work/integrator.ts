import { Injectable } from '@nestjs/common';
import { Admissions, Requests, type Work } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import { EventLog } from '#platform/events';
import { conflict } from '#platform/http';
import { cardRef, DEFAULT_TIMEOUT_SECONDS, plainExecution, truncate, type LaneOrder } from '#rules';
import { MOST_INTEGRATED, type IntegrateDto, type CardIntegrationDto } from '../api/integration.dto.js';
import { CardStreams } from '../card/card-streams.js';
import { hasLane, resultOf, type CardWithLane } from './card-lanes.js';

interface IntegrationWork extends Work {
  kind: 'integration';
  lane: LaneOrder;
}

/** Asks the runner that has the lanes to merge them. The run waits in the line of a lane's agent, but starts no agent. */
@Injectable()
export class Integrator {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly requests: Requests,
    private readonly streams: CardStreams,
    admissions: Admissions,
  ) {
    admissions.register<IntegrationWork>('integration', ({ request: { title, work } }) => ({
      run: {
        route: null,
        routeVersion: null,
        title,
        trigger: { type: 'manual', isIntegration: true },
        execution: {
          ...plainExecution(title, DEFAULT_TIMEOUT_SECONDS),
          lane: work.lane,
          terms: { verify: ['auto'], fixAttempts: 0 },
        },
      },
    }));
  }

  integrate(
    orgId: string,
    actor: string,
    { cards: named, repository, name, push }: IntegrateDto,
  ): Promise<CardIntegrationDto> {
    return this.db.transaction(async () => {
      const numbers = named?.length ? named : await this.verified(orgId);
      const chosen = await this.inOrder(orgId, numbers, numbers === named, repository);
      const { lane: last } = assertMergeable(chosen);
      const title = truncate(`Integrate ${chosen.map(({ number }) => cardRef(number)).join(', ')}`, 200);
      const order = { key: 'integration', repository: last.repository, push };
      const { id: requestId } = await this.requests.add<IntegrationWork>({
        orgId,
        title,
        target: { profile: last.agent },
        runnerId: last.runnerId,
        work: {
          kind: 'integration',
          lane: { ...order, integration: { name, lanes: chosen.map(resultOf) } },
          whyNoRetry: 'Ask for the integration again, so that it takes the cards as they are now.',
        },
      });
      const decision = { outcome: 'dispatched', detail: title, requestId } as const;
      await this.log.append([{ orgId, type: 'request.made', actor, cause: 'api', decision }]);
      return { requestId, cards: chosen.map(({ number }) => number) };
    });
  }

  private async verified(orgId: string): Promise<number[]> {
    const rows = await this.db.sql<{ number: number }>`
      SELECT number FROM cards WHERE org_id = ${orgId} AND NOT archived AND verdict = 'verified'
        AND "column" IN ('review', 'done') ORDER BY number LIMIT ${MOST_INTEGRATED + 1}`;
    if (rows.length > MOST_INTEGRATED) throw tooMany();
    return rows.map(({ number }) => number);
  }

  /** The cards and their ancestors, parents first, without those that have no commits. */
  private async inOrder(
    orgId: string,
    numbers: number[],
    isNamed: boolean,
    repository?: string,
  ): Promise<CardWithLane[]> {
    const ordered: CardWithLane[] = [];
    const seen = new Set<number>();
    const visit = async (number: number) => {
      if (seen.has(number)) return;
      seen.add(number);
      const { card } = await this.streams.read(orgId, number);
      const hasShipped = card.archived && card.column === 'done' && !numbers.includes(number);
      if (hasShipped || (repository && card.lane && card.lane.repository !== repository)) return;
      for (const parent of card.parents) await visit(parent);
      if (hasLane(card) && card.lane.commit !== card.lane.base) ordered.push(card);
      else if (isNamed && numbers.includes(number))
        throw conflict('nothing_to_integrate', `${cardRef(number)} has no lane with commits.`);
      if (ordered.length > MOST_INTEGRATED) throw tooMany();
    };
    for (const number of numbers) await visit(number);
    return ordered;
  }
}

const tooMany = () =>
  conflict(
    'too_many_cards',
    `At most ${MOST_INTEGRATED} cards are merged at once. Name some, or archive those that have shipped.`,
  );

/** Returns the last card. */
function assertMergeable(cards: CardWithLane[]): CardWithLane {
  const last = cards.at(-1);
  if (!last) throw conflict('nothing_to_integrate', 'No card in review or done has a verified lane.');
  for (const { number, verdict, column, lane } of cards) {
    const ref = cardRef(number);
    if (column !== 'done' && (verdict !== 'verified' || column !== 'review'))
      throw conflict('needs_evidence', `${ref} is neither verified and in review, nor done.`);
    if (lane.repository !== last.lane.repository)
      throw conflict(
        'several_repositories',
        `The lanes are in ${lane.repository} and ${last.lane.repository}. Name one repository.`,
      );
    if (lane.runnerId !== last.lane.runnerId && !lane.isPushed)
      throw conflict(
        'several_runners',
        `${ref} is on another runner than ${cardRef(last.number)}, and was not pushed.`,
      );
  }
  return last;
}
