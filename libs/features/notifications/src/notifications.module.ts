import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { InsightModule } from '#admin/insight';
import { ProjectsModule } from '#domain/projects';
import { RunsModule } from '#domain/runs';
import { EventsModule } from '#platform/events';
import { AlertNeeds } from './alerts/alert-needs.js';
import { Alert } from './alerts/alert.entity.js';
import { AlertsController } from './alerts/alerts.controller.js';
import { Alerts } from './alerts/alerts.js';
import { DiskAlarm } from './alerts/disk-alarm.js';
import { DeliveriesController } from './deliveries/deliveries.controller.js';
import { Deliveries } from './deliveries/deliveries.js';
import { Delivery } from './deliveries/delivery.entity.js';
import { NotifyStep } from './deliveries/notify.step.js';
import { DELIVERY_TIMES, Outbox } from './deliveries/outbox.js';
import { Sender } from './deliveries/sender.js';
import { DeliveryPlanner } from './delivery-planner.js';
import { DestinationSecrets } from './destinations/destination-secrets.js';
import { Destination } from './destinations/destination.entity.js';
import { Destinations } from './destinations/destinations.js';
import { NotificationSettings } from './destinations/notification-settings.js';
import { NotificationContextLoader } from './notification-context.js';
import { DailyReports, REPORT_TIMES } from './slack/daily-reports.js';
import { SlackTransport } from './slack/slack-transport.js';
import { SlackController } from './slack/slack.controller.js';
import { OutboundWebhooksController } from './webhooks/outbound-webhooks.controller.js';
import { WebhookTransport } from './webhooks/webhook-transport.js';

@Module({
  imports: [
    EventsModule,
    InsightModule,
    ProjectsModule,
    RunsModule,
    TypeOrmModule.forFeature([Alert, Delivery, Destination]),
  ],
  controllers: [AlertsController, SlackController, OutboundWebhooksController, DeliveriesController],
  providers: [
    Alerts,
    AlertNeeds,
    DiskAlarm,
    DeliveryPlanner,
    NotificationContextLoader,
    Destinations,
    NotificationSettings,
    Deliveries,
    Outbox,
    Sender,
    NotifyStep,
    SlackTransport,
    WebhookTransport,
    DELIVERY_TIMES,
    DailyReports,
    REPORT_TIMES,
    DestinationSecrets,
  ],
  exports: [NotificationSettings, Alerts, DailyReports, DiskAlarm, DestinationSecrets],
})
export class NotificationsModule {}
