import { Injectable, Logger } from '@nestjs/common';
import { Database } from '#platform/database';
import { EventLog, PARALLAX } from '#platform/events';
import { newId } from '#rules';
import { DeliveryPlanner } from '../delivery-planner.js';
import { Sender } from '../deliveries/sender.js';
import { nameOfDestination } from '../destinations/destination-names.js';
import type { Destination } from '../destinations/destination.entity.js';
import type { Alert } from './alert.entity.js';
import { ALERT_TEXTS } from './alert-texts.js';

const TYPE = 'disk.full';

interface AlertDelivery {
  /** It is the same at each attempt, so that a receiver can recognise a repeat. */
  deliveryId: string;
  failures: number;
  /** Infinite while an attempt is under way, and after a refusal that is final. */
  nextAt: number;
  hasLanded: boolean;
}

/** Sends the alert for a full disk. Nothing can be written or even read then, so it is kept in memory until it is over. */
@Injectable()
export class DiskAlarm {
  private readonly logger = new Logger(DiskAlarm.name);
  private alert: Alert | undefined;
  private operator: { orgId: string; destinations: Destination[] } | undefined;
  private readonly deliveries = new Map<string, AlertDelivery>();

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly planner: DeliveryPlanner,
    private readonly sender: Sender,
  ) {}

  openIn(orgId: string): Alert[] {
    return this.alert?.orgId === orgId ? [this.alert] : [];
  }

  async sweep(): Promise<void> {
    await this.cacheDestinations().catch((error: unknown) => {
      if (!this.db.diskProblem) throw error;
    });
    const detail = this.db.diskProblem;
    if (!detail) return this.alert && this.recordAsOver(this.alert);
    if (!this.operator) return;
    const { orgId, destinations } = this.operator;
    this.alert ??= { orgId, type: TYPE, subject: 'database', name: 'the database', detail, raisedAt: new Date() };
    for (const destination of destinations) void this.deliver(destination, this.alert);
  }

  private async cacheDestinations(): Promise<void> {
    const orgId =
      this.operator?.orgId ?? (await this.db.one<{ id: string }>`SELECT id FROM organizations WHERE is_operator`).id;
    this.operator = {
      orgId,
      destinations: await this.db.sql`SELECT * FROM destinations WHERE org_id = ${orgId} AND enabled`,
    };
  }

  private async deliver(destination: Destination, alert: Alert): Promise<void> {
    const { uid } = destination;
    const delivery = this.deliveries.get(uid) ?? { deliveryId: newId('msg'), failures: 0, nextAt: 0, hasLanded: false };
    this.deliveries.set(uid, delivery);
    const payload = this.planner.unloggedAlert(destination, alert);
    if (!payload || performance.now() < delivery.nextAt) return;
    delivery.nextAt = Infinity;
    const message = { id: delivery.deliveryId, payload, folded: 1, failures: delivery.failures };
    const { error, retryInMs = Infinity } = await this.sender.send(destination, message);
    delivery.hasLanded = !error;
    delivery.nextAt = performance.now() + retryInMs;
    if (error && !delivery.failures++)
      this.logger.warn(`Delivering ${TYPE} to ${nameOfDestination(destination)}: ${error}`);
  }

  /** Logs the alert and its recovery. A destination that missed the alert then gets it as an ordinary delivery. */
  private async recordAsOver(alert: Alert): Promise<void> {
    const { raised, recovered } = ALERT_TEXTS[TYPE];
    const alreadyTold = [...this.deliveries].filter(([, { hasLanded }]) => hasLanded).map(([uid]) => uid);
    const event = { orgId: alert.orgId, actor: PARALLAX, cause: 'alert' };
    await this.db.transaction(async () => {
      const said = `${raised(alert.name)} since ${alert.raisedAt.toISOString()}`;
      await this.log.note({ ...event, type: TYPE, data: { alert, alreadyTold } }, said);
      await this.log.note({ ...event, type: 'disk.recovered', data: { alert } }, recovered(alert.name));
    });
    this.alert = undefined;
    this.deliveries.clear();
  }
}
