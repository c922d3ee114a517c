import { Body, Controller, Post } from '@nestjs/common';
import { apiWriter } from '#domain/projects';
import { CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { Applier } from './applier.js';
import { AppliedDto, ApplyDto } from './apply.dto.js';

@Controller('v1/apply')
export class ApplyController {
  constructor(private readonly applier: Applier) {}

  @Post()
  @Idempotent()
  @Operation('Save projects, routes, workflows and budgets together, or nothing', AppliedDto, {
    description: 'What the config file owns may be listed as it is. Changing it is refused with 409.',
  })
  applyConfig(@CurrentCaller() caller: Caller, @Body() dto: ApplyDto): Promise<AppliedDto> {
    return this.applier.apply(apiWriter(caller), dto);
  }
}
