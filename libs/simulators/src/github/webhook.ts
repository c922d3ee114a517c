import { createHmac, randomUUID } from 'node:crypto';
import { Webhook, type WebhookTarget } from '../shared/webhook.js';

export interface GithubWebhookOptions extends WebhookTarget {
  /** Without one, deliveries are unsigned. */
  secret?: string;
  /** Defaults to `json`, although a real hook defaults to `form`. */
  contentType?: 'json' | 'form';
}

export class GithubWebhook extends Webhook {
  constructor(
    readonly id: number,
    private readonly options: GithubWebhookOptions,
  ) {
    super(options);
  }

  send(event: string, payload: { action?: string; [field: string]: unknown }): void {
    const { secret, contentType } = this.options;
    const id = randomUUID();
    const json = JSON.stringify(payload);
    const body = contentType === 'form' ? new URLSearchParams({ payload: json }).toString() : json;
    const headers = {
      'Content-Type': contentType === 'form' ? 'application/x-www-form-urlencoded' : 'application/json',
      'User-Agent': 'GitHub-Hookshot/simulated',
      'X-GitHub-Event': event,
      'X-GitHub-Delivery': id,
      'X-GitHub-Hook-ID': String(this.id),
      ...(secret && { 'X-Hub-Signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}` }),
    };
    this.enqueue({ id, event, action: payload.action, headers, body });
  }
}
