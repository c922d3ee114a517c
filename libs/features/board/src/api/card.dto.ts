import { Field, nullable, PageDto } from '#platform/http';
import { CARD_COLUMNS, type CardColumn, type Receipt, type Terms } from '#rules';
import { INTEGRATION_RESULTS, type IntegrationResult } from '#wording';
import { COMMENT_KINDS } from '../card/card.js';
import { BoardSettingsDto, CardScheduleDto } from './card-input.dto.js';

export const ACTIVITIES = ['running', 'held', 'waiting', 'blocked', 'scheduled', 'stopped', 'idle'] as const;
export type Activity = (typeof ACTIVITIES)[number];

export class AssigneeDto {
  @Field.string('The agent. Null when it went to a runner.', nullable) agent!: string | null;
  @Field.string("The runner's name.", nullable) runner!: string | null;
  @Field.string("The runner's id.", nullable) runnerId!: string | null;
}

export class StandingDto extends CardScheduleDto {
  @Field.integer('How many times the schedule has come round.') runs!: number;
  @Field.time('Null when it has run out, or something other than time is in the way.', nullable) nextAt!: Date | null;
}

export class RelativeDto {
  @Field.integer('Its number.') number!: number;
  @Field.string('Its title.') title!: string;
  @Field.oneOf('Its column.', CARD_COLUMNS) column!: CardColumn;
  @Field.boolean('Whether it is off the board.') archived!: boolean;
}

export class LaneIntegrationDto {
  @Field.oneOf('`unfinished` means that the run ended without a result.', Object.keys(INTEGRATION_RESULTS))
  status!: IntegrationResult;
  @Field.string("The integration's run.") runId!: string;
}

export class CardDto extends RelativeDto {
  @Field.string('Such as `board#12`.') ref!: string;
  @Field.string('Its page.') url!: string;
  @Field.strings('Its labels, with any markers.') labels!: string[];
  @Field.object('Null for nobody.', AssigneeDto, nullable) assignee!: AssigneeDto | null;
  @Field.objects('The cards that it waits for.', RelativeDto) parents!: RelativeDto[];
  @Field.boolean('Whether any of them is not done.') blocked!: boolean;
  @Field.object('Null unless it is a standing card.', StandingDto, nullable) standing!: StandingDto | null;
  @Field.oneOf('What is happening to it, for its assignee or for a route.', ACTIVITIES) activity!: Activity;
  @Field.string('The same, as a sentence. Null when it is idle.', nullable) reason!: string | null;
  @Field.string('Its request that waits or is held.', nullable) requestId!: string | null;
  @Field.string('The run that is active on it.', nullable) runId!: string | null;
  @Field.integer('How many runs its assignees have begun.') rounds!: number;
  @Field.oneOf('How the latest of them ended.', ['completed', 'failed', 'canceled', 'asked'], nullable) lastResult!:
    string | null;
  @Field.boolean('Whether it needs evidence to be done.') hasChecks!: boolean;
  @Field.oneOf("On its latest round's work. Null when that was not checked.", ['verified', 'failed'], nullable)
  verdict!: 'verified' | 'failed' | null;
  @Field.object("What became of its lane's present commit. Null until it is integrated.", LaneIntegrationDto, nullable)
  integration!: LaneIntegrationDto | null;
  @Field.integer('How many comments it has.') commentCount!: number;
  @Field.time('When it was opened.') createdAt!: Date;
  @Field.time('When its latest event happened.') updatedAt!: Date;
}

export class CardCommentDto {
  @Field.integer("Its event's id.") id!: number;
  @Field.oneOf('A `failure` is plain text, and the others are Markdown.', COMMENT_KINDS) kind!: string;
  @Field.string('A key or an agent.') author!: string;
  @Field.string('What it says.') body!: string;
  @Field.string('The run that wrote it.', nullable) runId!: string | null;
  @Field.time('When.') createdAt!: Date;
}

export class CardHistoryDto {
  @Field.integer("The event's id.") id!: number;
  @Field.string('Such as `card.moved`.') type!: string;
  @Field.string('Who.') actor!: string;
  @Field.string('What they did.') detail!: string;
  @Field.string('The run that did it.', nullable) runId!: string | null;
  @Field.time('When.') createdAt!: Date;
}

export class OverrideDto {
  @Field.string('Who.') by!: string;
  @Field.string('Why.') reason!: string;
}

export class CardDetailDto extends CardDto {
  @Field.integer('Grows with each edit, but not with a move, a comment or a run.') version!: number;
  @Field.string('Its description, in Markdown.') body!: string;
  @Field.string('Who opened it.') author!: string;
  @Field.integer('How long a run may take.') timeoutSeconds!: number;
  @Field.schema('Its checks, contract and lane.', 'Terms') execution!: Terms;
  @Field.string('Its latest round, once that has ended.', nullable) lastRunId!: string | null;
  @Field.schema("That run's receipt.", 'Receipt', nullable) receipt!: Receipt | null;
  @Field.object('Set while it is done without evidence.', OverrideDto, nullable) override!: OverrideDto | null;
  @Field.objects('The cards that wait for it.', RelativeDto) children!: RelativeDto[];
  @Field.objects('Oldest first.', CardCommentDto) comments!: CardCommentDto[];
  @Field.objects('Every event of the card, oldest first.', CardHistoryDto) history!: CardHistoryDto[];
}

export class OneCardDto {
  @Field.object('The card.', CardDetailDto) card!: CardDetailDto;
}

export class CardListDto extends PageDto {
  @Field.objects('The latest to arrive in its column first.', CardDto) cards!: CardDto[];
}

export class BoardColumnDto extends CardListDto {
  @Field.oneOf('Which.', CARD_COLUMNS) name!: CardColumn;
  @Field.integer('How many cards it has, on all pages.') count!: number;
}

export class SavedBoardSettingsDto extends BoardSettingsDto {
  @Field.integer('Grows with each edit of the limit.') version!: number;
}

export class BoardDto extends SavedBoardSettingsDto {
  @Field.string('The project that a route names to fire on cards.') projectId!: string;
  @Field.integer('How many cards are in review, whatever the filters.') inReview!: number;
  @Field.objects('All four, each with its first page.', BoardColumnDto) columns!: BoardColumnDto[];
}
