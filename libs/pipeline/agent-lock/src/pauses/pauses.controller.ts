import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { actorOf, CurrentCaller, type Caller } from '#platform/access';
import { ListQuery, Operation, pageOfList } from '#platform/http';
import { PauseListDto, PauseResultDto, PauseTargetDto, targetOf, toPauseDto } from './pause.dto.js';
import { Pauses } from './pauses.js';

@Controller('v1')
export class PausesController {
  constructor(private readonly pauses: Pauses) {}

  @Get('pauses')
  @Operation('List what is paused', PauseListDto)
  async listPauses(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<PauseListDto> {
    const { rows, nextCursor } = pageOfList(await this.pauses.list(orgId), query);
    return { pauses: rows.map(toPauseDto), nextCursor };
  }

  @Post('pause')
  @Operation('Pause an agent, a route or everything', PauseResultDto, {
    description: 'Give exactly one of `agentProfile`, `routeId` and `all`. Requests wait, and runs in flight go on.',
  })
  pause(@CurrentCaller() caller: Caller, @Body() dto: PauseTargetDto): Promise<PauseResultDto> {
    return this.change('pause', caller, dto);
  }

  @Post('resume')
  @Operation('Resume an agent, a route or everything', PauseResultDto, {
    description: "Lifts that one pause. It also ends the agent's rest, or with `all` every agent's.",
  })
  resume(@CurrentCaller() caller: Caller, @Body() dto: PauseTargetDto): Promise<PauseResultDto> {
    return this.change('resume', caller, dto);
  }

  private async change(verb: 'pause' | 'resume', caller: Caller, dto: PauseTargetDto): Promise<PauseResultDto> {
    const by = { actor: actorOf(caller), cause: 'api' };
    const changed = await this.pauses[verb](caller.orgId, targetOf(dto), dto.reason?.trim() || null, by);
    return { changed, pauses: (await this.pauses.list(caller.orgId)).map(toPauseDto) };
  }
}
