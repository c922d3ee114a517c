import { anthropicMessages } from './anthropic-messages.js';
import type { ModelApi } from './exchange.js';

/** The 429 that makes the real Claude Code and Codex report a subscription's limit. */
export function subscriptionRefusal(api: ModelApi, until: Date): { headers: Record<string, string>; body: object } {
  const epoch = Math.ceil(until.getTime() / 1000);
  if (api !== anthropicMessages) {
    const error = {
      type: 'usage_limit_reached',
      message: 'The usage limit has been reached',
      plan_type: 'plus',
      resets_at: epoch,
    };
    return { headers: { 'retry-after': String(Math.ceil(epoch - Date.now() / 1000)) }, body: { error } };
  }
  const error = { type: 'rate_limit_error', message: "This request would exceed your account's rate limit." };
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(epoch),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  return { headers, body: { type: 'error', error } };
}
