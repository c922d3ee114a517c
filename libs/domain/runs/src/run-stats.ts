import { Controller, Get, Injectable, Query } from '@nestjs/common';
import { CurrentCaller, type Caller } from '#platform/access';
import { Database, sql, type Sql } from '#platform/database';
import { Field, nullable, Operation, optional, QueryField } from '#platform/http';
import { runConditions, TOKENS_USED } from './run-sql.js';

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

const STATS_RANGES = {
  '1h': { buckets: 30, bucketSeconds: 2 * MINUTE },
  '24h': { buckets: 24, bucketSeconds: HOUR },
  '7d': { buckets: 28, bucketSeconds: 6 * HOUR },
  '30d': { buckets: 30, bucketSeconds: DAY },
};

export class StatsQuery {
  @Field.oneOf('How far back. `24h` by default.', Object.keys(STATS_RANGES), optional)
  range?: keyof typeof STATS_RANGES;

  @QueryField.integer('How far your clock is ahead of UTC, so that days begin at your midnight.', {
    minimum: -840,
    maximum: 840,
  })
  utcOffsetMinutes?: number;

  @Field.string("Only this agent's runs.", optional) agentProfile?: string;
  @Field.string("Only this route's runs.", optional) routeId?: string;
  @Field.string("Only this project's runs.", optional) projectId?: string;
}

export class RunFiguresDto {
  @Field.integer('Runs that began, active ones included.') runs!: number;
  @Field.integer('Those that have completed.') completed!: number;
  @Field.integer('Those that have failed.') failed!: number;
  @Field.integer('Those that were canceled.') canceled!: number;
  @Field.number('From joining the line to starting. Null if none started.', nullable) medianWaitSeconds!: number | null;
  @Field.number('The same, at the 95th percentile.', nullable) p95WaitSeconds!: number | null;
  @Field.number('From starting to ending. Null if none has ended.', nullable) medianRunSeconds!: number | null;
  @Field.number('The cost that they reported.') costUsd!: number;
  @Field.integer('Those that used tokens at an unknown cost, which `costUsd` leaves out.') unpricedRuns!: number;
  @Field.number('The tokens that they reported.') tokens!: number;
}

export class StatsBucketDto extends RunFiguresDto {
  @Field.time('When it begins.') start!: Date;
}

export class StatsDto {
  @Field.integer('The length of a bucket.') bucketSeconds!: number;
  @Field.objects('Oldest first, empty ones included. The last is still filling.', StatsBucketDto)
  buckets!: StatsBucketDto[];
  @Field.object('Over all the buckets.', RunFiguresDto) total!: RunFiguresDto;
}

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

@Controller('v1/stats')
export class StatsController {
  constructor(private readonly stats: RunStats) {}

  @Get()
  @Operation('Count runs, failures, wait time and spend over time', StatsDto)
  getStats(@CurrentCaller() { orgId }: Caller, @Query() query: StatsQuery): Promise<StatsDto> {
    return this.stats.of(orgId, query);
  }
}
