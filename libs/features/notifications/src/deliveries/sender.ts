import { Injectable, Logger } from '@nestjs/common';
import { Deployment } from '#platform/http';
import { nameOfDestination } from '../destinations/destination-names.js';
import { DestinationSecrets } from '../destinations/destination-secrets.js';
import type { Destination, DestinationKind } from '../destinations/destination.entity.js';
import { SlackTransport } from '../slack/slack-transport.js';
import type { Notice } from '../slack/slack-message.js';
import { WebhookTransport } from '../webhooks/webhook-transport.js';
import type { Transport, OutgoingMessage, SendResult } from './transport.js';
import { Deliveries, type LoggedDelivery } from './deliveries.js';
import type { Delivery } from './delivery.entity.js';
import { Outbox } from './outbox.js';

const UNREADABLE: SendResult = {
  httpStatus: null,
  error: 'This server cannot decrypt its URL. Set PARALLAX_SECRET_KEY to the key that stored it, or save it again.',
  retryInMs: 60_000,
  restMs: 60_000,
};

/** Makes one attempt at a delivery, and records it. */
@Injectable()
export class Sender {
  private readonly logger = new Logger(Sender.name);
  private readonly transports: Record<DestinationKind, Transport>;

  constructor(
    private readonly secrets: DestinationSecrets,
    private readonly deliveries: Deliveries,
    private readonly outbox: Outbox,
    private readonly deployment: Deployment,
    slack: SlackTransport,
    webhook: WebhookTransport,
  ) {
    this.transports = { slack, webhook };
  }

  /** Records nothing, and needs no database. */
  async send(destination: Destination, message: OutgoingMessage): Promise<SendResult> {
    const target = this.secrets.open(destination);
    return target ? this.transports[destination.kind].send(destination, target, message) : UNREADABLE;
  }

  /** `at` is when the attempt began. */
  async record(destination: Destination, delivery: Delivery, at: Date, result: SendResult): Promise<void> {
    const transport = this.transports[destination.kind];
    const isLastTry =
      delivery.status !== 'pending' || at.getTime() - delivery.queuedAt.getTime() > transport.giveUpAfterMs;
    const { httpStatus, error } = result;
    const attempt = { at: at.toISOString(), httpStatus, error, durationMs: Date.now() - at.getTime() };
    await this.outbox.settle(destination, delivery, isLastTry ? { ...result, retryInMs: undefined } : result, attempt);
    if (error && !delivery.failures)
      this.logger.warn(`Delivering ${delivery.type} to ${nameOfDestination(destination)}: ${error}`);
  }

  /** Sends a test at once, ahead of what is waiting and with no retry, so that the caller gets the receiver's answer. */
  async sendTest(destination: Destination, actor: string): Promise<LoggedDelivery> {
    const notice: Notice = {
      emoji: 'wave',
      headline: 'This is a test from Parallax',
      facts: [['Sent by', actor]],
      link: { text: 'Open Parallax', url: this.deployment.publicUrl },
    };
    const payload = destination.kind === 'slack' ? notice : { type: 'test', timestamp: new Date(), data: { actor } };
    const delivery = await this.deliveries.openTest(destination, payload);
    await this.record(destination, delivery, new Date(), await this.send(destination, delivery));
    return this.deliveries.get(destination.orgId, delivery.id);
  }
}
