import { Field, nullable, QueryField } from '#platform/http';
import { OUTCOMES, type Outcome } from '#wording';
import { NEED_KINDS, type NeedKind } from '../needs/need.dto.js';

export const REPORT_LIMITS = {
  days: 92,
  /** A report covers this many items. Those that need a person, and then those with the latest news, are kept. */
  items: 10_000,
  needsOfAKind: 1000,
};

export const DEFAULT_REPORT_ROWS = 200;

export const REPORTED_PULL_STATES = ['open', 'merged', 'closed', 'stopped'] as const;
export type ReportedPullState = (typeof REPORTED_PULL_STATES)[number];

export class ReportQuery {
  @QueryField.time(`When the period begins. 24 hours ago by default, and at most ${REPORT_LIMITS.days} days ago.`)
  since?: Date;

  @QueryField.integer(`How many rows to return. ${DEFAULT_REPORT_ROWS} by default. The figures count the others too.`, {
    minimum: 1,
    maximum: REPORT_LIMITS.items,
  })
  limit?: number;
}

export class ReportCostDto {
  @Field.number('The dollars that the runs reported. Null if none reported a cost.', nullable) costUsd!: number | null;
  @Field.integer('The runs whose agent has worked at an unknown cost, which `costUsd` leaves out.')
  unpricedRuns!: number;
}

export class ReportPullRequestDto {
  @Field.string('Its id under `/v1/pull-requests`. Null if it was never followed.', nullable) id!: string | null;
  @Field.string('Such as `acme/shop#12`.') ref!: string;
  @Field.string('Its page.') url!: string;
  @Field.oneOf('Null if it is not followed, and no project has seen it.', REPORTED_PULL_STATES, nullable)
  state!: ReportedPullState | null;
  @Field.integer('Its repair rounds. Null if it was never followed.', nullable) rounds!: number | null;
}

export class ReportNeedDto {
  @Field.oneOf('As in `/v1/needs`.', NEED_KINDS) kind!: NeedKind;
  @Field.string('As in `/v1/needs`.') id!: string;
  @Field.string('What a person is needed for.') detail!: string;
  @Field.time('When it began to wait.', nullable) since!: Date | null;
}

export class ReportItemDto extends ReportCostDto {
  @Field.string('The issue, ticket, card or pull request, such as `acme/shop#12`.') ref!: string;
  @Field.string('Its title.') title!: string;
  @Field.string('Its page.', nullable) url!: string | null;
  @Field.oneOf('Where its work stands now.', OUTCOMES) outcome!: Outcome;
  @Field.string('What happened, in a sentence or two.') summary!: string;
  @Field.object('Its latest pull request.', ReportPullRequestDto, nullable) pullRequest!: ReportPullRequestDto | null;
  @Field.objects('What it needs from a person, oldest first.', ReportNeedDto) needs!: ReportNeedDto[];
  @Field.integer('All its runs, with fixes, reviews and rounds, also from before the period.') runs!: number;
  @Field.string('Its latest run that is no fix, review or step of another.', nullable) runId!: string | null;
  @Field.string('Its request that waits or is held, or else was dropped in the period.', nullable)
  requestId!: string | null;
  @Field.time('When it last had news.') updatedAt!: Date;
}

export class ReportFiguresDto extends ReportCostDto {
  @Field.integer('The items that it covers.') items!: number;
  @Field.integer('Their pull requests whose state is known.') pullRequests!: number;
  @Field.integer('Those that are merged.') merged!: number;
  @Field.integer('Those that are open, and may yet be merged.') open!: number;
  @Field.number('`merged` over `pullRequests`, from 0 to 1.', nullable) shareMerged!: number | null;
  @Field.number('Repair rounds for each followed pull request.', nullable) meanRounds!: number | null;
  @Field.number('From when a pull request was first followed to its merge.', nullable)
  medianSecondsToMerge!: number | null;
  @Field.number('`costUsd` over `merged`, so work that was not merged counts.', nullable)
  costPerMergedUsd!: number | null;
}

export class ReportGroupDto extends ReportFiguresDto {
  @Field.string("The route's id, or `manual` for work without one. The agent's profile.") id!: string;
  @Field.string('Its name.') name!: string;
}

export class OutcomeCountDto {
  @Field.oneOf('The outcome.', OUTCOMES) outcome!: Outcome;
  @Field.integer('How many items have it.') items!: number;
}

export class PeriodRunsDto extends ReportCostDto {
  @Field.integer('How many there are.') runs!: number;
  @Field.integer('Those that are on no item, and so in no row, such as one-off runs.') withoutItem!: number;
  @Field.integer('Those without an item that failed.') failedWithoutItem!: number;
}

export class ReportTotalsDto extends ReportFiguresDto {
  @Field.integer('The items that need a person.') needingPerson!: number;
  @Field.integer('What needs a person and is in no row, such as an alert.') otherNeeds!: number;
  @Field.objects('The outcomes that occur.', OutcomeCountDto) outcomes!: OutcomeCountDto[];
  @Field.object('The runs that ended in the period or are still active.', PeriodRunsDto) period!: PeriodRunsDto;
  @Field.integer(`The items past the limit of ${REPORT_LIMITS.items}, which no figure counts.`) itemsLeftOut!: number;
}

export class MorningReportDto {
  @Field.time('When the period begins.') since!: Date;
  @Field.time('When the report was made.') until!: Date;
  @Field.objects('One for each item. Those that need a person come first.', ReportItemDto) items!: ReportItemDto[];
  @Field.object('Over all items, whatever `limit` is.', ReportTotalsDto) totals!: ReportTotalsDto;
  @Field.objects('For each route, by name.', ReportGroupDto) routes!: ReportGroupDto[];
  @Field.objects('For each agent, by name.', ReportGroupDto) agents!: ReportGroupDto[];
}
