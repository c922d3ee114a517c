import { Body, Controller, Get, Post } from '@nestjs/common';
import { actorOf, CallId, CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import { Operation } from '#platform/http';
import { BeadListDto, TaskCreateDto, TaskDto } from './beads.dto.js';
import { Tasks } from './tasks.js';

@Controller('v1/beads')
export class BeadsController {
  constructor(private readonly tasks: Tasks) {}

  @Get()
  @Operation('List the claimed and the stuck beads, as last read', BeadListDto)
  listBeads(@CurrentCaller() { orgId }: Caller): Promise<BeadListDto> {
    return this.tasks.overview(orgId);
  }

  @Post('tasks')
  @Requires('member')
  @Idempotent({ inSteps: true })
  @Operation("Make a bead in Parallax's own store, and start an agent on it", TaskDto, {
    status: 201,
    description: "409 `no_beads_store`, with nothing made, when the agent's runner has no working `bd`.",
  })
  createTask(
    @CurrentCaller() caller: Caller,
    @Body() task: TaskCreateDto,
    @CallId() callId?: string,
  ): Promise<TaskDto> {
    return this.tasks.create(caller.orgId, actorOf(caller), { ...task, idempotencyKey: task.idempotencyKey ?? callId });
  }
}
