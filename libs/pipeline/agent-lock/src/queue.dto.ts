import { Field, nullable, PageDto, PageQuery } from '#platform/http';
import { LONGEST_ABSENCE_MS } from '#rules';
import { HeldTextDto } from './held-text.js';
import type { ViewedRequest } from './line-view.js';
import { isParked } from './parking.js';
import { REQUEST_STATUSES, type RequestStatus } from './request.entity.js';
import { WAIT_CODES } from './waits.js';

const name = { optional: true, minLength: 1, maxLength: 200 };

export class QueueQuery extends PageQuery {
  @Field.oneOf('Only requests in this status.', ['waiting', 'held', 'parked'], { optional: true }) status?:
    'waiting' | 'held' | 'parked';
  @Field.string("Only this agent's line.", { optional: true }) agentProfile?: string;
}

export class RequestDto {
  @Field.string('Its id.') id!: string;
  @Field.oneOf('Where it stands.', [...REQUEST_STATUSES, 'parked']) status!: RequestStatus | 'parked';
  @Field.string('Why it waits, is held, is parked or was dropped.', nullable) reason!: string | null;
  @Field.oneOf('What it waits for, as a word.', WAIT_CODES, nullable) waitingFor!: string | null;
  @Field.string('Why it is held, as a word, such as `approval` or `untrusted`.', nullable) heldFor!: string | null;
  @Field.time('When it is dropped, if it is still parked by then.', nullable) parkedUntil!: Date | null;
  @Field.string("The item's title, or the prompt's first line.") title!: string;
  @Field.string(
    'Whose line it is in. Null while a login names no single agent, or any agent of a runner may take it.',
    nullable,
  )
  agentProfile!: string | null;
  @Field.integer('The larger goes first.') priority!: number;
  @Field.string('Its route, or `manual`.') routeId!: string;
  @Field.string('Its project.', nullable) projectId!: string | null;
  @Field.string('Its item.', nullable) triggerRef!: string | null;
  @Field.integer('The event that made it.', nullable) eventId!: number | null;
  @Field.string('The run that it repeats.', nullable) retryOf!: string | null;
  @Field.string('Its run, once started.', nullable) runId!: string | null;
  @Field.time('When it joined the line.') createdAt!: Date;
}

export class QueueDto extends PageDto {
  @Field.objects('By priority, then age.', RequestDto) requests!: RequestDto[];
  @Field.integer('How many wait, in the whole organization.') waiting!: number;
  @Field.integer('How many are held, in the whole organization.') held!: number;
  @Field.integer("How many of those are strangers' work, which is released one request at a time.") untrusted!: number;
  @Field.integer('How many are parked, as their project or route is removed or switched off.') parked!: number;
  @Field.integer('How many of those that wait are for an agent or workflow that does not exist.') withoutAgent!: number;
}

export class OneRequestDto {
  @Field.object('The request.', RequestDto) request!: RequestDto;
  @Field.object("While it is held as a stranger's: the text to read before releasing it.", HeldTextDto, nullable)
  heldText!: HeldTextDto | null;
}

export class ReleaseDto {
  @Field.string(
    'The `heldFor` that you saw. The release is refused if the request is now held for another reason.',
    name,
  )
  heldFor?: string;
  @Field.string('The `heldText.hash` that you read. The release is refused if the text has changed.', name)
  textHash?: string;
}

export class ReleaseAllDto {
  @Field.string("Only this route's requests.", { optional: true }) routeId?: string;
}

export class ReleasedDto {
  @Field.integer('How many were held.') released!: number;
}

export class DropAllDto {
  @Field.oneOf('Which requests to drop.', ['held', 'parked']) status!: 'held' | 'parked';
  @Field.string("Only this route's requests.", name) routeId?: string;
  @Field.string("Only this project's requests.", name) projectId?: string;
}

export class DroppedDto {
  @Field.integer('How many were dropped.') dropped!: number;
}

export function toRequestDto(request: ViewedRequest): RequestDto {
  const { id, status, wait, title, agentProfile, priority, projectId, eventId, retryOf, runId, createdAt } = request;
  const parkedAt = isParked(request) ? request.parkedAt : null;
  return {
    id,
    status: parkedAt ? 'parked' : status,
    reason: wait?.reason ?? request.reason,
    waitingFor: wait?.code ?? null,
    title,
    agentProfile,
    priority,
    heldFor: status === 'held' ? request.holdCode : null,
    parkedUntil: parkedAt && new Date(parkedAt.getTime() + LONGEST_ABSENCE_MS),
    routeId: request.routeId ?? 'manual',
    projectId,
    triggerRef: request.ref,
    eventId,
    retryOf,
    runId,
    createdAt,
  };
}
