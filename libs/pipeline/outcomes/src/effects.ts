import { Injectable } from '@nestjs/common';
import type { StoredItem } from '#domain/projects';
import { isPrunedRun, Runs, type Run } from '#domain/runs';
import { andWhen, Database, json, retention, sql, type Sql } from '#platform/database';
import { conflict } from '#platform/http';
import { Queues } from '#platform/queue';
import { newId } from '#rules';
import type { Effect, EffectStatus, Write } from './effect.entity.js';

/** A query for the item's effects that have neither landed nor failed for good. */
export function pendingEffectsOf(orgId: Sql, itemKey: Sql): Sql {
  return sql`SELECT run_id FROM effects e WHERE e.org_id = ${orgId} AND e.item_key = ${itemKey} AND e.status = 'pending'`;
}

export const EFFECT_RETENTION = retention({
  inUse: ({ orgId }) => [sql`SELECT run_id FROM effects WHERE org_id = ${orgId} AND status IN ('pending', 'failed')`],
  // A failed marker is retried only if no later run has written one.
  keeps: ({ orgId }) => [
    sql`SELECT id FROM runs WHERE item_id IN (SELECT item_id FROM effects WHERE org_id = ${orgId} AND status = 'failed')`,
  ],
  prunable: {
    effect: {
      table: sql`effects`,
      mayGo: (prune) => sql`t.status IN ('landed', 'superseded') AND ${isPrunedRun(prune, sql`t.run_id`)}`,
    },
  },
});

@Injectable()
export class Effects {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
    private readonly runs: Runs,
  ) {}

  /** Newest first. */
  list(
    orgId: string,
    filter: { runId?: string; status?: EffectStatus },
    beforePlace: number | undefined,
    limit: number,
  ) {
    return this.db.sql<Effect>`
      SELECT * FROM effects WHERE org_id = ${orgId}
        ${andWhen(filter.runId, sql`run_id = ${filter.runId}`)}
        ${andWhen(filter.status, sql`status = ${filter.status}`)}
        ${andWhen(beforePlace, sql`place < ${beforePlace}`)}
      ORDER BY place DESC LIMIT ${limit}`;
  }

  /** Stored items, each with its writes that were sent but not yet recorded. One snapshot shows a write in exactly one of the two. */
  withWritesUnderWay(projectUid: string, keys: readonly string[]): Promise<(StoredItem & { writes: Write[] })[]> {
    return this.db.sql`
      SELECT i.*, (
        SELECT coalesce(jsonb_agg(write ORDER BY place), '[]') FROM effects
        WHERE item_id = i.id AND status = 'pending' AND attempts > 0 AND write->>'kind' <> 'comment') AS writes
      FROM items i WHERE project_uid = ${projectUid} AND key = ANY(${keys})`;
  }

  /** The effects that post a comment on the item. A change of custody counts, since giving a bead up leaves a comment. */
  commentsOn(itemId: number): Promise<Pick<Effect, 'id' | 'runId'>[]> {
    return this.db
      .sql`SELECT id, run_id FROM effects WHERE item_id = ${itemId} AND write->>'kind' IN ('comment', 'custody')`;
  }

  /** Puts a run's failed effects back, in their order, behind whatever the item has pending. */
  retryFailed(orgId: string, runId: string): Promise<void> {
    return this.db.transaction(async () => {
      const run = await this.runs.lock(orgId, runId);
      const failed = await this.db.sql<Effect & { isSuperseded: boolean }>`
        SELECT id, write->>'kind' = 'marker' AND EXISTS (
          SELECT FROM effects later WHERE later.item_id = e.item_id AND later.place > e.place AND later.write->>'kind' = 'marker'
        ) AS is_superseded
        FROM effects e WHERE run_id = ${run.id} AND status = 'failed' ORDER BY place`;
      if (!failed.length) throw conflict('no_failed_effects', 'None of the writes of this run has failed.');
      for (const { id, isSuperseded } of failed) {
        if (isSuperseded) await this.db.sql`UPDATE effects SET status = 'superseded' WHERE id = ${id}`;
        else {
          await this.db.sql`
            UPDATE effects SET status = 'pending', place = DEFAULT, failures = 0, due_at = 'epoch', settled_at = NULL WHERE id = ${id}`;
        }
      }
      await this.runs.showEffectError(run.id, null);
      this.queues.wake('outcome', String(run.itemId));
    });
  }

  /** Call it when pending effects may have landed without a record, as after a restore. A comment is then looked for before it is sent. */
  async markPendingAsSent(): Promise<void> {
    await this.db.sql`UPDATE effects SET attempts = greatest(attempts, 1) WHERE status = 'pending'`;
  }

  /** The caller holds the run's lock. */
  async plan(run: Run, writes: Write[]): Promise<void> {
    if (!writes.length || !run.trigger.writable) return;
    await this.db.write`
      INSERT INTO effects (id, org_id, run_id, item_id, item_key, write)
      SELECT id, ${run.orgId}, ${run.id}, ${run.itemId}, ${run.itemKey}, write
      FROM jsonb_to_recordset(${json(writes.map((write) => ({ id: newId('eff'), write })))}) AS e (id text, write jsonb)`;
    this.queues.wake('outcome', String(run.itemId));
  }
}
