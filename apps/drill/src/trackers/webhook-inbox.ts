import { randomBytes } from 'node:crypto';
import { Router } from 'express';
import { Simulator, Webhook, type Delivery } from '#simulators';

class CollectedWebhook extends Webhook {
  collect(delivery: Delivery): void {
    this.enqueue(delivery);
  }
}

/** Takes a real server's deliveries on loopback, and keeps them as they were signed, for the drill to carry on. */
export class WebhookInbox extends Simulator {
  readonly webhook = new CollectedWebhook({ url: '', mode: 'drop' });
  private readonly path = `/${randomBytes(16).toString('hex')}`;

  static async start(): Promise<WebhookInbox> {
    const inbox = new WebhookInbox();
    inbox.logRequests = false;
    const routes = Router().post(inbox.path, (request, response) => {
      const signed = Object.entries(request.headers).filter(([name]) => /^(x-|content-type$)/.test(name));
      const headers = Object.fromEntries(signed.map(([name, value]) => [name, String(value)]));
      inbox.webhook.collect({ id: '', event: '', headers, body: String(request.body) });
      response.status(204).end();
    });
    await inbox.serve(routes);
    return inbox;
  }

  get address(): string {
    return this.url + this.path;
  }

  override close(): Promise<void> {
    this.webhook.close();
    return super.close();
  }
}
