import { Field, invalid, PageDto } from '#platform/http';
import { PAUSE_SCOPES, type Pause, type PauseTarget } from './pauses.js';

const nullable = { nullable: true };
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

export function toPauseDto({ name, ...pause }: Pause): PauseDto {
  const nameOf = (scope: Pause['scope']) => (pause.scope === scope ? name : null);
  return { ...pause, agentProfile: nameOf('agent'), routeId: nameOf('route') };
}

export function targetOf({ agentProfile, routeId, all }: PauseTargetDto): PauseTarget {
  if ([agentProfile, routeId, all].filter(Boolean).length !== 1) {
    throw invalid([{ path: [], message: 'Give exactly one of agentProfile, routeId and all: true.' }]);
  }
  if (agentProfile) return { scope: 'agent', name: agentProfile };
  return routeId ? { scope: 'route', name: routeId } : { scope: 'all', name: '' };
}
