import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { Refusal } from '#platform/http';
import { hasRole, roleTooLow, type Role } from '#wording';
import type { KeyKind, KeyScope } from './keys/api-key.entity.js';

/** Who is behind a request. Every query that it leads to is scoped to `orgId`. */
export interface Caller {
  orgId: string;
  isOperator: boolean;
  /** The key or session that was presented. */
  keyId: string;
  kind: KeyKind;
  /** For a session that a key opened, that key. Otherwise it is `keyId`. */
  sourceKeyId: string;
  /** Null for a key of the organization, and for its sessions. */
  personId: string | null;
  /** The person's name, or else the key's. */
  name: string;
  scope: KeyScope;
  /** A person's role is read at each request. A key of the organization is an admin, and a read-only key a viewer. */
  role: Role;
  readOnly: boolean;
  /** An `agent` key has either `agentProfile`, if it is an agent's own key, or `runId`, if it is one run's. */
  agentProfile?: string | null;
  runId?: string;
}

export const CurrentCaller = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<{ user: Caller }>().user,
);

/** The id that stays the same across a person's or a key's sessions. */
export const identityOf = ({ personId, sourceKeyId }: Caller) => personId ?? sourceKeyId;

/** How a caller appears as an event's actor. */
export const actorOf = (caller: Caller) => `${caller.name} (${identityOf(caller)})`;

export function assertRole({ role }: Caller, needed: Role): void {
  if (!hasRole(role, needed)) throw new Refusal('forbidden', 'role_too_low', roleTooLow(role, needed));
}
