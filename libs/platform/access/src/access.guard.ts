import { applyDecorators, Injectable, SetMetadata, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { AuthGuard, PassportStrategy } from '@nestjs/passport';
import { ApiSecurity } from '@nestjs/swagger';
import type { Request } from 'express';
import { Strategy } from 'passport-http-bearer';
import { Refusal } from '#platform/http';
import { assertRole, type Caller } from './caller.js';
import { KEY_PREFIXES, Keys } from './keys/keys.js';
import { RUN_KEY_PREFIX } from './keys/run-keys.js';
import { bearerOf, SessionCookie } from './sessions/session-cookie.js';

/**
 * Any role may read an endpoint for people. Its requirement says who may call it with another method.
 * - `user`, the default: an admin, since it configures.
 * - `member`: a member too, since it acts on work.
 * - `self`: any role, but no read-only key. It changes the caller's own keys or sessions, and checks the rest itself.
 * - `reader`: anyone, since it stores nothing although it is a POST.
 * - `operator`: as `user`, and only in the operator's organization.
 */
export type Requirement = 'nothing' | 'user' | 'member' | 'self' | 'reader' | 'runner' | 'agent' | 'operator';

const REQUIREMENT = Symbol('Requirement');

export function Requires(requirement: Requirement) {
  return applyDecorators(
    SetMetadata(REQUIREMENT, requirement),
    ...(requirement === 'nothing' ? [ApiSecurity({})] : []),
  );
}

export function requirementOf(reflector: Reflector, context: ExecutionContext): Requirement {
  const targets = [context.getHandler(), context.getClass()];
  return reflector.getAllAndOverride<Requirement | undefined>(REQUIREMENT, targets) ?? 'user';
}

const KINDS_OF_KEY = {
  user: `a user key (${KEY_PREFIXES.user}…)`,
  runner: `a runner key (${KEY_PREFIXES.runner}…)`,
  agent: `a run's key (${RUN_KEY_PREFIX}…) or an agent's (${KEY_PREFIXES.agent}…)`,
};

const unauthorized = (code: string, message: string) => new Refusal('unauthorized', code, message);

export function authorize(caller: Caller | undefined, requirement: Requirement, method: string): Caller {
  if (!caller) {
    throw unauthorized('invalid_key', 'The key is missing, unknown or revoked. Send "Authorization: Bearer <key>".');
  }
  const scope = requirement === 'runner' || requirement === 'agent' ? requirement : 'user';
  if (caller.scope !== scope) {
    const given = caller.scope === 'agent' ? "an agent's" : `a ${caller.scope}`;
    throw unauthorized('wrong_scope', `This needs ${KINDS_OF_KEY[scope]}, not ${given} key.`);
  }
  if (requirement === 'operator' && !caller.isOperator) {
    throw unauthorized('wrong_scope', "This spans organizations, so it needs a key of the operator's organization.");
  }
  if (scope !== 'user' || requirement === 'reader' || ['GET', 'HEAD'].includes(method)) return caller;
  if (caller.readOnly) throw unauthorized('wrong_scope', 'This key is read-only.');
  if (requirement !== 'self') assertRole(caller, requirement === 'member' ? 'member' : 'admin');
  return caller;
}

@Injectable()
export class KeyStrategy extends PassportStrategy(Strategy) {
  constructor(
    private readonly keys: Keys,
    private readonly cookie: SessionCookie,
  ) {
    super({ passReqToCallback: true });
  }

  async validate(request: Request, presented: unknown): Promise<Caller | undefined> {
    const key = this.cookie.keyFor(request, String(presented));
    const caller = await this.keys.identify(key);
    const expiredAt = caller ? undefined : await this.keys.expiryOf(key);
    if (expiredAt) throw unauthorized('key_expired', `The key expired at ${expiredAt.toISOString()}. Use a new one.`);
    return caller;
  }

  /** Refuses a missing or bad key as the guard would, for a request that has not reached its endpoint yet. */
  async assertKnown(request: Request): Promise<void> {
    if (!(await this.validate(request, bearerOf(request)))) authorize(undefined, 'user', request.method);
  }
}

/** Guards every endpoint, so one that declares nothing needs a user key. */
@Injectable()
export class AccessGuard extends AuthGuard('bearer') {
  constructor(private readonly reflector: Reflector) {
    super();
  }

  override canActivate(context: ExecutionContext) {
    if (requirementOf(this.reflector, context) === 'nothing') return true;
    // The strategy would also take a key from the query string, where it would end up in proxies' logs.
    const { headers, method } = context.switchToHttp().getRequest<Request>();
    if (!headers.authorization) authorize(undefined, 'user', method);
    return super.canActivate(context);
  }

  override handleRequest<User>(error: Error | null, caller: Caller | false, _info: unknown, context: ExecutionContext) {
    if (error) throw error;
    const { method } = context.switchToHttp().getRequest<Request>();
    return authorize(caller || undefined, requirementOf(this.reflector, context), method) as User;
  }
}
