import type { CardDetailDto } from '#features/board';
import { Field, nullable } from '#platform/http';
import { CARD_COLUMNS, truncate, type CardColumn } from '#rules';

const SHOWN_COMMENTS = 20;
const LONGEST_COMMENT = 4000;

export class AgentCardCommentDto {
  @Field.string('A key or an agent.') author!: string;
  @Field.string('Its first 4,000 characters.') body!: string;
}

export class AgentCardDto {
  @Field.integer('Its number.') number!: number;
  @Field.string('Its page.') url!: string;
  @Field.string('Its title.') title!: string;
  @Field.string('Its description.') body!: string;
  @Field.oneOf('Its column.', CARD_COLUMNS) column!: CardColumn;
  @Field.string('An agent, or `runner:NAME`.', nullable) assignee!: string | null;
  @Field.string('What is happening to it.', nullable) reason!: string | null;
  @Field.string('How its latest run ended, such as `completed` or `failed`.', nullable) lastResult!: string | null;
  @Field.strings('The checks that its work must pass.') verify!: string[];
  @Field.string('The agent that reviews its work.', nullable) reviewer!: string | null;
  @Field.strings('The cards that it waits for, each as `12 (todo): Title`.') parents!: string[];
  @Field.strings('The cards that wait for it.') children!: string[];
  @Field.objects('The latest 20, oldest first.', AgentCardCommentDto) comments!: AgentCardCommentDto[];
}

export class OneAgentCardDto {
  @Field.object('The card.', AgentCardDto) card!: AgentCardDto;
}

export class ColleagueDto {
  @Field.string('Its name, for `assignee` and `@name`.') profile!: string;
  @Field.string('What it is for.', nullable) role!: string | null;
  @Field.boolean('Whether a runner that is in contact offers it.') isOnline!: boolean;
}

export class AllowanceDto {
  @Field.integer('Cards that it may still open.') cards!: number;
  @Field.integer('Messages that it may still post.') messages!: number;
  @Field.integer('Comments that it may still write.') comments!: number;
  @Field.integer('Moves that it may still make.') moves!: number;
}

export class AgentSelfDto {
  @Field.string('Your name.') profile!: string;
  @Field.string('Your channel.') channel!: string;
  @Field.string('Your run.') runId!: string;
  @Field.string("Your run's title.") title!: string;
  @Field.string('Its item, such as `acme/shop#12`.', nullable) ref!: string | null;
  @Field.integer('Its place in a chain of runs that start each other. The first is 1.') depth!: number;
  @Field.boolean('If so, it may only post and say that it is stuck.') byStranger!: boolean;
  @Field.object('The card that it works on.', AgentCardDto, nullable) card!: AgentCardDto | null;
  @Field.objects('The other agents that take cards.', ColleagueDto) agents!: ColleagueDto[];
  @Field.object("What is left of the run's allowance.", AllowanceDto) left!: AllowanceDto;
}

/** The result is kept short, since it goes into a model's context. */
export function toAgentCardDto(card: CardDetailDto): AgentCardDto {
  const { number, url, title, body, column, reason, lastResult, assignee, execution } = card;
  const named = (cards: CardDetailDto['parents']) =>
    cards.map((relative) => `${relative.number} (${relative.column}): ${relative.title}`);
  return {
    number,
    url,
    title,
    body,
    column,
    reason,
    lastResult,
    assignee: assignee && (assignee.agent ?? `runner:${assignee.runner}`),
    verify: execution.verify ?? [],
    reviewer: execution.reviewer ?? null,
    parents: named(card.parents),
    children: named(card.children),
    comments: card.comments
      .slice(-SHOWN_COMMENTS)
      .map((comment) => ({ author: comment.author, body: truncate(comment.body, LONGEST_COMMENT) })),
  };
}
