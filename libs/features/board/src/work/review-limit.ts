import { Injectable } from '@nestjs/common';
import { assertSettingsVersion } from '#domain/projects';
import { Requests, type Deferral } from '#pipeline/agent-lock';
import { Database, sql } from '#platform/database';
import { AuditTrail, EventLog } from '#platform/events';
import type { SavedBoardSettingsDto } from '../api/card.dto.js';
import type { Card } from '../card/card.js';

const REVIEW_IS_FULL: Deferral = 'review-full';

/** A card that is being worked on counts too, since otherwise parallel runs would end together over the limit. */
export const countsTowardsLimit = ({ archived, column, runId }: Card) => !archived && (column === 'review' || !!runId);

/** The organizations with a card that waits for room in review. */
export const WAITING_FOR_REVIEW_ROOM = sql`
  SELECT DISTINCT org_id FROM requests WHERE status = 'waiting' AND deferred_for = ${REVIEW_IS_FULL}`;

/** Keeps cards from starting while too many await people. Their requests keep their places. */
@Injectable()
export class ReviewLimit {
  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly audit: AuditTrail,
    private readonly requests: Requests,
  ) {}

  async of(orgId: string): Promise<SavedBoardSettingsDto> {
    const [board] = await this.db
      .sql<SavedBoardSettingsDto>`SELECT review_limit, version FROM boards WHERE org_id = ${orgId}`;
    return board ?? { reviewLimit: null, version: 1 };
  }

  set(
    orgId: string,
    reviewLimit: number | null,
    actor: string,
    expectedVersion?: number,
  ): Promise<SavedBoardSettingsDto> {
    return this.db.transaction(async () => {
      const { version, ...before } = await this.db.one<SavedBoardSettingsDto>`
        INSERT INTO boards (org_id) VALUES (${orgId}) ON CONFLICT (org_id) DO UPDATE SET org_id = excluded.org_id
        RETURNING review_limit, version`;
      assertSettingsVersion('board', version, expectedVersion);
      if (before.reviewLimit === reviewLimit) return { reviewLimit, version };
      await this.db.sql`UPDATE boards SET review_limit = ${reviewLimit}, version = version + 1 WHERE org_id = ${orgId}`;
      await this.audit.record({ orgId, actor }, [{ kind: 'board', id: 'settings', before, after: { reviewLimit } }]);
      const detail = reviewLimit ? `limited review to ${reviewLimit} card(s)` : 'took the limit off review';
      await this.log.note({ orgId, type: 'board.saved', actor, cause: 'api' }, detail);
      await this.admitWaiting(orgId);
      return { reviewLimit, version: version + 1 };
    });
  }

  /** Call this in the transaction that starts a card. */
  async obstacle(orgId: string): Promise<Deferral | undefined> {
    return (await this.lockRoom(orgId)) === 0 ? REVIEW_IS_FULL : undefined;
  }

  /** Resumes the first deferred request of each line, as far as review has room. */
  admitWaiting(orgId: string): Promise<void> {
    return this.db.transaction(async () => {
      const room = await this.lockRoom(orgId);
      if (room !== 0) await this.requests.resumeFirst(orgId, REVIEW_IS_FULL, room);
    });
  }

  /** The room left in review, or null without a limit. The lock makes each start count the one before it. */
  private async lockRoom(orgId: string): Promise<number | null> {
    const [board] = await this.db.sql<{ reviewLimit: number }>`
      SELECT review_limit FROM boards WHERE org_id = ${orgId} AND review_limit IS NOT NULL FOR NO KEY UPDATE`;
    if (!board) return null;
    const { count } = await this.db.one<{ count: number }>`
      SELECT count(*) FROM cards WHERE org_id = ${orgId} AND NOT archived AND ("column" = 'review' OR run_id IS NOT NULL)`;
    return Math.max(0, board.reviewLimit - count);
  }
}
