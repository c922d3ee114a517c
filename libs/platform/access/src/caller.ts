import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { KeyScope } from './keys/api-key.entity.js';

/** Who is behind a request. Every query that it leads to is scoped to `orgId`. */
export interface Caller {
  orgId: string;
  isOperator: boolean;
  keyId: string;
  keyName: string;
  scope: KeyScope;
  readOnly: boolean;
  /** An `agent` key has either `agentProfile`, if it is an agent's own key, or `runId`, if it is one run's. */
  agentProfile?: string | null;
  runId?: string;
}

export const CurrentCaller = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<{ user: Caller }>().user,
);

/** How a caller appears as an event's actor. */
export function actorOf({ keyName, keyId }: Caller): string {
  return `${keyName} (${keyId})`;
}
