import { Controller, Get, Query } from '@nestjs/common';
import { AccountDto, declareAccountFields } from '#domain/fleet';
import { CurrentCaller, type Caller } from '#platform/access';
import { Field, ListQuery, nullable, Operation, PageDto, pageOfList } from '#platform/http';
import { shorthandOf } from '#rules';
import { LineView } from './line-view.js';
import { PauseDto, toPauseDto } from './pauses/pauses.controller.js';
import type { ViewedAgent } from './waits.js';

const AGENT_STATUSES = ['idle', 'busy', 'awaiting_approval', 'paused', 'resting', 'offline', 'disabled'] as const;

export class RestDto {
  @Field.time('When it tries one run again. Past, while that run is under way.') until!: Date;
  @Field.string('What made it rest.') cause!: string;
}

export class AgentDto {
  @Field.string('Its id.') id!: string;
  @Field.string('The name that routes target.') profile!: string;
  @Field.string('How its runner drives it.') executor!: string;
  @Field.oneOf('What it is doing.', AGENT_STATUSES) status!: (typeof AGENT_STATUSES)[number];
  @Field.boolean('Whether a runner has it enabled.') enabled!: boolean;
  @Field.integer('How many runs it takes at once.') concurrency!: number;
  @Field.string('Its active run; the first, if it has several.', nullable) currentRunId!: string | null;
  @Field.boolean('Every run that it has is `queued`, as when it waits for a sandbox or a lane.') runIsQueued!: boolean;
  @Field.integer('How many requests wait in its line.') waiting!: number;
  @Field.integer('How many are held.') held!: number;
  @Field.object('Its own pause, else that of everything.', PauseDto, nullable) pause!: PauseDto | null;
  @Field.object('Set while it waits out a usage limit, or backs off after failures.', RestDto, nullable)
  rest!: RestDto | null;
  @Field.string('A name for people.', nullable) displayName!: string | null;
  @Field.string('Fills `{{agent.role}}`.', nullable) role!: string | null;
  @Field.objects('The accounts that it acts as.', AccountDto) accounts!: AccountDto[];
  @Field.string('Its picture.', nullable) avatarUrl!: string | null;
  @Field.string('The model that really serves it, as far as its runner can tell.', nullable) model!: string | null;
  @Field.string("That model's provider.", nullable) provider!: string | null;
  @Field.strings('Its enabled toolsets.') toolsets!: string[];
  @Field.strings('Its skills.') skills!: string[];
  @Field.strings('The runners that offer it.') runnerIds!: string[];
  @Field.string('The name of one of them, which is in contact if any is.', nullable) runner!: string | null;
  @Field.boolean('All of them are stale.') runnerStale!: boolean;
  @Field.time('When a runner last described it.') syncedAt!: Date;
}
declareAccountFields(AgentDto, nullable);

export class AgentListDto extends PageDto {
  @Field.objects('By profile.', AgentDto) agents!: AgentDto[];
}

function statusOf({ enabled, liveRunnerIds, active, pause, rest }: ViewedAgent): AgentDto['status'] {
  if (enabled && !liveRunnerIds.length) return 'offline';
  if (active.some(({ status }) => status === 'awaiting_approval')) return 'awaiting_approval';
  if (active.some(({ limitWait }) => !limitWait)) return 'busy';
  if (!enabled) return 'disabled';
  if (pause) return 'paused';
  return rest ? 'resting' : 'idle';
}

function toAgentDto(agent: ViewedAgent): AgentDto {
  const { orgId, liveRunnerIds, active, pause, rest, ...shown } = agent;
  return {
    ...shown,
    ...shorthandOf(agent.accounts),
    status: statusOf(agent),
    currentRunId: active[0]?.id ?? null,
    runIsQueued: active.length > 0 && active.every(({ status }) => status === 'queued'),
    pause: pause && toPauseDto(pause),
    rest: rest && { until: rest.until, cause: rest.cause },
  };
}

@Controller('v1/agents')
export class AgentsController {
  constructor(private readonly view: LineView) {}

  @Get()
  @Operation('List agents, each with its run and the length of its line', AgentListDto)
  async listAgents(@CurrentCaller() { orgId }: Caller, @Query() query: ListQuery): Promise<AgentListDto> {
    const { rows, nextCursor } = pageOfList(await this.view.agentsOf(orgId), query);
    return { agents: rows.map(toAgentDto), nextCursor };
  }
}
