import { createHmac, randomUUID } from 'node:crypto';
import { Webhook, type WebhookTarget } from '../shared/webhook.js';

export interface LinearWebhookOptions extends WebhookTarget {
  secret: string;
}

export class LinearWebhook extends Webhook {
  readonly id = randomUUID();
  private readonly secret: string;

  constructor(options: LinearWebhookOptions) {
    super(options);
    this.secret = options.secret;
  }

  send(type: string, action: string, fields: object): void {
    const id = randomUUID();
    // The real time, because the receiver checks it against its own clock, which a script does not move.
    const webhookTimestamp = Date.now();
    const body = JSON.stringify({ action, type, ...fields, webhookTimestamp, webhookId: this.id });
    const headers = {
      'Content-Type': 'application/json; charset=utf-8',
      'User-Agent': 'Linear-Webhook',
      'Linear-Event': type,
      'Linear-Delivery': id,
      'Linear-Timestamp': String(webhookTimestamp),
      'Linear-Signature': createHmac('sha256', this.secret).update(body).digest('hex'),
    };
    this.enqueue({ id, event: type, action, headers, body });
  }
}
