import { Controller, Get, Redirect, Res } from '@nestjs/common';
import { ApiExcludeEndpoint, ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import { Requires } from '#access';
import { VERSION } from '#config';
import { Database } from '#database';
import { Field, Operation } from '#http';
import { Pipeline } from '#queue';

export class HealthDto {
  @Field.oneOf('`ok` once migrated, configured and working its queues.', ['ok', 'unavailable']) status!: string;
  @Field.string('The Parallax version.') version!: string;
  @Field.string('What is not working.', { optional: true }) error?: string;
}

@Controller()
@Requires('nothing')
export class HealthController {
  constructor(
    private readonly db: Database,
    private readonly pipeline: Pipeline,
  ) {}

  @Get('health')
  @Operation('Say whether the server is working', HealthDto)
  @ApiResponse({ status: 503, type: HealthDto, description: 'Starting, or cut off from its database or queue.' })
  async getHealth(@Res({ passthrough: true }) response: Response): Promise<HealthDto> {
    const error = await this.problem();
    if (error) response.status(503);
    return { status: error ? 'unavailable' : 'ok', version: VERSION, error };
  }

  @Get()
  @ApiExcludeEndpoint()
  @Redirect('docs')
  home(): void {}

  private async problem(): Promise<string | undefined> {
    if (!this.pipeline.isWorking) return 'The queues are not being worked.';
    return this.db.sql`SELECT 1`.then(
      () => undefined,
      () => 'The database does not answer.',
    );
  }
}
