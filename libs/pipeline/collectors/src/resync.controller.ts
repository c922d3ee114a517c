import { Controller, Post } from '@nestjs/common';
import { hasTracker, Projects } from '#domain/projects';
import { CurrentCaller, Requires, type Caller } from '#platform/access';
import { Field, Operation } from '#platform/http';
import { Queues } from '#platform/queue';

export class ResyncDto {
  @Field.strings('The projects that will be polled.') queued!: string[];
}

@Controller('v1/resync')
export class ResyncController {
  constructor(
    private readonly projects: Projects,
    private readonly queues: Queues,
  ) {}

  @Post()
  @Requires('member')
  @Operation('Poll every project now', ResyncDto, { status: 202 })
  async resync(@CurrentCaller() { orgId }: Caller): Promise<ResyncDto> {
    const projects = (await this.projects.list(orgId)).filter(hasTracker);
    for (const { uid } of projects) this.queues.wake('poll', uid);
    return { queued: projects.map(({ id }) => id) };
  }
}
