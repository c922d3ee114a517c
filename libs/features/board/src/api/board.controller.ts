import { Body, Controller, Get, Post, Put, Query } from '@nestjs/common';
import { VersionQuery } from '#domain/projects';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { BoardView } from '../views/board-view.js';
import { Integrator } from '../work/integrator.js';
import { ReviewLimit } from '../work/review-limit.js';
import { BoardQuery, BoardSettingsDto } from './card-input.dto.js';
import { BoardDto, SavedBoardSettingsDto } from './card.dto.js';
import { IntegrateDto, CardIntegrationDto } from './integration.dto.js';

@Controller('v1/board')
export class BoardController {
  constructor(
    private readonly view: BoardView,
    private readonly reviewLimit: ReviewLimit,
    private readonly integrator: Integrator,
  ) {}

  @Get()
  @Operation("Get the board: each column's count and first cards", BoardDto, {
    description: "A column's `nextCursor` continues in `listCards`, with that column and the same filters.",
  })
  getBoard(@CurrentCaller() { orgId }: Caller, @Query() query: BoardQuery): Promise<BoardDto> {
    return this.view.board(orgId, query);
  }

  @Put()
  @Operation('Set the limit on cards in review', SavedBoardSettingsDto)
  saveBoard(
    @CurrentCaller() caller: Caller,
    @Body() dto: BoardSettingsDto,
    @Query() { version }: VersionQuery,
  ): Promise<SavedBoardSettingsDto> {
    return this.reviewLimit.set(caller.orgId, dto.reviewLimit ?? null, actorOf(caller), version);
  }

  @Post('integrate')
  @Requires('member')
  @Idempotent()
  @Operation("Merge cards' verified lanes into an integration branch", CardIntegrationDto, {
    status: 202,
    description: 'Parents go first, and the gates run after each merge. It stops at the first conflict or failed gate.',
  })
  integrateCards(@CurrentCaller() caller: Caller, @Body() dto: IntegrateDto): Promise<CardIntegrationDto> {
    return this.integrator.integrate(caller.orgId, actorOf(caller), dto);
  }
}
