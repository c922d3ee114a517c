import { Field, optional } from '#platform/http';

export const MOST_RETRIES = 200;

const name = { ...optional, minLength: 1 };

export class EffectRetryFilterDto {
  @Field.string("Only this agent's runs.", name) agentProfile?: string;
  @Field.string("Only this route's runs.", name) routeId?: string;
  @Field.string("Only this project's runs.", name) projectId?: string;
  @Field.time('Only what failed at or after this time.', optional) since?: string;
  @Field.time('Only what failed before this time.', optional) until?: string;
}

export class RunRetryFilterDto extends EffectRetryFilterDto {
  @Field.oneOf('`failed` by default.', ['failed', 'canceled'], optional) status?: 'failed' | 'canceled';
}

export class BulkRetryDto {
  @Field.strings(`The ids of up to ${MOST_RETRIES} runs. Give these or a filter.`, optional) ids?: string[];
  @Field.integer(`How many runs a filter takes at most, oldest first. ${MOST_RETRIES} by default.`, {
    ...optional,
    minimum: 1,
    maximum: MOST_RETRIES,
  })
  limit?: number;
  @Field.boolean('Answer as without it, but change nothing.', optional) dryRun?: boolean;
}

export class RunsRetryDto extends BulkRetryDto {
  @Field.object('`{}` takes every failed run that can be retried.', RunRetryFilterDto, optional)
  filter?: RunRetryFilterDto;
}

export class EffectsRetryDto extends BulkRetryDto {
  @Field.object('`{}` takes every run that has failed writes.', EffectRetryFilterDto, optional)
  filter?: EffectRetryFilterDto;
}

export class RetryResultDto {
  @Field.string('The run.') runId!: string;
  @Field.string('Its title. Null when there is no such run.', { nullable: true }) title!: string | null;
  @Field.oneOf('What became of it, or would have.', ['retried', 'skipped']) outcome!: 'retried' | 'skipped';
  @Field.string('The request that repeats the run. Absent in a dry run.', optional) requestId?: string;
  @Field.string('Why it was skipped, as a word, such as `already_retried`.', optional) code?: string;
  @Field.string('The same, as a sentence.', optional) reason?: string;
}

export class BulkRetriedDto {
  @Field.boolean('True when nothing was changed.') dryRun!: boolean;
  @Field.integer('How many runs were retried.') retried!: number;
  @Field.integer('How many were skipped.') skipped!: number;
  @Field.boolean('Whether the filter fits more than the limit. Call again for those.') more!: boolean;
  @Field.objects('One for each run, oldest first.', RetryResultDto) results!: RetryResultDto[];
}
