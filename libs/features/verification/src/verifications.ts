import { Injectable } from '@nestjs/common';
import { Database, retention, sql } from '#platform/database';
import { timetable } from '#platform/queue';

/** Where the judging of a run's work stands. The row goes when the run and its follow-ups have ended. */
export interface Verification {
  runId: string;
  orgId: string;
  /** The request of the fix or review that is being waited for. */
  requestId: string | null;
  waitedMs: number;
  /** The time since the pull request's checks were first read. */
  checksWaitedMs: number;
  isDue: boolean;
}

export const VERIFICATION_TIMES = timetable({
  waits: [
    { table: sql`verifications`, column: sql`due_at`, keepSeconds: 0 },
    { table: sql`verifications`, column: sql`began_at` },
    { table: sql`verifications`, column: sql`checks_since` },
  ],
  due: () => sql`
    SELECT org_id, 'check:' || run_id, 'The check of run ' || run_id, greatest(due_at, began_at), NULL FROM verifications WHERE request_id IS NULL`,
});

export const VERIFICATION_RETENTION = retention({
  inUse: ({ orgId }) => [sql`SELECT run_id FROM verifications WHERE org_id = ${orgId}`],
  keeps: ({ orgId }) => [sql`SELECT request_id FROM verifications WHERE org_id = ${orgId}`],
  // A judged run and its fixes and reviews keep each other.
  references: ({ orgId }) => [
    sql`SELECT id, jsonb_array_elements(findings->'followUps')->>'runId' FROM runs WHERE org_id = ${orgId}`,
    sql`SELECT id, work->'trigger'->>'parentRunId' FROM requests WHERE org_id = ${orgId} AND work->>'kind' = 'follow-up'`,
  ],
});

/** Writers hold the run's lock. */
@Injectable()
export class Verifications {
  constructor(private readonly db: Database) {}

  async begin(orgId: string, runId: string): Promise<void> {
    await this.db.sql`INSERT INTO verifications (run_id, org_id) VALUES (${runId}, ${orgId})`;
  }

  async find(runId: string): Promise<Verification | undefined> {
    const [found] = await this.db.sql<Verification>`
      SELECT run_id, org_id, request_id, due_at <= now() AS is_due,
        (extract(epoch FROM now() - began_at) * 1000)::float8 AS waited_ms,
        coalesce(extract(epoch FROM now() - checks_since) * 1000, 0)::float8 AS checks_waited_ms
      FROM verifications WHERE run_id = ${runId}`;
    return found;
  }

  async postpone(runId: string, waitMs: number, isForChecks: boolean): Promise<void> {
    await this.db.sql`
      UPDATE verifications SET due_at = now() + make_interval(secs => ${waitMs / 1000}),
        checks_since = CASE WHEN ${isForChecks} THEN coalesce(checks_since, now()) ELSE checks_since END
      WHERE run_id = ${runId}`;
  }

  async waitFor(runId: string, requestId: string): Promise<void> {
    await this.db.sql`UPDATE verifications SET request_id = ${requestId} WHERE run_id = ${runId}`;
  }

  async remove(runId: string): Promise<void> {
    await this.db.sql`DELETE FROM verifications WHERE run_id = ${runId}`;
  }

  /** The ids of the runs whose verification has something to do now. */
  async due(): Promise<string[]> {
    const rows = await this.db.sql<{ runId: string }>`
      SELECT v.run_id FROM verifications v JOIN runs judged ON judged.id = v.run_id
        LEFT JOIN requests q ON q.id = v.request_id LEFT JOIN runs follower ON follower.id = q.run_id
      WHERE judged.ended_at IS NOT NULL OR judged.controls @> '[{"type": "cancel"}]' OR q.status = 'dropped'
        OR follower.ended_at IS NOT NULL OR (v.request_id IS NULL AND v.due_at <= now())`;
    return rows.map(({ runId }) => runId);
  }
}
