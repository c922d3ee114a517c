import { Controller, Get, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Registry } from 'prom-client';
import { Requires } from '#platform/access';
import { Gauges } from './gauges.js';
import { Totals } from './totals.js';

/** Left out of the OpenAPI document, whose clients expect JSON. */
@Controller('metrics')
@ApiExcludeController()
@Requires('operator')
export class MetricsController {
  constructor(
    private readonly gauges: Gauges,
    private readonly totals: Totals,
  ) {}

  @Get()
  async getMetrics(@Res({ passthrough: true }) response: Response): Promise<string> {
    const registry = Registry.merge([await this.gauges.read(), await this.totals.read()]);
    response.type(registry.contentType);
    return registry.metrics();
  }
}
