import { Body, Controller, Get, Put, Query } from '@nestjs/common';
import { ApiBody } from '@nestjs/swagger';
import { apiWriter, OWNERS, VersionQuery, type Owner } from '#domain/projects';
import { CurrentCaller, type Caller } from '#platform/access';
import { accepted, Field, Operation, ProblemDto, schemaRef } from '#platform/http';
import { formatPath, parseBudgets, type BudgetSpec } from '#rules';
import { Budgets } from './budgets.js';
import { SPENDER_SCOPES, Spending, type Spender } from './spending.js';

export class SpentDto {
  @Field.oneOf('Whose runs are counted.', SPENDER_SCOPES) scope!: Spender['scope'];
  @Field.string("The agent's profile or the route's id.", { nullable: true }) name!: string | null;
  @Field.integer('Runs begun.') runs!: number;
  @Field.integer('Tokens of the runs that ended.') tokens!: number;
  @Field.number('Dollars of the runs that ended, where the executor knows.') dollars!: number;
}

export class BudgetsDto {
  @Field.schema('The caps.', 'Budgets') budgets!: BudgetSpec;
  @Field.integer('Grows with each edit. 0 until some are saved.') version!: number;
  @Field.oneOf('What the config file owns is read-only here.', OWNERS) managedBy!: Owner;
  @Field.objects('The last 24 hours: the organization, then each agent and route that ran or has a cap.', SpentDto)
  used!: SpentDto[];
  @Field.objects('Caps that name no known agent or route.', ProblemDto) warnings!: ProblemDto[];
}

@Controller('v1/budgets')
export class BudgetsController {
  constructor(
    private readonly budgets: Budgets,
    private readonly spending: Spending,
  ) {}

  @Get()
  @Operation('Get the caps, and what has been used of them', BudgetsDto)
  async getBudgets(@CurrentCaller() { orgId }: Caller): Promise<BudgetsDto> {
    const { definition, managedBy, version } = await this.budgets.get(orgId);
    const warnings = await this.budgets.warnings(orgId, definition);
    return {
      budgets: definition,
      version,
      managedBy,
      used: await this.spending.all(orgId, definition),
      warnings: warnings.map(({ path, message }) => ({ path: formatPath(path), message })),
    };
  }

  @Put()
  @ApiBody({ schema: schemaRef('BudgetsInput') })
  @Operation('Replace the caps', BudgetsDto, { description: 'What is already held stays held until it is released.' })
  async saveBudgets(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Query() { version }: VersionQuery,
  ): Promise<BudgetsDto> {
    await this.budgets.save(apiWriter(caller), accepted(parseBudgets(body)), version);
    return this.getBudgets(caller);
  }
}
