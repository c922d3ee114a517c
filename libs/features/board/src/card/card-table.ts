import { Injectable } from '@nestjs/common';
import { Projects } from '#domain/projects';
import { Database, json, snakeCase, sql } from '#platform/database';
import { Streams, type Projection, type Rebuilt } from '#platform/events';
import { CARD_STREAM, type CardEvent } from './card-events.js';
import { foldCard, nextTickOf, type Card } from './card.js';
import { isHeldToChecks } from './evidence.js';

/** The part of a card that lists and queries need. The rest is read from its stream. */
export type CardRow = ReturnType<typeof toRow>;

export function toRow(card: Card) {
  const { body, timeoutSeconds, author, tickedAt, wanted, lastRunId, comments, execution, lane, override, ...rest } =
    card;
  const { unmetChecks, hasStaleVerdict, owesCommit, ...kept } = rest;
  return {
    ...kept,
    nextTickAt: nextTickOf(card),
    isWanted: !!wanted,
    commentCount: comments.length,
    hasChecks: isHeldToChecks(card),
  };
}

const COLUMNS = sql`item_id, title, "column", place, labels, assignee, parents, standing, next_tick_at, archived,
  is_wanted, run_id, rounds, last_result, comment_count, has_checks, verdict, integration, created_at, updated_at`;

const snakeKeys = (row: CardRow) =>
  Object.fromEntries(Object.entries(row).map(([key, value]) => [snakeCase(key), value]));

/** The only writer of `cards`. */
@Injectable()
export class CardTable implements Projection {
  readonly name = 'cards';

  constructor(
    private readonly db: Database,
    private readonly streams: Streams,
    private readonly projects: Projects,
  ) {}

  /** Returns how many rows were missing or different. */
  async store(cards: readonly Card[]): Promise<number> {
    const written = await this.db.sql`
      INSERT INTO cards SELECT * FROM jsonb_populate_recordset(NULL::cards, ${json(cards.map(toRow).map(snakeKeys))})
      ON CONFLICT (org_id, number) DO UPDATE SET (${COLUMNS}) = (SELECT ${COLUMNS} FROM (SELECT excluded.*) folded)
      WHERE cards IS DISTINCT FROM excluded RETURNING number`;
    return written.length;
  }

  async rebuild(orgId: string): Promise<Rebuilt> {
    // A person's change holds the first lock, and a run's holds its card's item.
    const { uid } = await this.projects.lockBoard(orgId);
    await this.db.sql`SELECT count(*) FROM (SELECT FROM items WHERE project_uid = ${uid} FOR NO KEY UPDATE) locked`;
    const numbers: number[] = [];
    let corrected = 0;
    for await (const streams of this.streams.ofKind<CardEvent>(orgId, CARD_STREAM)) {
      const cards = streams.flatMap((events) => foldCard(events) ?? []);
      numbers.push(...cards.map(({ number }) => number));
      corrected += await this.store(cards);
    }
    const leftOver = await this.db.sql`
      DELETE FROM cards WHERE org_id = ${orgId} AND number <> ALL(${numbers}::integer[]) RETURNING number`;
    return { rows: numbers.length, corrected: corrected + leftOver.length };
  }
}
