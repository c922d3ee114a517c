import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { actorOf, CurrentCaller, Requires, type Caller } from '#platform/access';
import { Field, invalid, ListQuery, nullable, Operation, PageDto, pageOfList } from '#platform/http';
import { PAUSE_SCOPES, Pauses, type Pause, type PauseTarget } from './pauses.js';

const optionalName = { optional: true, minLength: 1, maxLength: 200 };

/** Exactly one of `agentProfile`, `routeId` and `all`. */
export class PauseTargetDto {
  @Field.string('This agent.', optionalName) agentProfile?: string;
  @Field.string('This route.', optionalName) routeId?: string;
  @Field.boolean('Everything.', { optional: true }) all?: boolean;
  @Field.string('Why, for whoever finds it so.', { optional: true, maxLength: 500 }) reason?: string;
}

export class PauseDto {
  @Field.oneOf('What is paused.', PAUSE_SCOPES) scope!: Pause['scope'];
  @Field.string('The paused agent.', nullable) agentProfile!: string | null;
  @Field.string('The paused route.', nullable) routeId!: string | null;
  @Field.string('Who paused it.') actor!: string;
  @Field.string('Why.', nullable) reason!: string | null;
  @Field.time('Since when.') pausedAt!: Date;
}

export class PauseListDto extends PageDto {
  @Field.objects('Everything, then agents, then routes.', PauseDto) pauses!: PauseDto[];
}

export class PauseResultDto {
  @Field.boolean('False when it was already so.') changed!: boolean;
  @Field.objects('The pauses now in force.', PauseDto) pauses!: PauseDto[];
}

export function toPauseDto({ scope, name, actor, reason, pausedAt }: Pause): PauseDto {
  const nameOf = (wanted: Pause['scope']) => (scope === wanted ? name : null);
  return { scope, actor, reason, pausedAt, agentProfile: nameOf('agent'), routeId: nameOf('route') };
}

export function targetOf({ agentProfile, routeId, all }: PauseTargetDto): PauseTarget {
  if ([agentProfile, routeId, all].filter(Boolean).length !== 1) {
    throw invalid([{ path: [], message: 'Give exactly one of agentProfile, routeId and all: true.' }]);
  }
  if (agentProfile) return { scope: 'agent', name: agentProfile };
  return routeId ? { scope: 'route', name: routeId } : { scope: 'all', name: '' };
}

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
  @Requires('member')
  @Operation('Pause an agent, a route or everything', PauseResultDto, {
    description: 'Give exactly one of `agentProfile`, `routeId` and `all`. Requests wait, and runs in flight go on.',
  })
  pause(@CurrentCaller() caller: Caller, @Body() dto: PauseTargetDto): Promise<PauseResultDto> {
    return this.change('pause', caller, dto);
  }

  @Post('resume')
  @Requires('member')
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
