import { Body, Controller, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { VersionQuery } from '#domain/projects';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { personActor } from '../card/card-actor.js';
import { Cards } from '../cards.js';
import { BoardView } from '../views/board-view.js';
import {
  CardCommentInputDto,
  CardCreateDto,
  CardEditDto,
  CardMoveDto,
  cardNumberOf,
  CardQuery,
} from './card-input.dto.js';
import { CardListDto, OneCardDto } from './card.dto.js';

const cardActorOf = (caller: Caller) => personActor(actorOf(caller));

@Controller('v1/cards')
export class CardsController {
  constructor(
    private readonly cards: Cards,
    private readonly view: BoardView,
  ) {}

  @Get()
  @Operation('List cards', CardListDto)
  listCards(@CurrentCaller() { orgId }: Caller, @Query() query: CardQuery): Promise<CardListDto> {
    return this.view.list(orgId, query);
  }

  @Post()
  @Requires('member')
  @Idempotent()
  @Operation('Open a card', OneCardDto, { status: 201, description: "One that is ready joins its assignee's line." })
  async createCard(@CurrentCaller() caller: Caller, @Body() dto: CardCreateDto): Promise<OneCardDto> {
    return { card: await this.view.card(caller.orgId, await this.cards.open(caller.orgId, dto, cardActorOf(caller))) };
  }

  @Get(':id')
  @Operation('Get a card, by its number or ref, with its comments and history', OneCardDto)
  async getCard(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OneCardDto> {
    return { card: await this.view.card(orgId, cardNumberOf(id)) };
  }

  @Patch(':id')
  @Requires('member')
  @Idempotent()
  @Operation('Edit a card', OneCardDto, { description: 'What is left out stays as it is.' })
  async editCard(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto: CardEditDto,
    @Query() { version }: VersionQuery,
  ): Promise<OneCardDto> {
    await this.cards.edit(caller.orgId, cardNumberOf(id), dto, cardActorOf(caller), version);
    return this.getCard(caller, id);
  }

  @Post(':id/move')
  @Requires('member')
  @Idempotent()
  @Operation('Move a card', OneCardDto, {
    description:
      "Moving it to todo asks for another round. Moving it out of doing stops its assignee's run. A card that has checks needs passing evidence to be done.",
  })
  async moveCard(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() { column, overrideReason }: CardMoveDto,
  ): Promise<OneCardDto> {
    await this.cards.move(caller.orgId, cardNumberOf(id), column, cardActorOf(caller), { overrideReason });
    return this.getCard(caller, id);
  }

  @Post(':id/comments')
  @Requires('member')
  @Idempotent()
  @Operation('Comment on a card', OneCardDto, { status: 201 })
  async commentOnCard(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto: CardCommentInputDto,
  ): Promise<OneCardDto> {
    await this.cards.comment(caller.orgId, cardNumberOf(id), dto.body, cardActorOf(caller));
    return this.getCard(caller, id);
  }

  @Post(':id/send-back')
  @Requires('member')
  @Idempotent()
  @Operation('Send a card back to todo with feedback, for another round', OneCardDto)
  async sendCardBack(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto: CardCommentInputDto,
  ): Promise<OneCardDto> {
    await this.cards.sendBack(caller.orgId, cardNumberOf(id), dto.body, cardActorOf(caller));
    return this.getCard(caller, id);
  }

  @Post(':id/archive')
  @Requires('member')
  @Operation('Take a card off the board', OneCardDto, {
    description: "Its requests are dropped, and its assignee's run is stopped.",
  })
  async archiveCard(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneCardDto> {
    await this.cards.setArchived(caller.orgId, cardNumberOf(id), true, cardActorOf(caller));
    return this.getCard(caller, id);
  }

  @Post(':id/restore')
  @Requires('member')
  @Operation('Put an archived card back', OneCardDto)
  async restoreCard(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<OneCardDto> {
    await this.cards.setArchived(caller.orgId, cardNumberOf(id), false, cardActorOf(caller));
    return this.getCard(caller, id);
  }
}
