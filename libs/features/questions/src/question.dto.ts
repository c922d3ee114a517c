import { Field, nullable, optional, PageDto, PageQuery, QueryField } from '#platform/http';
import { QUESTION_LIMITS } from '#rules';
import { QUESTION_STATUSES, type QuestionStatus } from './question-sql.js';

export class QuestionQuery extends PageQuery {
  @Field.oneOf('Only questions in this status.', QUESTION_STATUSES, optional) status?: QuestionStatus;
  @QueryField.time('Only questions that were asked at or after this.') since?: Date;
}

export class QuestionDto {
  @Field.string('The run that asked it. This is also its id.') runId!: string;
  @Field.oneOf('`closed` means that it ended without an answer.', QUESTION_STATUSES) status!: QuestionStatus;
  @Field.string('What the agent asks, in Markdown.') text!: string;
  @Field.string('The agent that asks.') agentProfile!: string;
  @Field.string("The run's title.") title!: string;
  @Field.string("The run's project.", nullable) projectId!: string | null;
  @Field.string('Its item, such as `acme/shop#12`.', nullable) ref!: string | null;
  @Field.string("The item's page.", nullable) url!: string | null;
  @Field.time('When the run ended with it.') askedAt!: Date;
  @Field.string('The answer.', nullable) answer!: string | null;
  @Field.string('Why it was closed.', nullable) reason!: string | null;
  @Field.string('Who answered or closed it.', nullable) settledBy!: string | null;
  @Field.time('When it was answered or closed.', nullable) settledAt!: Date | null;
  @Field.string('The request that resumes the work.', nullable) requestId!: string | null;
  @Field.string("That request's run, once it has begun.", nullable) resumedRunId!: string | null;
}

export class QuestionListDto extends PageDto {
  @Field.objects('Newest first.', QuestionDto) questions!: QuestionDto[];
}

export class OneQuestionDto {
  @Field.object('The question.', QuestionDto) question!: QuestionDto;
}

export class ReplyDto {
  @Field.string('It goes to the agent, and is not posted on the item.', {
    maxLength: QUESTION_LIMITS.answer,
    notBlank: true,
  })
  answer!: string;
}
