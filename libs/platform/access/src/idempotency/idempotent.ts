import {
  applyDecorators,
  createParamDecorator,
  Injectable,
  SetMetadata,
  UseInterceptors,
  type CallHandler,
  type ExecutionContext,
  type NestInterceptor,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ApiHeader } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { Database } from '#platform/database';
import { hashOf } from '../keys/keys.js';
import {
  Idempotency,
  KEY_HEADER,
  KEY_LIFETIME_HOURS,
  KEY_PATTERN,
  keyedCallOf,
  LONGEST_KEY,
  REPLAYED_HEADER,
  type KeyedCall,
} from './idempotency.js';

const IN_STEPS = Symbol('in steps');

const requestIn = (context: ExecutionContext) =>
  context.switchToHttp().getRequest<Request<Record<string, string>, unknown, { dryRun?: unknown } | undefined>>();

/** A dry run creates nothing, and has to roll back a transaction of its own. */
const isDryRun = (context: ExecutionContext) => Boolean(requestIn(context).body?.dryRun);

function keyedCallIn(context: ExecutionContext): KeyedCall | undefined {
  if (isDryRun(context)) return undefined;
  const request = requestIn(context);
  const { params, query, body = {} } = request;
  return keyedCallOf(request, [context.getHandler().name, params, query, body]);
}

@Injectable()
class IdempotencyInterceptor implements NestInterceptor {
  constructor(
    private readonly reflector: Reflector,
    private readonly idempotency: Idempotency,
    private readonly db: Database,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    return from(this.answer(context, () => lastValueFrom(next.handle())));
  }

  private async answer(context: ExecutionContext, work: () => Promise<unknown>): Promise<unknown> {
    const call = keyedCallIn(context);
    const isInSteps = this.reflector.get<boolean>(IN_STEPS, context.getHandler());
    // If the answer were read after the commit, a failure there would report an error for something that was created.
    if (!call) return isInSteps || isDryRun(context) ? work() : this.db.transaction(work);
    const { answer, isReplay } = await (isInSteps
      ? this.idempotency.onceInSteps(call, work)
      : this.idempotency.once(call, work));
    if (isReplay) context.switchToHttp().getResponse<Response>().setHeader(REPLAYED_HEADER, 'true');
    return answer;
  }
}

/**
 * Lets an endpoint take an `Idempotency-Key`. The whole handler runs in one transaction, so it may do no network
 * I/O. A handler that must, or that needs several transactions, says `inSteps` and has to be safe to run again.
 */
export function Idempotent({ inSteps = false } = {}): MethodDecorator {
  return applyDecorators(
    SetMetadata(IN_STEPS, inSteps),
    UseInterceptors(IdempotencyInterceptor),
    ApiHeader({
      name: KEY_HEADER,
      required: false,
      description: `For ${KEY_LIFETIME_HOURS} hours, a repeat with this key does nothing and gets the first answer. Another call with it gets 409.`,
      schema: { type: 'string', maxLength: LONGEST_KEY, pattern: KEY_PATTERN.source },
    }),
  );
}

/** An id that a call shares with its repeats, to tag what it makes outside the database. Undefined without a key. */
export const CallId = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const call = keyedCallIn(context);
  return call && hashOf(call.id + call.asked);
});
