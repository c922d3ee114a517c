import { Body, Controller, Param, Post } from '@nestjs/common';
import { actorOf, CurrentCaller, Idempotent, type Caller } from '#platform/access';
import { Field, Operation } from '#platform/http';
import { QueuedDto } from './manual-run.dto.js';
import { Reruns } from './reruns.js';

export class RouteRunDto {
  @Field.string("Such as `acme/shop#12` or `ENG-12`, or the item's URL.", { minLength: 1, maxLength: 2000 })
  ref!: string;
}

@Controller('v1/routes')
export class RerunsController {
  constructor(private readonly reruns: Reruns) {}

  @Post(':id/run')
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
