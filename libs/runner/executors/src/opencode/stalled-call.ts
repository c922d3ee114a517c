import { isSubscriptionLimit } from '../usage-limits/wordings.js';

const FAILED_CALL =
  /^\S+ level=ERROR \S+ message="stream error" .*?\bsmall=false \S+ mode=(?:primary|all) error\.error="(?:AI_\w+: )?(.*)"/;

/**
 * The subscription's limit that a line of OpenCode's log tells of. OpenCode tries a refused call again by itself, hours
 * later if the provider says so, and only its log shows that it is waiting.
 */
export function limitInLog(line: string): string | undefined {
  const refusal = FAILED_CALL.exec(line)?.[1];
  return refusal && isSubscriptionLimit(refusal) ? refusal : undefined;
}
