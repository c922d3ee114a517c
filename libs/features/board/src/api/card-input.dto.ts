import { applyDecorators } from '@nestjs/common';
import { ApiProperty, OmitType } from '@nestjs/swagger';
import * as is from 'class-validator';
import { atMostEntries, Field, notFound, optional, PageQuery } from '#platform/http';
import { CARD_COLUMNS, cardNumberIn, LONGEST_TIMEOUT_SECONDS, type CardColumn } from '#rules';

export const MOST_LABELS = 50;
export const MOST_PARENTS = 50;

const clearable = { optional: true, nullable: true };
const TITLE = { notBlank: true, maxLength: 1000 };
const TEXT = { maxLength: 60_000 };
const TIMEOUT = { optional: true, minimum: 1, maximum: LONGEST_TIMEOUT_SECONDS };

const labels = (description: string) =>
  applyDecorators(
    Field.strings(description, optional),
    atMostEntries(MOST_LABELS),
    is.Matches(/^\s*\S.{0,199}$/, { each: true, message: '$property must each be a line of 1 to 200 characters' }),
  );

export const cardNumbers = (description: string, required = false) => {
  const each = { each: true, message: '$property must be the numbers of cards' };
  return applyDecorators(
    ApiProperty({ description, required, type: 'array', items: { type: 'integer' }, maxItems: MOST_PARENTS }),
    is.IsOptional(),
    is.IsArray({ message: '$property must be a list' }),
    atMostEntries(MOST_PARENTS),
    is.IsInt(each),
    is.Min(1, each),
    is.Max(999_999_999, each),
  );
};

export class AssigneeInputDto {
  @Field.string("An agent's name.", { optional: true, maxLength: 200 }) agent?: string;
  @Field.string("A runner's name or id, for whichever of its agents is free first.", { optional: true, maxLength: 200 })
  runner?: string;
}

export class CardScheduleDto {
  @Field.number('The time before the first run, and between runs.', { minimum: 0.01, maximum: 527_040 })
  everyMinutes!: number;
  @Field.integer('The schedule ends after this many.', { minimum: 1, maximum: 1000 }) maxRuns!: number;
}

export class CardCreateDto {
  @Field.string('What is to be done.', TITLE) title!: string;
  @Field.string('The details, in Markdown.', { ...optional, ...TEXT }) body?: string;
  @Field.oneOf('`todo` by default.', CARD_COLUMNS, optional) column?: CardColumn;
  @labels('Its labels.') labels?: string[];
  @Field.object('Nobody by default.', AssigneeInputDto, clearable) assignee?: AssigneeInputDto | null;
  @cardNumbers('It is blocked until these cards are done.') parents?: number[];
  @Field.object('With this it runs only on its schedule.', CardScheduleDto, clearable)
  standing?: CardScheduleDto | null;
  @Field.integer('How long a run may take. 1800 by default.', TIMEOUT) timeoutSeconds?: number;
  @Field.schema('Its checks, contract and lane. With checks, it needs evidence to be done.', 'Terms', optional)
  execution?: object;
}

export class CardEditDto {
  @Field.string('A new title.', { ...optional, ...TITLE }) title?: string;
  @Field.string('A new description.', { ...optional, ...TEXT }) body?: string;
  @labels('Labels to put on.') addLabels?: string[];
  @labels('Labels to take off.') removeLabels?: string[];
  @Field.object('Null is nobody. A change stops the run in progress.', AssigneeInputDto, clearable)
  assignee?: AssigneeInputDto | null;
  @cardNumbers('Cards to wait for. A cycle is refused.') addParents?: number[];
  @cardNumbers('Cards to wait for no longer.') removeParents?: number[];
  @Field.object('A new schedule, whose count begins again. Null takes it off.', CardScheduleDto, clearable)
  standing?: CardScheduleDto | null;
  @Field.integer('How long a run may take.', TIMEOUT) timeoutSeconds?: number;
  @Field.schema('Replaces the whole. New checks void the evidence so far.', 'Terms', optional) execution?: object;
}

export class CardMoveDto {
  @Field.oneOf('Where to.', CARD_COLUMNS) column!: CardColumn;
  @Field.string('Lets a card that has checks be done without passing evidence. It is recorded.', {
    optional: true,
    notBlank: true,
    maxLength: 2000,
  })
  overrideReason?: string;
}

export class CardCommentInputDto {
  @Field.string('Markdown.', { notBlank: true, ...TEXT }) body!: string;
}

export class BoardSettingsDto {
  @Field.integer('No card starts while this many are in review or being worked on. Null for no limit.', {
    nullable: true,
    minimum: 1,
    maximum: 100_000,
  })
  reviewLimit!: number | null;
}

export class CardQuery extends PageQuery {
  @Field.string('Only cards with this label.', { optional: true, maxLength: 200 }) label?: string;
  @Field.string("Only this agent's cards.", { optional: true, maxLength: 200 }) agent?: string;
  @Field.string('Only cards with this number, or with this in their title.', { optional: true, maxLength: 200 })
  search?: string;
  @Field.oneOf('Only this column.', CARD_COLUMNS, optional) column?: CardColumn;
  @Field.oneOf('`true` for the archived cards instead.', ['true', 'false'], optional) archived?: 'true' | 'false';
}

export class BoardQuery extends OmitType(CardQuery, ['cursor', 'column'] as const) {}

/** Reads the id in a path. One that could name no card is refused as a missing card is. */
export function cardNumberOf(id: string): number {
  const number = cardNumberIn(id);
  if (!number) throw notFound('card', id);
  return number;
}
