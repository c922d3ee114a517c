import { RunDto } from '#domain/runs';
import { RequestDto } from '#pipeline/agent-lock';
import { EffectDto } from '#pipeline/outcomes';
import { Field, optional, QueryField } from '#platform/http';

export const NEED_KINDS = [
  'question',
  'open_question',
  'gate',
  'pull_request',
  'stuck_run',
  'stuck_bead',
  'alert',
  'broken_project',
  'missing_permission',
  'failed_write',
  'held_request',
  'parked_request',
  'missing_agent',
] as const;

export type NeedKind = (typeof NEED_KINDS)[number];

export const DEFAULT_NEEDS_LIMIT = 20;

export class NeedQuery {
  @QueryField.integer(`How many of each kind to return. ${DEFAULT_NEEDS_LIMIT} by default.`, {
    minimum: 1,
    maximum: 200,
  })
  limit?: number;
}

export class NeedDto {
  @Field.oneOf(
    'What waits. A `question`, or request for approval, holds up a run. A run has ended with an `open_question`.',
    NEED_KINDS,
  )
  kind!: NeedKind;
  @Field.string('Tells it from the others of its kind, for as long as it waits.') id!: string;
  @Field.string('What it is about.') title!: string;
  @Field.string('Why it waits.') detail!: string;
  @Field.time('When it began to wait. Null when that is not known.', { nullable: true }) since!: Date | null;
  @Field.object('For `question`, `stuck_run` and `failed_write`.', RunDto, optional) run?: RunDto;
  @Field.object("For `failed_write`: the latest of the run's writes that failed.", EffectDto, optional)
  effect?: EffectDto;
  @Field.object('For `held_request`, `parked_request` and `missing_agent`.', RequestDto, optional) request?: RequestDto;
  @Field.schema('For `open_question`.', 'QuestionDto', optional) question?: object;
  @Field.schema('For `gate`.', 'GateDto', optional) gate?: object;
  @Field.schema('For `pull_request`.', 'PullRequestDto', optional) pullRequest?: object;
  @Field.schema('For `alert`.', 'AlertDto', optional) alert?: object;
  @Field.string('For `broken_project`, `missing_permission` and `stuck_bead`.', optional) projectId?: string;
  @Field.strings('For `missing_permission`.', optional) permissions?: string[];
}

export class NeedCountDto {
  @Field.oneOf('What waits.', NEED_KINDS) kind!: NeedKind;
  @Field.integer('How many of it, whatever the limit.') total!: number;
}

export class NeedListDto {
  @Field.objects('The oldest of each kind, oldest first.', NeedDto) needs!: NeedDto[];
  @Field.integer('How many things wait, whatever the limit.') total!: number;
  @Field.objects('The kinds of which something waits, with those that hold up an agent first.', NeedCountDto)
  counts!: NeedCountDto[];
}
