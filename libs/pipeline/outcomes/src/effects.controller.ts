import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import { CurrentCaller, Idempotent, Requires, type Caller } from '#platform/access';
import {
  decodeCursor,
  DEFAULT_PAGE_SIZE,
  Field,
  OK,
  OkDto,
  Operation,
  PageDto,
  PageQuery,
  toPage,
} from '#platform/http';
import { EFFECT_STATUSES, type Effect, type EffectStatus, type Write } from './effect.entity.js';
import { Effects } from './effects.js';

export class AttemptDto {
  @Field.integer('The first is 1. One that a crash cut off leaves a gap.') number!: number;
  @Field.time('When it began.') at!: Date;
  @Field.string('Why it failed. Null for one that landed, or is under way.', { nullable: true }) error!: string | null;
}

/** Only failures are stored one by one, so a write that lands at once costs no further query. */
function attemptsOf({ attempts, attemptedAt, failedAttempts }: Effect): AttemptDto[] {
  const failed = failedAttempts.map(({ number, at, error }) => ({ number, at: new Date(at), error }));
  const latestFailed = failed.at(-1)?.number === attempts;
  return !attemptedAt || latestFailed ? failed : [...failed, { number: attempts, at: attemptedAt, error: null }];
}

export class EffectQuery extends PageQuery {
  @Field.string("Only this run's effects.", { optional: true }) runId?: string;
  @Field.oneOf('Only effects in this status.', EFFECT_STATUSES, { optional: true }) status?: EffectStatus;
}

export class EffectDto {
  @Field.string('Its id.') id!: string;
  @Field.string('Its run.') runId!: string;
  @Field.string('What it writes: `marker`, `labels`, `state`, `assignee`, `comment` or `custody`.') kind!: string;
  @Field.string('The write, in words.') description!: string;
  @Field.oneOf('Where it stands.', EFFECT_STATUSES) status!: EffectStatus;
  @Field.integer('How often it was sent.') attempts!: number;
  @Field.objects('The latest attempts, oldest first.', AttemptDto) history!: AttemptDto[];
  @Field.string('Why it waits, or why it failed.', { nullable: true }) lastError!: string | null;
  @Field.time('When it was planned.') createdAt!: Date;
  @Field.time('When it landed, or failed for good.', { nullable: true }) settledAt!: Date | null;
}

export class EffectListDto extends PageDto {
  @Field.objects('Newest first.', EffectDto) effects!: EffectDto[];
}

function describe(write: Write): string {
  if (write.kind === 'comment') return 'post a comment';
  if (write.kind === 'custody') return `${write.custody.type} the bead`;
  if (write.kind === 'state') return `set the state to ${write.state}`;
  if (write.kind === 'assignee') return write.assignee ? `assign ${write.assignee}` : 'clear the assignee';
  if (write.kind === 'marker') return write.label ? `mark ${write.label}` : 'clear the in-progress marker';
  return [...write.add.map((label) => `add ${label}`), ...write.remove.map((label) => `remove ${label}`)].join(', ');
}

export function toEffectDto(effect: Effect): EffectDto {
  const { id, runId, write, status, attempts, lastError, createdAt, settledAt } = effect;
  return {
    id,
    runId,
    kind: write.kind,
    description: describe(write),
    status,
    attempts,
    history: attemptsOf(effect),
    lastError,
    createdAt,
    settledAt,
  };
}

@Controller('v1')
export class EffectsController {
  constructor(private readonly effects: Effects) {}

  @Get('effects')
  @Operation('List writes to trackers', EffectListDto)
  async listEffects(@CurrentCaller() { orgId }: Caller, @Query() query: EffectQuery): Promise<EffectListDto> {
    const { cursor, limit = DEFAULT_PAGE_SIZE } = query;
    const found = await this.effects.list(orgId, query, decodeCursor(cursor, z.int()), limit + 1);
    const { rows, nextCursor } = toPage(found, limit, ({ place }) => place);
    return { effects: rows.map(toEffectDto), nextCursor };
  }

  @Post('runs/:id/effects/retry')
  @Requires('member')
  @Idempotent()
  @Operation("Send a run's failed writes again, without running the agent", OkDto, { status: 202 })
  async retryEffects(@CurrentCaller() { orgId }: Caller, @Param('id') id: string): Promise<OkDto> {
    await this.effects.retryFailed(orgId, id);
    return OK;
  }
}
