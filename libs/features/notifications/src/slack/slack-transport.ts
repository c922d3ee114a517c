import { Injectable } from '@nestjs/common';
import { backoffMs } from '#platform/queue';
import { post, type Transport, type OutgoingMessage, type SendResult } from '../deliveries/transport.js';
import type { Destination, Target } from '../destinations/destination.entity.js';
import { slackMessage, type Notice } from './slack-message.js';

/** Slack takes about a message a second. Any other host is slowed only once it pushes back. */
const paceMs = (url: string) => (new URL(url).hostname === 'hooks.slack.com' ? 1000 : 0);

/** A message that fails holds up those behind it, so that a channel never reads "completed" before "started". */
@Injectable()
export class SlackTransport implements Transport {
  readonly giveUpAfterMs = 24 * 3_600_000;

  async send(destination: Destination, target: Target, delivery: OutgoingMessage<Notice>): Promise<SendResult> {
    const { payload: notice, folded, failures } = delivery;
    // No address guard: the operator names the one host that an organization's Slack may be on.
    const answer = await post(fetch, target.url, JSON.stringify(slackMessage(notice, folded)));
    const again = (waitMs = backoffMs(failures)) => ({ retryInMs: waitMs, restMs: waitMs });
    if (answer.status === null) return { httpStatus: null, error: answer.error, ...again() };

    const { status: httpStatus, text, retryAfterMs } = answer;
    if (httpStatus < 300) return { httpStatus, error: null, restMs: paceMs(target.url) };
    // Slack refuses a whole message when it cannot fetch a picture in it.
    if (httpStatus === 400 && notice.avatar)
      return this.send(destination, target, { ...delivery, payload: { ...notice, avatar: undefined } });
    const error = `Slack answered ${httpStatus}${text && `: ${text}`}`;
    return { httpStatus, error, ...((httpStatus === 429 || httpStatus >= 500) && again(retryAfterMs)) };
  }
}
