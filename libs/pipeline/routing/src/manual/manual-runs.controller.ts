import { Body, Controller, Param, Post } from '@nestjs/common';
import { actorOf, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Field, invalid, Operation } from '#platform/http';
import { QueuedDto, RunCreateDto } from './manual-run.dto.js';
import { ManualRuns } from './manual-runs.js';
import { Reruns } from './reruns.js';
import { Retries } from './retries.js';

const queued = (requestId: string): QueuedDto => ({ queued: requestId, requestId });

@Controller('v1/runs')
export class ManualRunsController {
  constructor(
    private readonly manual: ManualRuns,
    private readonly retries: Retries,
  ) {}

  @Post()
  @Requires('member')
  @Idempotent()
  @Operation('Post an event to route, or a one-off prompt for an agent', QueuedDto, {
    status: 202,
    description: "Takes either `event`, or `agentProfile` with `prompt`. Both wait in the agent's line.",
  })
  async createRun(@CurrentCaller() caller: Caller, @Body() dto: RunCreateDto): Promise<QueuedDto> {
    const { event, ...oneOff } = dto ?? {};
    const given = Object.entries(oneOff).flatMap(([field, value]) =>
      value === undefined || value === null ? [] : [field],
    );
    if (event) {
      if (given.length)
        throw invalid(given.map((field) => ({ path: [field], message: 'cannot be given with an event' })));
      const { eventId, decision } = await this.manual.post(caller.orgId, actorOf(caller), event);
      return { queued: decision?.requestId ?? String(eventId), requestId: decision?.requestId ?? null, decision };
    }
    const { agentProfile, prompt } = oneOff;
    if (!agentProfile || !prompt) {
      const missing = ['agentProfile', 'prompt'].filter((field) => !given.includes(field));
      throw invalid(missing.map((field) => ({ path: [field], message: 'is required, unless an event is given' })));
    }
    return queued(await this.manual.prompt(caller.orgId, actorOf(caller), agentProfile, prompt, oneOff));
  }

  @Post(':id/retry')
  @Requires('member')
  @Idempotent()
  @Operation('Try a failed or canceled run again', QueuedDto, { status: 202 })
  async retryRun(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<QueuedDto> {
    return queued(await this.retries.retry(caller.orgId, id, actorOf(caller)));
  }
}

export class RouteRunDto {
  @Field.string("Such as `acme/shop#12` or `ENG-12`, or the item's URL.", { minLength: 1, maxLength: 2000 })
  ref!: string;
}

@Controller('v1/routes')
export class RerunsController {
  constructor(private readonly reruns: Reruns) {}

  @Post(':id/run')
  @Requires('member')
  @Idempotent()
  @Operation('Run a route on an item, also if it has run there before', QueuedDto, {
    status: 202,
    description: "Clauses, claims, markers and drops do not stop it. Pauses, budgets and the item's trust still apply.",
  })
  async runRoute(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() dto: RouteRunDto,
  ): Promise<QueuedDto> {
    const requestId = await this.reruns.ask(caller.orgId, id, dto.ref, actorOf(caller));
    return { queued: requestId, requestId };
  }
}
