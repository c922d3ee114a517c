import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import type { z } from 'zod';
import { cardNumberOf } from '#features/board';
import { MessageListDto, OneMessageDto } from '#features/channels';
import { CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { accepted, OkDto, Operation, schemaRef } from '#platform/http';
import {
  parseWith,
  cardInput,
  commentInput,
  messageInput,
  moveInput,
  questionInput,
  readingInput,
  stuckInput,
  type AGENT_BODIES,
} from '#rules';
import { AgentActions } from './agent-actions.js';
import { AgentSelfDto, OneAgentCardDto } from './agent.dto.js';
import { CurrentRuns } from './current-runs.js';

const Takes = (name: keyof typeof AGENT_BODIES) => ApiBody({ schema: schemaRef(name) });

const parsed = <Schema extends z.ZodType>(schema: Schema, body: unknown) => accepted(parseWith(schema, body ?? {}));

@Controller('v1/agent')
@Requires('agent')
export class AgentController {
  constructor(
    private readonly runs: CurrentRuns,
    private readonly actions: AgentActions,
  ) {}

  @Get('me')
  @Operation('As an agent: my run, its card, and the other agents', AgentSelfDto)
  async agentWhoAmI(@CurrentCaller() caller: Caller): Promise<AgentSelfDto> {
    return this.actions.describe(await this.runs.of(caller));
  }

  @Post('messages')
  @Takes('AgentMessageInput')
  @Idempotent()
  @Operation('As an agent: post a message', OneMessageDto, { status: 201 })
  async agentPostMessage(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<OneMessageDto> {
    return this.actions.post(await this.runs.of(caller), parsed(messageInput, body));
  }

  @Post('messages/read')
  @Takes('AgentReadingInput')
  @Operation('As an agent: read what is new in my channel, or in a room', MessageListDto)
  async agentReadMessages(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<MessageListDto> {
    return this.actions.read(await this.runs.of(caller), parsed(readingInput, body));
  }

  @Post('cards')
  @Takes('AgentCardInput')
  @Idempotent()
  @Operation('As an agent: open a card', OneAgentCardDto, { status: 201 })
  async agentOpenCard(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<OneAgentCardDto> {
    return this.actions.openCard(await this.runs.of(caller), parsed(cardInput, body));
  }

  @Get('cards/:id')
  @Operation('As an agent: read a card', OneAgentCardDto)
  async agentReadCard(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneAgentCardDto> {
    return this.actions.readCard(await this.runs.of(caller), cardNumberOf(id));
  }

  @Post('cards/:id/comments')
  @Takes('AgentCommentInput')
  @Idempotent()
  @Operation('As an agent: comment on a card', OneAgentCardDto, { status: 201 })
  async agentCommentOnCard(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: unknown,
  ): Promise<OneAgentCardDto> {
    return this.actions.comment(await this.runs.of(caller), cardNumberOf(id), parsed(commentInput, body).body);
  }

  @Post('cards/:id/move')
  @Takes('AgentMoveInput')
  @Idempotent()
  @Operation('As an agent: move a card, but never into or out of done', OneAgentCardDto)
  async agentMoveCard(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: unknown,
  ): Promise<OneAgentCardDto> {
    return this.actions.move(await this.runs.of(caller), cardNumberOf(id), parsed(moveInput, body).column);
  }

  @Post('question')
  @Takes('AgentQuestionInput')
  @Idempotent()
  @Operation('As an agent: ask a question', OkDto, { description: 'It is put to people once the run has ended.' })
  async agentAskQuestion(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<OkDto> {
    return this.actions.ask(await this.runs.of(caller), parsed(questionInput, body).question);
  }

  @Post('stuck')
  @Takes('AgentStuckInput')
  @Idempotent()
  @Operation('As an agent: say that I am stuck', OkDto, { description: 'People are told. The run goes on.' })
  async agentSayStuck(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<OkDto> {
    return this.actions.sayStuck(await this.runs.of(caller), parsed(stuckInput, body).reason);
  }
}
