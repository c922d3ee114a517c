import { Injectable } from '@nestjs/common';
import { Webhook } from 'standardwebhooks';
import { Deployment } from '#platform/http';
import { post, type Transport, type OutgoingMessage, type SendResult } from '../deliveries/transport.js';
import type { Destination, Target } from '../destinations/destination.entity.js';

const HOUR_MS = 3_600_000;

/** The receiver as a whole is in trouble, not just this message. */
const OVERLOADED = [429, 502, 503, 504];

/** Waits about 1 s, 4 s, 16 s and so on, up to 5 hours. The jitter spares a recovered receiver a burst of retries. */
const backoffMs = (failures: number) => Math.min(1000 * 4 ** failures, 5 * HOUR_MS) * (0.75 + Math.random() / 2);

/** Sends as Standard Webhooks asks. A message that fails does not hold up those behind it. */
@Injectable()
export class WebhookTransport implements Transport {
  readonly giveUpAfterMs = 72 * HOUR_MS;

  constructor(private readonly deployment: Deployment) {}

  async send({ managedBy }: Destination, { url, secret = '' }: Target, delivery: OutgoingMessage): Promise<SendResult> {
    const body = JSON.stringify(delivery.payload);
    const now = new Date();
    const answer = await post(this.deployment.egress.fetchFor(managedBy), url, body, {
      'webhook-id': delivery.id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign(delivery.id, now, body),
    });
    const retryInMs = backoffMs(delivery.failures);
    const restMs = Math.min(retryInMs, 60_000);
    if (answer.status === null) return { httpStatus: null, error: answer.error, retryInMs, restMs };

    const { status: httpStatus, retryAfterMs } = answer;
    if (httpStatus < 300) return { httpStatus, error: null };
    if (httpStatus === 410) return { httpStatus, error: 'It answered 410 Gone, so it is switched off.', isGone: true };
    const error = `It answered ${httpStatus}${httpStatus < 400 ? ', and redirects are not followed' : ''}.`;
    return { httpStatus, error, retryInMs, ...(OVERLOADED.includes(httpStatus) && { restMs: retryAfterMs ?? restMs }) };
  }
}
