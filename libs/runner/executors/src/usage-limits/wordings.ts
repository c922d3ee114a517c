import type { UsageLimit } from '../executor.js';
import { resetTimeIn } from './reset-time.js';

/** A provider says what is wrong at the start of its message. */
const CHARACTERS_READ = 2000;

/** A reset further off than this is a misreading. */
const FURTHEST_RESET_MS = 366 * 24 * 60 * 60_000;

const anyOf = (...wordings: string[]) => new RegExp(wordings.join('|'), 'i');

const WINDOW = String.raw`(?:usage|session|weekly|daily|monthly|\d+[- ](?:hour|day)|subscription|plan|opus|sonnet)`;

const SUBSCRIPTION_LIMIT = anyOf(
  String.raw`\byou(?:.ve| have) (?:hit|reached|exceeded|exhausted|used) (?:your|the) (?:[\w'’.-]+ ){0,4}(?:limits?|allowance|capacity|usage)\b`,
  String.raw`\b${WINDOW}[ _]?limit(?:s| has been| was| is)?[ _]?(?:reached|exceeded|exhausted|hit|error)`,
  String.raw`\bout of (?:extra )?usage\b`,
  String.raw`\busage exceeded\b`,
  String.raw`\bexceed your account.{1,2}s rate limit`,
);

const RATE_LIMIT = anyOf(String.raw`\brate[ _-]?limit`, 'too many requests', String.raw`(?:http|status|code):? 429\b`);

/** With a time, a spent quota is a limit like any other. Without one, it takes a payment. */
const QUOTA = anyOf('quota', 'resource[ _]exhausted', 'limit reached');
const NEEDS_PAYMENT = anyOf('insufficient[ _]', 'exceeded your current quota', 'credit balance');

/** These name a limit that no wait lifts. */
const OF_ONE_REQUEST = anyOf(
  'request too large',
  'prompt is too long',
  String.raw`\b(?:context|output token|iteration|turn|tool[- ]call)s? (?:window |length )?limit`,
);

/** True for the limit of a plan, which lasts for hours, as opposed to a rate limit that passes in moments. */
const isSubscriptionLimit = (error: string) => SUBSCRIPTION_LIMIT.test(error) && !OF_ONE_REQUEST.test(error);

/**
 * The limit that an error tells of, if it tells of one. Give it only what the agent reports as the reason that its
 * model's call failed, never an answer, a tool's output or stderr, any of which may merely mention a limit.
 */
export function usageLimitIn(error: string, localZone?: string, now = Date.now()): UsageLimit | undefined {
  const text = error.slice(0, CHARACTERS_READ);
  if (OF_ONE_REQUEST.test(text)) return undefined;
  const time = resetTimeIn(text, now, localZone);
  const resetsAt = time && time.getTime() - now < FURTHEST_RESET_MS ? time.toISOString() : undefined;
  const isLimit =
    SUBSCRIPTION_LIMIT.test(text) ||
    (RATE_LIMIT.test(text) && !NEEDS_PAYMENT.test(text)) ||
    (QUOTA.test(text) && resetsAt !== undefined);
  return isLimit ? { message: error, resetsAt } : undefined;
}

const FAILED_CALL =
  /^\S+ level=ERROR \S+ message="stream error" .*?\bsmall=false \S+ mode=(?:primary|all) error\.error="(?:AI_\w+: )?(.*)"/;

/**
 * The subscription's limit that a line of OpenCode's log tells of. OpenCode tries a refused call again by itself, hours
 * later if the provider says so, and only its log shows that it is waiting.
 */
export function limitInOpencodeLog(line: string): string | undefined {
  const refusal = FAILED_CALL.exec(line)?.[1];
  return refusal && isSubscriptionLimit(refusal) ? refusal : undefined;
}
