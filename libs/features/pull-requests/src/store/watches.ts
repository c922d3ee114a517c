import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { Queues, timetable } from '#platform/queue';
import { truncate } from '#rules';
import type { ForgeHints } from '#sources/port';

/** A lease outlasts its last renewal by more than a forge lets a request run, so a dead server's write is over when it ends. */
const LEASE_SECONDS = 15;
const LEASE = sql`now() + make_interval(secs => ${LEASE_SECONDS})`;

/** Selects each project that has pull requests to follow, and when its next pass is due. */
const NEXT_PASSES = sql`
  SELECT w.project_uid, greatest(w.leased_until, w.retry_at, least(w.due_at, w.read_at, min(p.look_at))) AS due_at
  FROM pull_request_watches w JOIN pull_requests p ON p.project_uid = w.project_uid AND p.settled_at IS NULL
  GROUP BY w.project_uid`;

export const FOLLOW_TIMES = timetable({
  waits: [
    { table: sql`pull_requests`, column: sql`look_at`, keepSeconds: 0 },
    { table: sql`pull_request_watches`, column: sql`due_at`, keepSeconds: 0 },
    { table: sql`pull_request_watches`, column: sql`read_at`, keepSeconds: 0 },
    { table: sql`pull_request_watches`, column: sql`retry_at`, keepSeconds: 0 },
    { table: sql`pull_request_watches`, column: sql`leased_until`, keepSeconds: LEASE_SECONDS },
  ],
  due: () => sql`
    SELECT host.org_id, 'follow:' || host.id, 'A look at the pull requests of ' || host.id, next.due_at, NULL
    FROM (${NEXT_PASSES}) next JOIN projects host ON host.uid = next.project_uid WHERE host.removed_at IS NULL`,
});

/** The lease on one project's pull requests. */
export interface Watch {
  projectUid: string;
  /** Identifies the lease. */
  attempts: number;
  /** How many deliveries have said that a base moved, since the summaries were last read. */
  hints: number;
  failures: number;
  isReadDue: boolean;
}

/** Lets one server at a time look at a project's pull requests, which is what keeps merges into a base one at a time. */
@Injectable()
export class Watches {
  /** The projects that have had a pull request to follow. A delivery for any other costs no statement. */
  private readonly known = new Set<string>();

  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
  ) {}

  async ensure(projectUid: string): Promise<void> {
    await this.db.sql`INSERT INTO pull_request_watches (project_uid) VALUES (${projectUid}) ON CONFLICT DO NOTHING`;
  }

  wake(projectUid: string): void {
    this.known.add(projectUid);
    this.queues.wake('follow', projectUid);
  }

  async nextPasses(): Promise<{ key: string; waitMs: number }[]> {
    const passes = await this.db.sql<{ key: string; waitMs: number }>`
      SELECT project_uid AS key, (extract(epoch FROM due_at - now()) * 1000)::float8 AS wait_ms FROM (${NEXT_PASSES}) next`;
    for (const { key } of passes) this.known.add(key);
    return passes;
  }

  /** Takes the lease if a pass is due, or else returns the milliseconds until one is. */
  async take(projectUid: string): Promise<Watch | number> {
    const [next] = await this.db.sql<{ waitMs: number }>`
      SELECT (extract(epoch FROM due_at - now()) * 1000)::float8 AS wait_ms FROM (${NEXT_PASSES}) next WHERE project_uid = ${projectUid}`;
    if (!next || next.waitMs > 0) return next?.waitMs ?? Infinity;
    const [watch] = await this.db.sql<Watch>`
      UPDATE pull_request_watches SET attempts = attempts + 1, leased_until = ${LEASE}
      WHERE project_uid = ${projectUid} AND leased_until <= now()
      RETURNING project_uid, attempts, hints, failures, read_at <= now() AS is_read_due`;
    return watch ?? Infinity;
  }

  async renew({ projectUid, attempts }: Watch): Promise<boolean> {
    const kept = await this.db.sql`
      UPDATE pull_request_watches SET leased_until = ${LEASE} WHERE project_uid = ${projectUid} AND attempts = ${attempts} RETURNING 1`;
    return kept.length > 0;
  }

  /** `readInMs` is undefined if the summaries were not read. A hint that came meanwhile keeps the next read due. */
  async release({ projectUid, attempts, hints }: Watch, passInMs: number, readInMs: number | undefined): Promise<void> {
    await this.db.sql`
      UPDATE pull_request_watches SET leased_until = 'epoch', failures = 0, problem = NULL,
        due_at = now() + ${passInMs}::float8 * interval '1 ms',
        read_at = CASE WHEN hints = ${hints} THEN coalesce(now() + ${readInMs}::float8 * interval '1 ms', read_at) ELSE read_at END,
        hints = CASE WHEN ${readInMs}::float8 IS NULL THEN hints ELSE hints - ${hints} END
      WHERE project_uid = ${projectUid} AND attempts = ${attempts}`;
  }

  async postpone({ projectUid, attempts }: Watch, waitMs: number, problem: string): Promise<void> {
    await this.db.sql`
      UPDATE pull_request_watches SET leased_until = 'epoch', retry_at = now() + ${waitMs}::float8 * interval '1 ms', failures = failures + 1,
        problem = ${truncate(problem, 2000)}
      WHERE project_uid = ${projectUid} AND attempts = ${attempts}`;
  }

  /** Ends a wait after failures, once the project has been saved or polled anew. */
  async retryNow(projectUid: string): Promise<void> {
    if (!this.known.has(projectUid)) return;
    await this.db.sql`
      UPDATE pull_request_watches SET read_at = now(), retry_at = 'epoch' WHERE project_uid = ${projectUid}`;
    await this.db.sql`
      UPDATE pull_requests SET look_at = now() WHERE project_uid = ${projectUid} AND settled_at IS NULL AND failures > 0`;
    this.wake(projectUid);
  }

  /**
   * A delivery about a pull request asks for a look at it, and one about a base for the summaries. One that is being
   * looked at may have a head that is not stored yet, so any commit's checks may be its own.
   */
  async takeHints(projectUid: string, read: () => ForgeHints): Promise<void> {
    if (!this.known.has(projectUid)) return;
    const { pulls, branches, commits } = read();
    if (!pulls.length && !branches.length && !commits.length) return;
    const { count } = await this.db.one<{ count: number }>`
      WITH woken AS (
        UPDATE pull_requests SET wakes = wakes + 1, look_at = now()
        WHERE project_uid = ${projectUid} AND settled_at IS NULL AND failures = 0 AND (
          number = ANY(${pulls}::bigint[]) OR head_branch = ANY(${branches})
          OR ARRAY[head_sha, memory->'lastLook'->>'baseSha'] && ${commits}::text[]
          OR (look_at <= now() AND ${commits.length > 0}))
        RETURNING 1),
      moved AS (
        UPDATE pull_request_watches SET hints = hints + 1, read_at = now() WHERE project_uid = ${projectUid} AND EXISTS (
          SELECT FROM pull_requests WHERE project_uid = ${projectUid} AND settled_at IS NULL AND base_branch = ANY(${branches}))
        RETURNING 1)
      SELECT (SELECT count(*) FROM woken) + (SELECT count(*) FROM moved) AS count`;
    if (count) this.wake(projectUid);
  }
}
