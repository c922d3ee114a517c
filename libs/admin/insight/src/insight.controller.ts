import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { BacktestDto, BacktestResultDto } from './backtest/backtest.dto.js';
import { Backtester } from './backtest/backtester.js';
import { ExplainQuery, ExplanationDto } from './explain/explain.dto.js';
import { Explainer } from './explain/explainer.js';

/** Questions about routing. Neither starts or stores anything. */
@Controller('v1')
export class InsightController {
  constructor(
    private readonly explainer: Explainer,
    private readonly backtester: Backtester,
  ) {}

  @Get('explain')
  @Operation('Say why each route fires for an item, or does not', ExplanationDto)
  explain(@CurrentCaller() { orgId }: Caller, @Query() { ref, projectId }: ExplainQuery): Promise<ExplanationDto> {
    return this.explainer.explain(orgId, ref, projectId);
  }

  @Post('backtest')
  @Requires('reader')
  @Operation('Replay the stored events through draft routes', BacktestResultDto)
  backtest(@CurrentCaller() { orgId }: Caller, @Body() dto: BacktestDto): Promise<BacktestResultDto> {
    return this.backtester.run(orgId, dto);
  }
}
