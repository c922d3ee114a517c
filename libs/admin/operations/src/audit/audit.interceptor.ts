import { Injectable, Logger, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { actorOf, REPLAYED_HEADER, requirementOf, type Caller } from '#platform/access';
import { AuditTrail, type AuditedCall } from '#platform/events';
import { clientAddress } from '#platform/http';
import { messageOf } from '#rules';
import { callDetails } from './call-details.js';

export const auditedCallOf = (caller: Caller, action: string): AuditedCall => ({
  orgId: caller.orgId,
  keyId: caller.sourceKeyId,
  personId: caller.personId ?? undefined,
  actor: actorOf(caller),
  address: clientAddress(),
  action,
});

/** Audits every user endpoint that may change something, so a new one has nothing to remember. */
@Injectable()
export class AuditInterceptor implements NestInterceptor {
  private readonly logger = new Logger(AuditInterceptor.name);

  constructor(
    private readonly reflector: Reflector,
    private readonly trail: AuditTrail,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const request = context.switchToHttp().getRequest<Request>();
    const mayChange =
      !['GET', 'HEAD'].includes(request.method) &&
      ['user', 'member', 'self', 'operator'].includes(requirementOf(this.reflector, context));
    return mayChange ? from(this.audited(request, context.getHandler().name, next)) : next.handle();
  }

  private async audited(request: Request, action: string, next: CallHandler<unknown>): Promise<unknown> {
    const call = auditedCallOf(request.user as Caller, action);
    const { result, isRecorded } = await this.trail.during(call, () => lastValueFrom(next.handle()));
    const isReplay = request.res?.hasHeader(REPLAYED_HEADER);
    if (isRecorded || isReplay || (Object(result) as { dryRun?: boolean }).dryRun) return result;

    const summary = `${request.method} ${request.path}`;
    const [subjectId] = Object.values(request.params).flat();
    const details = callDetails({ ...request.query, ...(request.body as object | undefined) }, result);
    // The change is made, so its answer must still go out: it may hold a secret that is shown only once.
    await this.trail
      .append(call, [{ summary, subjectId, details }])
      .catch((error) => this.logger.error(`${summary} by ${call.actor} was not audited: ${messageOf(error)}`));
    return result;
  }
}
