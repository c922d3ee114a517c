import { Injectable } from '@nestjs/common';
import { Database } from '#database';
import type { Claim } from '#rules';

/** Callers hold the item's lock. */
@Injectable()
export class Claims {
  constructor(private readonly db: Database) {}

  on(itemIds: readonly number[]): Promise<(Claim & { itemId: number })[]> {
    return this.db.sql`
      SELECT c.*, r.ended_at IS NOT NULL AS run_is_over FROM claims c JOIN runs r ON r.id = c.run_id
      WHERE c.item_id = ANY(${itemIds})`;
  }

  /** The primary key refuses a second claim, and with it the run that would have doubled. */
  async take(itemId: number, { routeId, key, revision, runId }: Omit<Claim, 'runIsOver' | 'lapsed'>): Promise<void> {
    await this.db.sql`
      INSERT INTO claims (item_id, route_id, key, revision, run_id) VALUES (${itemId}, ${routeId}, ${key}, ${revision}, ${runId})`;
  }

  async release(itemId: number, routeId: string): Promise<void> {
    await this.db.sql`DELETE FROM claims WHERE item_id = ${itemId} AND route_id = ${routeId}`;
  }

  /** Stores what selection made of them. It only ever releases a claim or changes `lapsed`. */
  async update(itemId: number, before: readonly Claim[], after: readonly Claim[]): Promise<void> {
    const kept = new Map(after.map((claim) => [claim.runId, claim]));
    for (const { runId, lapsed } of before) {
      const claim = kept.get(runId);
      if (!claim) await this.db.sql`DELETE FROM claims WHERE item_id = ${itemId} AND run_id = ${runId}`;
      else if (claim.lapsed !== lapsed) {
        await this.db.sql`UPDATE claims SET lapsed = ${claim.lapsed} WHERE item_id = ${itemId} AND run_id = ${runId}`;
      }
    }
  }
}
