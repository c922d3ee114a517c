import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Writer } from '#domain/projects';
import { Deployment, invalid } from '#platform/http';
import { newId, type FileWebhookSpec, type SlackSpec, type WebhookSpec } from '#rules';
import { DestinationSecrets } from './destination-secrets.js';
import { SLACK_ID, type Destination } from './destination.entity.js';
import { Destinations } from './destinations.js';

/** Turns what people write of Slack and webhooks into destinations. */
@Injectable()
export class NotificationSettings {
  constructor(
    private readonly destinations: Destinations,
    private readonly deployment: Deployment,
    private readonly secrets: DestinationSecrets,
  ) {}

  saveSlack(writer: Writer, spec: SlackSpec, version?: number): Promise<Destination> {
    const { webhookUrl, events = null, report = null, enabled } = spec;
    const prefix = this.deployment.settings.slackWebhookHost;
    if (webhookUrl && writer.owner === 'api' && !new URL(webhookUrl).href.startsWith(prefix))
      throw invalid([{ path: ['webhookUrl'], message: `must start with ${prefix}` }]);
    return this.destinations.save(writer, 'slack', SLACK_ID, version, (stored) => {
      const url = required('webhookUrl', webhookUrl ?? stored?.url);
      return { target: { url }, address: new URL(url).origin, description: null, events, report, enabled };
    });
  }

  /** `newSecret` is set when one had to be made. */
  async saveWebhook(
    writer: Writer,
    spec: WebhookSpec,
    version?: number,
  ): Promise<{ webhook: Destination; newSecret?: string }> {
    const { id = newId('whk'), description = null, events, enabled } = spec;
    if (spec.url) this.deployment.egress.assertAllowed(writer.owner, spec.url, ['url']);
    const made = `whsec_${randomBytes(32).toString('base64')}`;
    const webhook = await this.destinations.save(writer, 'webhook', id, version, (stored) => {
      const url = required('url', spec.url ?? stored?.url);
      const { origin, pathname } = new URL(url);
      const target = { url, secret: spec.secret ?? stored?.secret ?? made };
      return { target, address: origin + pathname, description, events, report: null, enabled };
    });
    return { webhook, ...(this.secrets.open(webhook)?.secret === made && { newSecret: made }) };
  }

  /** Makes the destinations that the config file owns match the file. */
  async applyFile(writer: Writer, slack: SlackSpec | undefined, webhooks: FileWebhookSpec[]): Promise<void> {
    const wanted = { slack: slack ? [SLACK_ID] : [], webhook: webhooks.map(({ id }) => id) };
    for (const kind of ['slack', 'webhook'] as const) {
      for (const { id, managedBy } of await this.destinations.list(writer.orgId, kind)) {
        if (managedBy === 'config' && !wanted[kind].includes(id)) await this.destinations.remove(writer, kind, id);
      }
    }
    if (slack) await this.saveSlack(writer, slack);
    for (const webhook of webhooks) await this.saveWebhook(writer, webhook);
  }
}

function required(field: string, value: string | undefined): string {
  if (!value) throw invalid([{ path: [field], message: 'is required' }]);
  return value;
}
