import { Type } from 'class-transformer';
import { Field } from '#platform/http';

const optional = { optional: true };
const nullable = { nullable: true };

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

export const STATS_RANGES = {
  '1h': { buckets: 30, bucketSeconds: 2 * MINUTE },
  '24h': { buckets: 24, bucketSeconds: HOUR },
  '7d': { buckets: 28, bucketSeconds: 6 * HOUR },
  '30d': { buckets: 30, bucketSeconds: DAY },
};

export class StatsQuery {
  @Field.oneOf('How far back. `24h` by default.', Object.keys(STATS_RANGES), optional)
  range?: keyof typeof STATS_RANGES;

  @Field.integer('How far your clock is ahead of UTC, so that days begin at your midnight.', {
    ...optional,
    minimum: -840,
    maximum: 840,
  })
  @Type(() => Number)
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
