import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Projects } from '#domain/projects';
import { receiptOf, Runs, type Run } from '#domain/runs';
import { LineView } from '#pipeline/agent-lock';
import { andWhen, Database, sql, type Sql } from '#platform/database';
import { decodeCursor, DEFAULT_PAGE_SIZE, toPage } from '#platform/http';
import { CARD_COLUMNS, cardKey, cardNumberIn, cardRef } from '#rules';
import type { BoardQuery, CardQuery } from '../api/card-input.dto.js';
import type { BoardDto, CardDetailDto, CardDto, CardListDto } from '../api/card.dto.js';
import { describe } from '../card/card-events.js';
import { CardStreams } from '../card/card-streams.js';
import { toRow, type CardRow } from '../card/card-table.js';
import { hasRunsLeft } from '../card/card.js';
import { Dependencies, describeBlock } from '../card/dependencies.js';
import { CardItems } from '../tracker/card-items.js';
import { ReviewLimit } from '../work/review-limit.js';

function conditions(orgId: string, { label, agent, search, archived }: BoardQuery): Sql {
  return sql`org_id = ${orgId} AND archived = ${archived === 'true'}
    ${andWhen(label, sql`EXISTS (SELECT FROM unnest(labels) label WHERE lower(label) = lower(${label?.trim()}))`)}
    ${andWhen(agent, sql`lower(assignee->>'agent') = lower(${agent?.trim()})`)}
    ${andWhen(search, sql`(strpos(lower(title), lower(${search?.trim()})) > 0 OR number = ${cardNumberIn(search ?? '')})`)}`;
}

/** Cards as people see them. A page takes the same few queries however large the board is. */
@Injectable()
export class BoardView {
  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly lines: LineView,
    private readonly streams: CardStreams,
    private readonly items: CardItems,
    private readonly dependencies: Dependencies,
    private readonly runs: Runs,
    private readonly reviewLimit: ReviewLimit,
  ) {}

  async board(orgId: string, query: BoardQuery): Promise<BoardDto> {
    const { limit = DEFAULT_PAGE_SIZE } = query;
    const where = conditions(orgId, query);
    // One statement, so a card that moves meanwhile is in one column, and the counts agree.
    const found = await this.db.sql<CardRow & { count: number }>`
      SELECT first.*, counts.count FROM (SELECT "column" AS name, count(*) FROM cards WHERE ${where} GROUP BY 1) counts,
        LATERAL (SELECT * FROM cards WHERE ${where} AND "column" = name ORDER BY place DESC LIMIT ${limit + 1}) first
      ORDER BY place DESC`;
    const toDto = await this.dtoMapperFor(orgId, found);
    const columns = CARD_COLUMNS.map((name) => {
      const inColumn = found.filter(({ column }) => column === name);
      const { rows, nextCursor } = toPage(inColumn, limit, ({ place }) => place);
      return { name, count: inColumn[0]?.count ?? 0, cards: rows.map(toDto), nextCursor };
    });
    const { inReview } = await this.db.one<{ inReview: number }>`
      SELECT count(*) AS in_review FROM cards WHERE org_id = ${orgId} AND NOT archived AND "column" = 'review'`;
    const { id: projectId } = await this.projects.board(orgId);
    return { projectId, ...(await this.reviewLimit.of(orgId)), inReview, columns };
  }

  async list(orgId: string, query: CardQuery): Promise<CardListDto> {
    const { column, limit = DEFAULT_PAGE_SIZE } = query;
    const before = decodeCursor(query.cursor, z.int());
    const found = await this.db.sql<CardRow>`
      SELECT * FROM cards WHERE ${conditions(orgId, query)}
        ${andWhen(column, sql`"column" = ${column}`)} ${andWhen(before, sql`place < ${before}`)}
      ORDER BY place DESC LIMIT ${limit + 1}`;
    const { rows, nextCursor } = toPage(found, limit, ({ place }) => place);
    return { cards: rows.map(await this.dtoMapperFor(orgId, rows)), nextCursor };
  }

  async card(orgId: string, number: number): Promise<CardDetailDto> {
    const { card, events } = await this.streams.read(orgId, number);
    const { body, author, timeoutSeconds, comments, execution, lastRunId, override } = card;
    const row = toRow(card);
    return {
      ...(await this.dtoMapperFor(orgId, [row]))(row),
      version: card.version,
      body,
      author,
      timeoutSeconds,
      comments,
      children: await this.dependencies.childrenOf(orgId, number),
      execution,
      lastRunId,
      override,
      receipt: lastRunId ? receiptOf(await this.runs.get(orgId, lastRunId)) : null,
      history: events.map((event) => {
        const { id, type, actor, causeRunId: runId, createdAt } = event;
        return { id, type, actor, detail: describe(event), runId, createdAt };
      }),
    };
  }

  private async dtoMapperFor(orgId: string, rows: CardRow[]): Promise<(row: CardRow) => CardDto> {
    const relatives = await this.dependencies.withNumbers(
      orgId,
      rows.flatMap(({ parents }) => parents),
    );
    // Requests are read before runs, so one that starts in between is seen twice rather than never.
    const requests = await this.lines.openOn(
      orgId,
      rows.map(({ itemId }) => itemId),
    );
    const runs = await this.db.sql<ActiveRun>`
      SELECT id, item_id, agent_profile, status, status_reason, slot, limit_wait FROM runs WHERE org_id = ${orgId} AND (
        (ended_at IS NULL AND item_key = ANY(${rows.map(({ number }) => cardKey(number))}))
        OR id = ANY(${rows.flatMap(({ runId }) => runId ?? [])}))`;
    return (row) => {
      const { number, title, column, archived, labels, assignee, standing, rounds, lastResult, commentCount } = row;
      const parents = relatives.filter((relative) => row.parents.includes(relative.number));
      const blockers = parents.flatMap((parent) => (parent.column === 'done' ? [] : parent.number));
      const run = runs.find(({ itemId }) => itemId === row.itemId);
      const request = requests.find(({ itemId }) => itemId === row.itemId);
      return {
        number,
        ref: cardRef(number),
        url: this.items.urlOf(number),
        title,
        column,
        archived,
        labels,
        assignee,
        parents,
        blocked: blockers.length > 0,
        standing: standing && { ...standing, nextAt: row.nextTickAt },
        ...activityOf(row, { run, request, blockers }),
        requestId: request?.id ?? null,
        runId: run?.id ?? null,
        hasChecks: row.hasChecks,
        verdict: row.verdict,
        integration: row.integration,
        rounds,
        lastResult,
        commentCount,
        createdAt: row.createdAt,
        updatedAt: row.updatedAt,
      };
    };
  }
}

export type ActiveRun = Pick<Run, 'id' | 'itemId' | 'agentProfile' | 'status' | 'statusReason' | 'slot' | 'limitWait'>;

interface CardContext {
  run: ActiveRun | undefined;
  request: Awaited<ReturnType<LineView['one']>> | undefined;
  blockers: number[];
}

/** Says what is happening to a card, and why. */
function activityOf(card: CardRow, { run, request, blockers }: CardContext): Pick<CardDto, 'activity' | 'reason'> {
  if (run?.slot === null) return { activity: 'running', reason: `the work of ${run.agentProfile} is being checked` };
  if (run?.limitWait || (run?.status === 'queued' && run.statusReason))
    return { activity: 'waiting', reason: run.statusReason };
  if (run) {
    const doing = run.status === 'awaiting_approval' ? 'waits for an answer' : 'is working on it';
    return { activity: 'running', reason: `${run.agentProfile} ${doing}` };
  }
  if (request?.wait?.code === 'parked') return { activity: 'waiting', reason: request.wait.reason };
  if (request?.status === 'held') return { activity: 'held', reason: request.reason };
  const isInTodo = card.column === 'todo' && !card.archived;
  if (blockers.length && (isInTodo || request)) return { activity: 'blocked', reason: describeBlock(blockers) };
  if (request) return { activity: 'waiting', reason: request.wait?.reason ?? null };
  if (!isInTodo || !card.assignee) return { activity: 'idle', reason: null };
  // Its request was made or started between two of our reads.
  if (card.isWanted) return { activity: 'waiting', reason: 'it is about to start' };
  if (hasRunsLeft(card)) return { activity: 'scheduled', reason: 'it runs only on its schedule' };
  const reason = card.standing
    ? 'its schedule has run out'
    : 'it was stopped, and starts again when it is moved to todo';
  return { activity: 'stopped', reason };
}
