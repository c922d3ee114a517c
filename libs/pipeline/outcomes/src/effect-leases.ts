import { Injectable } from '@nestjs/common';
import type { Project } from '#domain/projects';
import { Database, json, sql } from '#platform/database';
import { timetable } from '#platform/queue';
import type { Effect } from './effect.entity.js';
import type { TargetItem } from './perform.js';

/** A lease outlasts its last renewal by more than a tracker lets a request run, so a dead sender's write is over when it ends. */
const LEASE_SECONDS = 15;
const LEASE = sql`now() + make_interval(secs => ${LEASE_SECONDS})`;
const FAILURES_KEPT = 20;

export type DueEffect = Pick<Effect, 'id' | 'runId' | 'write' | 'attempts' | 'failures'>;

export const EFFECT_TIMES = timetable({
  waits: [{ table: sql`effects`, column: sql`due_at`, where: sql`status = 'pending'`, keepSeconds: LEASE_SECONDS }],
  due: () => sql`
    SELECT p.org_id, 'writes:' || p.id, 'A write to ' || p.id, min(first.due_at), NULL
    FROM (SELECT DISTINCT ON (item_id) item_id, greatest(due_at, created_at) AS due_at FROM effects WHERE status = 'pending' ORDER BY item_id, place) first
    JOIN items i ON i.id = first.item_id JOIN projects p ON p.uid = i.project_uid WHERE p.removed_at IS NULL GROUP BY p.uid`,
});

/** Lets one sender at a time, across replicas, work on an item, without a transaction around the network call. */
@Injectable()
export class EffectLeases {
  constructor(private readonly db: Database) {}

  /** The item's first pending effect, if it is due, together with the item and its project. */
  async next(itemId: number): Promise<{ due: DueEffect; item: TargetItem; project: Project } | undefined> {
    const [found] = await this.db.sql<Project & Omit<TargetItem, 'id'> & { due: DueEffect }>`
      SELECT p.*, i.key, i.snapshot, i.tracker_updated_at, to_json(due) AS due
      FROM items i JOIN projects p ON p.uid = i.project_uid,
        (SELECT * FROM effects WHERE item_id = ${itemId} AND status = 'pending' ORDER BY place LIMIT 1) e,
        LATERAL (SELECT e.id, e.run_id AS "runId", e.write, e.attempts, e.failures) due
      WHERE i.id = ${itemId} AND e.due_at <= now()`;
    if (!found) return undefined;
    const { due, key, snapshot, trackerUpdatedAt, ...project } = found;
    return { due, item: { id: itemId, orgId: project.orgId, key, snapshot, trackerUpdatedAt }, project };
  }

  /** Items whose first pending effect is due within `horizonMs`, and how soon. */
  comingDue(horizonMs: number): Promise<{ key: string; waitMs: number }[]> {
    return this.db.sql`
      SELECT * FROM (
        SELECT DISTINCT ON (item_id) item_id::text AS key, (extract(epoch FROM due_at - now()) * 1000)::float8 AS wait_ms
        FROM effects WHERE status = 'pending' ORDER BY item_id, place
      ) first WHERE wait_ms < ${horizonMs}`;
  }

  /** Undefined when another sender got there first. */
  async take({ id }: DueEffect): Promise<Effect | undefined> {
    const [effect] = await this.db.sql<Effect>`
      UPDATE effects SET attempts = attempts + 1, attempted_at = now(), due_at = ${LEASE}
      WHERE id = ${id} AND status = 'pending' AND due_at <= now() RETURNING *`;
    return effect;
  }

  /** False when another attempt has taken the effect over. */
  async renew({ id, attempts }: Effect): Promise<boolean> {
    const kept = await this.db.sql`
      UPDATE effects SET due_at = ${LEASE} WHERE id = ${id} AND attempts = ${attempts} RETURNING id`;
    return kept.length > 0;
  }

  async recordFailure({ id, attempts, attemptedAt, failedAttempts }: Effect, error: string): Promise<void> {
    const kept = [...failedAttempts, { number: attempts, at: attemptedAt, error }].slice(-FAILURES_KEPT);
    await this.db.sql`UPDATE effects SET failed_attempts = ${json(kept)} WHERE id = ${id} AND attempts = ${attempts}`;
  }

  async postpone({ id, attempts }: DueEffect, waitMs: number, failures: number, why: string): Promise<void> {
    await this.db.sql`
      UPDATE effects SET due_at = now() + ${waitMs} * interval '1 ms', failures = ${failures}, last_error = ${why}
      WHERE id = ${id} AND attempts = ${attempts} AND status = 'pending'`;
  }
}
