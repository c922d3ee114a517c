import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { toEventDto } from '#pipeline/routing';
import { PARALLAX, type PublishedEvent } from '#platform/events';
import { Deployment } from '#platform/http';
import { fitsPattern } from '#rules';
import { toAlertDto } from './alerts/alert.dto.js';
import type { Alert } from './alerts/alert.entity.js';
import { Deliveries } from './deliveries/deliveries.js';
import type { NewDelivery } from './deliveries/delivery.entity.js';
import type { Destination } from './destinations/destination.entity.js';
import { Destinations } from './destinations/destinations.js';
import { NotificationContextLoader, type NotificationContext } from './notification-context.js';
import { noticeOf, slackTopicOf } from './slack/notices.js';

function wants({ uid, orgId, kind, events }: Destination, event: NotificationContext['event']): boolean {
  // A destination is not told of its own alerts, since those messages could make it recover and fail in a loop.
  if (event.data.alert?.subject === uid) return false;
  if (event.data.alreadyTold?.includes(uid)) return false;
  const topic = kind === 'slack' ? slackTopicOf(event.type) : event.type;
  return orgId === event.orgId && !!topic && (!events || events.some((pattern) => fitsPattern(topic, pattern)));
}

const about = ({ type, id: eventId, runId }: NotificationContext['event']) => ({ type, eventId, runId });

/** Plans the deliveries of each event as it is published, so none is planned twice or never. */
@Injectable()
export class DeliveryPlanner {
  constructor(
    private readonly destinations: Destinations,
    private readonly deliveries: Deliveries,
    private readonly contextLoader: NotificationContextLoader,
    private readonly deployment: Deployment,
  ) {}

  /** What the destination would be sent for an alert that cannot be put in the log, if it wants it. */
  unloggedAlert(destination: Destination, alert: Alert): object | undefined {
    const event: NotificationContext['event'] = {
      id: 0,
      position: 0,
      orgId: alert.orgId,
      type: alert.type,
      actor: PARALLAX,
      cause: 'alert',
      data: { alert },
      createdAt: alert.raisedAt,
      depth: 0,
      projectUid: null,
      projectId: null,
      itemId: null,
      ref: null,
      runId: null,
      causeRunId: null,
      batch: null,
      stream: null,
      decision: null,
      memory: null,
    };
    if (!wants(destination, event)) return undefined;
    const context = { event, run: undefined, agent: undefined, request: undefined };
    return destination.kind === 'slack' ? noticeOf(context, this.deployment.publicUrl) : forWebhook(context).payload;
  }

  async planDeliveries(events: readonly PublishedEvent[]): Promise<void> {
    const destinations = await this.destinations.enabledIn([...new Set(events.map(({ orgId }) => orgId))]);
    const wanted = events.filter((event) => destinations.some((destination) => wants(destination, event)));
    if (!wanted.length) return;
    const contexts = await this.contextLoader.load(wanted);
    for (const destination of destinations) {
      const context = contexts.filter(({ event }) => wants(destination, event));
      await this.deliveries.plan(
        destination,
        destination.kind === 'slack' ? this.forSlack(context) : context.map(forWebhook),
      );
    }
  }

  /** A held backlog is one message, not one for each of its items. */
  private forSlack(contexts: NotificationContext[]): NewDelivery[] {
    const planned = new Map<string | number, NewDelivery & { folded: number }>();
    for (const context of contexts) {
      const { event } = context;
      const payload = noticeOf(context, this.deployment.publicUrl);
      const foldKey = event.type === 'request.held' ? digestOf(event.decision?.routeId, event.decision?.detail) : null;
      const first = planned.get(foldKey ?? event.id);
      if (first) first.folded++;
      else if (payload) planned.set(foldKey ?? event.id, { ...about(event), payload, foldKey, folded: 1 });
    }
    return [...planned.values()];
  }
}

const digestOf = (...parts: unknown[]) => createHash('sha256').update(JSON.stringify(parts)).digest('base64');

function forWebhook({ event, run }: NotificationContext): NewDelivery {
  const { alert } = event.data;
  const data = { ...toEventDto(event), run, alert: alert && toAlertDto(alert) };
  return { ...about(event), payload: { type: event.type, timestamp: event.createdAt, data } };
}
