import { Controller, Get, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import { Health } from '#admin/operations';
import { Requires } from '#platform/access';
import { VERSION } from '#platform/config';
import { Field, Operation } from '#platform/http';

export class HealthDto {
  @Field.oneOf('`ok` once migrated, configured and working its queues.', ['ok', 'unavailable']) status!: string;
  @Field.string('The Parallax version.') version!: string;
  @Field.string('What is not working.', { optional: true }) error?: string;
}

@Controller()
@Requires('nothing')
export class HealthController {
  constructor(private readonly health: Health) {}

  @Get('health')
  @Operation('Say whether the server is working', HealthDto)
  @ApiResponse({ status: 503, type: HealthDto, description: 'Starting, or work cannot flow. `error` says why.' })
  async getHealth(@Res({ passthrough: true }) response: Response): Promise<HealthDto> {
    const error = await this.health.problem();
    if (error) response.status(503);
    return { status: error ? 'unavailable' : 'ok', version: VERSION, error };
  }
}
