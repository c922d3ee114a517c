import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { timetable } from '#platform/queue';
import { CardWriter } from '../card-writer.js';
import { CardStreams } from '../card/card-streams.js';
import { nextTickOf } from '../card/card.js';
import { SCHEDULE_ACTOR } from '../card/card-actor.js';
import { WAITING_FOR_REVIEW_ROOM, ReviewLimit } from './review-limit.js';

/**
 * A card's schedule follows from its events, whose times are never changed. So after the clock was set back, a tick that
 * is more than two periods away is taken as due, and a nearer one is late by less than a period.
 */
const IS_DUE = sql`next_tick_at IS NOT NULL
  AND next_tick_at NOT BETWEEN now() AND now() + 2 * (standing->>'everyMinutes')::float8 * interval '1 minute'`;

export const CARD_TIMES = timetable({
  due: () => sql`
    SELECT org_id, 'card:' || number, 'The next run of card ' || number, next_tick_at, NULL FROM cards WHERE next_tick_at IS NOT NULL`,
});

/** Fires due schedules and fills room in review. With nothing due, it reads two small indexes for all organizations. */
@Injectable()
export class BoardSweep {
  constructor(
    private readonly db: Database,
    private readonly streams: CardStreams,
    private readonly writer: CardWriter,
    private readonly reviewLimit: ReviewLimit,
  ) {}

  async sweep(): Promise<void> {
    const due = await this.db.sql<{ orgId: string; number: number | null; nextTickAt: Date }>`
        SELECT org_id, number, next_tick_at FROM cards WHERE ${IS_DUE}
        UNION ALL SELECT org_id, NULL, now() FROM (${WAITING_FOR_REVIEW_ROOM}) held`;
    // Room in review goes unused when the card that was let in cannot start after all.
    for (const { orgId, number, nextTickAt } of due)
      await (number ? this.tick(orgId, number, nextTickAt) : this.reviewLimit.admitWaiting(orgId));
  }

  /** A tick is an event of the card, so no restart or second server repeats it. Several missed ticks fire as one. */
  private tick(orgId: string, number: number, dueAt: Date): Promise<void> {
    return this.db.transaction(async () => {
      const locked = await this.streams.lock(orgId, number);
      if (nextTickOf(locked.card)?.getTime() === dueAt.getTime())
        await this.writer.write(locked, [{ type: 'card.ticked', data: {} }], SCHEDULE_ACTOR);
    });
  }
}
