import { Injectable } from '@nestjs/common';
import { Database, sql, type Sql } from '#platform/database';
import { runConditions, TOKENS_USED } from '../run-sql.js';
import { STATS_RANGES, type RunFiguresDto, type StatsDto, type StatsQuery } from './stats.dto.js';

const NO_RUNS: RunFiguresDto = {
  runs: 0,
  completed: 0,
  failed: 0,
  canceled: 0,
  medianWaitSeconds: null,
  p95WaitSeconds: null,
  medianRunSeconds: null,
  costUsd: 0,
  unpricedRuns: 0,
  tokens: 0,
};

/** `started_at` and `ended_at` are by the runner's clock, which may be behind ours. */
const secondsBetween = (from: Sql, to: Sql) =>
  sql`CASE WHEN ${to} < ${from} THEN 0 ELSE date_part('epoch', ${to} - ${from}) END`;

/** Figures for charts. A run counts in the bucket in which its turn came. */
@Injectable()
export class RunStats {
  constructor(private readonly db: Database) {}

  async of(orgId: string, { range = '24h', utcOffsetMinutes = 0, ...filter }: StatsQuery): Promise<StatsDto> {
    const { buckets, bucketSeconds } = STATS_RANGES[range];
    const [stepMs, offsetMs] = [bucketSeconds * 1000, utcOffsetMinutes * 60_000];
    const firstMs = (Math.floor((Date.now() + offsetMs) / stepMs) - buckets + 1) * stepMs - offsetMs;
    const since = new Date(firstMs);

    // A run's last update is never before its creation, so `since` lets an index find the rows.
    const rows = await this.db.sql<RunFiguresDto & { bucket: number | null }>`
      SELECT bucket, count(*) AS runs,
        count(*) FILTER (WHERE status = 'completed') AS completed,
        count(*) FILTER (WHERE status = 'failed') AS failed,
        count(*) FILTER (WHERE status = 'canceled') AS canceled,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY waited) AS median_wait_seconds,
        percentile_cont(0.95) WITHIN GROUP (ORDER BY waited) AS p95_wait_seconds,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY ran) AS median_run_seconds,
        count(*) FILTER (WHERE tokens > 0 AND coalesce(cost, 0) = 0) AS unpriced_runs,
        coalesce(sum(cost), 0)::float8 AS cost_usd, coalesce(sum(tokens), 0)::float8 AS tokens
      FROM (
        SELECT floor(date_part('epoch', created_at - ${since}::timestamptz) / ${bucketSeconds})::integer AS bucket, status,
          ${secondsBetween(sql`requested_at`, sql`started_at`)} AS waited,
          ${secondsBetween(sql`started_at`, sql`ended_at`)} AS ran,
          (usage->>'costUsd')::numeric AS cost, ${TOKENS_USED} AS tokens
        FROM runs WHERE ${runConditions(orgId, { ...filter, since })} AND created_at >= ${since}
      ) r GROUP BY ROLLUP (bucket)`;

    const figures = new Map(rows.map(({ bucket, ...rest }) => [bucket, rest]));
    return {
      bucketSeconds,
      buckets: Array.from({ length: buckets }, (_, index) => ({
        start: new Date(firstMs + index * stepMs),
        ...(figures.get(index) ?? NO_RUNS),
      })),
      total: figures.get(null) ?? NO_RUNS,
    };
  }
}
