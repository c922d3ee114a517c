import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Operation, readPage } from '#platform/http';
import { QuestionViews } from './question-views.js';
import { OneQuestionDto, QuestionListDto, QuestionQuery, ReplyDto } from './question.dto.js';
import { Questions } from './questions.js';

@Controller('v1/questions')
export class QuestionsController {
  constructor(
    private readonly questions: Questions,
    private readonly views: QuestionViews,
  ) {}

  @Get()
  @Operation('List the questions that runs have ended with', QuestionListDto)
  async listQuestions(@CurrentCaller() { orgId }: Caller, @Query() query: QuestionQuery): Promise<QuestionListDto> {
    const page = await readPage(query, 'place', (beforePlace, limit) =>
      this.views.list(orgId, { ...query, beforePlace }, limit),
    );
    return { questions: page.rows.map(({ question }) => question), nextCursor: page.nextCursor };
  }

  @Get(':id')
  @Operation('Get the question of a run', OneQuestionDto)
  async getQuestion(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneQuestionDto> {
    return { question: await this.views.get(orgId, id) };
  }

  @Post(':id/reply')
  @Requires('member')
  @Idempotent()
  @Operation('Answer the question of a run', OneQuestionDto, {
    status: 202,
    description: "The work joins its agent's line again, and goes on in the same session and lane.",
  })
  async replyToQuestion(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { answer }: ReplyDto,
  ): Promise<OneQuestionDto> {
    await this.questions.answer(caller.orgId, id, { text: answer, by: actorOf(caller) });
    return this.getQuestion(caller, id);
  }

  @Post(':id/dismiss')
  @Requires('member')
  @Operation('Close a question without an answer', OneQuestionDto, { description: 'Its work is not taken up again.' })
  async dismissQuestion(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneQuestionDto> {
    await this.questions.dismiss(caller.orgId, id, actorOf(caller));
    return this.getQuestion(caller, id);
  }
}
