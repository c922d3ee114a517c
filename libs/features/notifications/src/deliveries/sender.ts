import { Injectable, Logger } from '@nestjs/common';
import { Deployment } from '#platform/http';
import { DestinationSecrets } from '../destinations/destination-secrets.js';
import type { Destination, DestinationKind } from '../destinations/destination.entity.js';
import { SlackCourier } from '../slack/slack-courier.js';
import type { Notice } from '../slack/slack-message.js';
import { WebhookCourier } from '../webhooks/webhook-courier.js';
import type { Courier, Parcel, Receipt } from './courier.js';
import { Deliveries, type LoggedDelivery } from './deliveries.js';
import type { Delivery } from './delivery.entity.js';
import { Outbox } from './outbox.js';

const UNREADABLE: Receipt = {
  httpStatus: null,
  error: 'This server cannot decrypt its URL. Set PARALLAX_SECRET_KEY to the key that stored it, or save it again.',
  retryInMs: 60_000,
  restMs: 60_000,
};

/** Makes one attempt at a delivery, and records it. */
@Injectable()
export class Sender {
  private readonly logger = new Logger(Sender.name);
  private readonly couriers: Record<DestinationKind, Courier>;

  constructor(
    private readonly secrets: DestinationSecrets,
    private readonly deliveries: Deliveries,
    private readonly outbox: Outbox,
    private readonly deployment: Deployment,
    slack: SlackCourier,
    webhook: WebhookCourier,
  ) {
    this.couriers = { slack, webhook };
  }

  /** Records nothing, and needs no database. */
  async send(destination: Destination, parcel: Parcel): Promise<Receipt> {
    const target = this.secrets.open(destination);
    return target ? this.couriers[destination.kind].send(destination, target, parcel) : UNREADABLE;
  }

  /** `at` is when the attempt began. */
  async record(destination: Destination, delivery: Delivery, at: Date, receipt: Receipt): Promise<void> {
    const courier = this.couriers[destination.kind];
    const isLastTry = delivery.status !== 'pending' || at.getTime() - delivery.queuedAt.getTime() > courier.patienceMs;
    const { httpStatus, error } = receipt;
    const attempt = { at: at.toISOString(), httpStatus, error, durationMs: Date.now() - at.getTime() };
    await this.outbox.settle(
      destination,
      delivery,
      isLastTry ? { ...receipt, retryInMs: undefined } : receipt,
      attempt,
    );
    if (error && !delivery.failures) this.logger.warn(`Delivering ${delivery.type} to ${destination.id}: ${error}`);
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
