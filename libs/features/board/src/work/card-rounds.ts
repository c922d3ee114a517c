import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Items } from '#domain/projects';
import type { EndStatus, Run } from '#domain/runs';
import {
  Admissions,
  Requests,
  takesPrompts,
  type Admission,
  type Instigator,
  type Turn,
  type WorkRequest,
} from '#pipeline/agent-lock';
import { Database, retention, sql } from '#platform/database';
import { conflict } from '#platform/http';
import { BOARD, cardNumberIn, cardRef, NEEDS_ANSWER_LABEL, plainExecution, type CardColumn } from '#rules';
import { CardWriter } from '../card-writer.js';
import { isSameAssignee, type CardChange } from '../card/card-events.js';
import { CardStreams, type LockedCard } from '../card/card-streams.js';
import { hasRunsLeft, hasSameChecks, type Card } from '../card/card.js';
import { labeling } from '../card/changes.js';
import { Dependencies, describeBlock } from '../card/dependencies.js';
import { personActor, runActor } from '../card/card-actor.js';
import { CardLanes, laneLeftBy, termsFor } from './card-lanes.js';
import { commentOn, promptFor } from './card-prompt.js';
import { isCardRequest, obstacleTo, type CardWork } from './card-requests.js';
import { ReviewLimit } from './review-limit.js';

/** A card that a person has moved meanwhile stays where they put it. */
function columnAfter(card: Card, status: EndStatus): CardColumn {
  if (card.column !== 'doing') return card.column;
  const goesOn = status === 'canceled' || hasRunsLeft(card) || (card.wanted && card.assignee);
  return goesOn ? 'todo' : 'review';
}

/** A card shows the receipt and the transcript of its latest run, and links to the integration of its lane. */
export const CARD_RETENTION = retention({
  inUse: ({ orgId }) => [
    sql`SELECT DISTINCT ON (stream) data->>'runId' FROM events WHERE org_id = ${orgId} AND type = 'card.started' ORDER BY stream, id DESC`,
    sql`SELECT integration->>'runId' FROM cards WHERE org_id = ${orgId} AND integration IS NOT NULL`,
  ],
});

/**
 * A card's rounds, from its request's turn to its run's end. Each step is written to the card in the transaction that
 * takes it, so a crash can neither lose a result nor post it twice.
 */
@Injectable()
export class CardRounds implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly admissions: Admissions,
    private readonly requests: Requests,
    private readonly items: Items,
    private readonly streams: CardStreams,
    private readonly writer: CardWriter,
    private readonly dependencies: Dependencies,
    private readonly lanes: CardLanes,
    private readonly reviewLimit: ReviewLimit,
  ) {}

  onModuleInit(): void {
    this.admissions.register<CardWork>('card', (turn) => this.admit(turn));
  }

  private async admit({ request, item, agent, runId }: Turn<CardWork>): Promise<Admission> {
    const locked = item && (await this.streams.forItem(item));
    if (!locked) return { drop: 'its card is gone' };
    const { card } = locked;
    const obstacle = obstacleTo(card, await this.dependencies.blockersOf(card));
    if (obstacle) return { drop: obstacle };
    if (!takesPrompts(agent)) return { drop: `${agent.profile} takes no cards` };
    const full = await this.reviewLimit.obstacle(card.orgId);
    if (full) return { defer: full };

    const parents = await this.lanes.parentsOf(card);
    const { ref, url } = locked.item.snapshot;
    const by = runActor({ id: runId, depth: request.depth, routeId: null, agentProfile: agent.profile }, 'run');
    return {
      run: {
        route: null,
        routeVersion: null,
        title: card.title,
        trigger: { type: request.work.type, ref, url },
        execution: { ...plainExecution(promptFor(card, parents), card.timeoutSeconds), ...termsFor(card, parents) },
      },
      claim: () => this.writer.write(locked, [{ type: 'card.started', data: { runId, agent: agent.profile } }], by),
    };
  }

  /** Writes the run's result to its card, and moves the card. */
  async finish(run: Run): Promise<void> {
    const locked = await this.lockCardOf(run);
    if (locked?.card.runId !== run.id) return;
    const status = run.status as EndStatus;
    const isCurrent = hasSameChecks(run.execution.terms ?? {}, locked.card.execution);
    const data = {
      status: run.question ? ('asked' as const) : status,
      body: commentOn(run),
      to: columnAfter(locked.card, status),
      verdict: isCurrent ? run.verdict : null,
      lane: laneLeftBy(run),
      hasAdvanced: run.question
        ? run.findings?.lane?.commit !== locked.card.lane?.commit
        : run.findings?.checks.some(({ name, passed }) => name === 'changed' && passed),
    };
    const label = labeling(locked.card, run.question ? [NEEDS_ANSWER_LABEL] : [], []);
    await this.writer.write(locked, [{ type: 'card.finished', data }, ...label], runActor(run, 'run'));
  }

  /** Takes a settled question's label off its card. `request` resumes the round, if the question was answered. */
  async afterQuestion(run: Run, actor: string, request: WorkRequest | undefined, keepsLabel: boolean): Promise<void> {
    const locked = await this.lockCardOf(run);
    if (!locked) return;
    const changes: CardChange[] = labeling(locked.card, [], keepsLabel ? [] : [NEEDS_ANSWER_LABEL]);
    if (request && isCardRequest(request)) changes.push({ type: 'card.resumed', data: { runId: run.id } });
    await this.writer.write(locked, changes, request ? personActor(actor) : runActor(run, 'run'));
  }

  /** Records that a card's request was dropped. Otherwise the card's next change would put it back in the line. */
  async noteDropped(ids: string[], reason: string, { actor, cause }: Instigator): Promise<void> {
    if (cause === BOARD) return;
    const by = { kind: 'parallax', actor, cause } as const;
    const dropped = await this.db.sql<Pick<WorkRequest, 'itemId'>>`
      SELECT item_id FROM requests WHERE id = ANY(${ids}) AND work->>'kind' = 'card'`;
    for (const { itemId } of dropped) {
      const locked = await this.streams.forItem(await this.items.lock(itemId!));
      if (locked) await this.writer.write(locked, [{ type: 'card.dropped', data: { reason } }], by);
    }
  }

  /** Refuses if the card has moved on since the run. */
  async retry(run: Run, requestId: string, actor: string): Promise<void> {
    const locked = await this.lockCardOf(run);
    if (!locked) return;
    const request = await this.requests.get(run.orgId, requestId);
    if (!isCardRequest(request)) return;
    const obstacle = await this.obstacleToRetry(locked.card, run, request.work);
    if (obstacle)
      throw conflict('card_moved_on', `The run cannot be retried: ${cardRef(locked.card.number)} ${obstacle}.`);
    await this.writer.write(locked, [{ type: 'card.retried', data: { runId: run.id } }], personActor(actor));
  }

  private async obstacleToRetry(card: Card, run: Run, work: CardWork): Promise<string | undefined> {
    if (card.archived) return 'is archived';
    if (card.column === 'done') return 'is done';
    if (!isSameAssignee(card.assignee, work.assignee)) return 'was reassigned';
    if (card.lastRunId !== run.id || (card.wanted && card.column === 'todo')) return 'has gone on to another round';
    const blockers = await this.dependencies.blockersOf(card);
    return blockers.length ? `is ${describeBlock(blockers)}` : undefined;
  }

  /** Returns undefined, without a query, for a route's run and for a run that is not on a card. */
  private async lockCardOf({ routeId, itemId, trigger }: Run): Promise<LockedCard | undefined> {
    if (routeId || !itemId || !cardNumberIn(trigger.ref ?? '')) return undefined;
    return this.streams.forItem(await this.items.lock(itemId));
  }
}
