import { Body, Controller, Post } from '@nestjs/common';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { BulkRetries } from './bulk-retries.js';
import { BulkRetriedDto, EffectsRetryDto, MOST_RETRIES, RunsRetryDto } from './bulk-retry.dto.js';

const description = `Takes \`ids\` or \`filter\`, and at most ${MOST_RETRIES} runs a call. Safe to repeat.`;

@Controller('v1')
export class BulkRetryController {
  constructor(private readonly retries: BulkRetries) {}

  @Post('runs/retry')
  @Requires('member')
  @Idempotent({ inSteps: true })
  @Operation('Try many failed or canceled runs again', BulkRetriedDto, { description })
  bulkRetryRuns(@CurrentCaller() caller: Caller, @Body() dto: RunsRetryDto): Promise<BulkRetriedDto> {
    return this.retries.ofRuns(caller.orgId, actorOf(caller), dto ?? {});
  }

  @Post('effects/retry')
  @Requires('member')
  @Idempotent({ inSteps: true })
  @Operation("Send many runs' failed writes again, without running the agents", BulkRetriedDto, { description })
  bulkRetryEffects(@CurrentCaller() { orgId }: Caller, @Body() dto: EffectsRetryDto): Promise<BulkRetriedDto> {
    return this.retries.ofEffects(orgId, dto ?? {});
  }
}
