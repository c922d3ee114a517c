import { Injectable } from '@nestjs/common';
import { Database, sql, type Sql } from '#platform/database';
import type { Claim } from '#rules';

/** An expression for the item's claims, as a JSON list. The item was locked by an earlier statement. */
export const claimsOn = (itemId: Sql) => sql`(
  SELECT coalesce(json_agg(claim), '[]') FROM (
    SELECT c.route_id AS "routeId", c.key, c.revision, c.run_id AS "runId", c.lapsed, run.ended_at IS NOT NULL AS "runIsOver"
    FROM claims c JOIN runs run ON run.id = c.run_id WHERE c.item_id = ${itemId}) claim)`;

/** A claim records that a route has run for a change of an item. Callers hold the item's lock. */
@Injectable()
export class Claims {
  constructor(private readonly db: Database) {}

  /** The primary key refuses a second claim, and with it the run that would have doubled. */
  async take(itemId: number, { routeId, key, revision, runId }: Omit<Claim, 'runIsOver' | 'lapsed'>): Promise<void> {
    await this.db.write`
      INSERT INTO claims (item_id, route_id, key, revision, run_id) VALUES (${itemId}, ${routeId}, ${key}, ${revision}, ${runId})`;
  }

  async release(itemId: number, routeId: string): Promise<void> {
    await this.db.sql`DELETE FROM claims WHERE item_id = ${itemId} AND route_id = ${routeId}`;
  }

  async releaseOfRun(itemId: number, runId: string): Promise<void> {
    await this.db.sql`DELETE FROM claims WHERE item_id = ${itemId} AND run_id = ${runId}`;
  }

  /** Makes room for a run that a person has asked for again. */
  async releaseKey(itemId: number, routeId: string, key: string): Promise<void> {
    await this.db.sql`DELETE FROM claims WHERE item_id = ${itemId} AND route_id = ${routeId} AND key = ${key}`;
  }

  /** If an earlier route left the same claim under the new id, that claim is kept. */
  async renameRoute(projectUid: string, from: string, to: string): Promise<void> {
    await this.db.sql`
      UPDATE claims c SET route_id = ${to} FROM items i
      WHERE i.id = c.item_id AND i.project_uid = ${projectUid} AND c.route_id = ${from}
        AND NOT EXISTS (SELECT FROM claims o WHERE o.item_id = c.item_id AND o.route_id = ${to} AND o.key = c.key)`;
  }

  /** Stores the claims as route selection left them. Selection only ever releases a claim or changes `lapsed`. */
  async update(itemId: number, before: readonly Claim[], after: readonly Claim[]): Promise<void> {
    const kept = new Map(after.map((claim) => [claim.runId, claim]));
    for (const { runId, lapsed } of before) {
      const claim = kept.get(runId);
      if (!claim) await this.releaseOfRun(itemId, runId);
      else if (claim.lapsed !== lapsed) {
        await this.db.sql`UPDATE claims SET lapsed = ${claim.lapsed} WHERE item_id = ${itemId} AND run_id = ${runId}`;
      }
    }
  }
}
