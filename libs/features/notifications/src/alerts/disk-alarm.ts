import { Injectable, Logger } from '@nestjs/common';
import { Database } from '#platform/database';
import { EventLog, PARALLAX } from '#platform/events';
import { newId } from '#rules';
import { Announcer } from '../announcer.js';
import { Sender } from '../deliveries/sender.js';
import type { Destination } from '../destinations/destination.entity.js';
import type { Alert } from './alert.entity.js';
import { WORDING } from './wording.js';

const TYPE = 'disk.full';

interface Telling {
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
  private readonly tellings = new Map<string, Telling>();

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly announcer: Announcer,
    private readonly sender: Sender,
  ) {}

  openIn(orgId: string): Alert[] {
    return this.alert?.orgId === orgId ? [this.alert] : [];
  }

  async sweep(): Promise<void> {
    await this.rememberWhomToTell().catch((error: unknown) => {
      if (!this.db.diskProblem) throw error;
    });
    const detail = this.db.diskProblem;
    if (!detail) return this.alert && this.recordAsOver(this.alert);
    if (!this.operator) return;
    const { orgId, destinations } = this.operator;
    this.alert ??= { orgId, type: TYPE, subject: 'database', name: 'the database', detail, raisedAt: new Date() };
    for (const destination of destinations) void this.tell(destination, this.alert);
  }

  private async rememberWhomToTell(): Promise<void> {
    const orgId =
      this.operator?.orgId ?? (await this.db.one<{ id: string }>`SELECT id FROM organizations WHERE is_operator`).id;
    this.operator = {
      orgId,
      destinations: await this.db.sql`SELECT * FROM destinations WHERE org_id = ${orgId} AND enabled`,
    };
  }

  private async tell(destination: Destination, alert: Alert): Promise<void> {
    const { uid } = destination;
    const telling = this.tellings.get(uid) ?? { deliveryId: newId('msg'), failures: 0, nextAt: 0, hasLanded: false };
    this.tellings.set(uid, telling);
    const payload = this.announcer.unloggedAlert(destination, alert);
    if (!payload || performance.now() < telling.nextAt) return;
    telling.nextAt = Infinity;
    const parcel = { id: telling.deliveryId, payload, folded: 1, failures: telling.failures };
    const { error, retryInMs = Infinity } = await this.sender.send(destination, parcel);
    telling.hasLanded = !error;
    telling.nextAt = performance.now() + retryInMs;
    if (error && !telling.failures++) this.logger.warn(`Delivering ${TYPE} to ${destination.id}: ${error}`);
  }

  /** Logs the alert and its recovery. A destination that missed the alert then gets it as an ordinary delivery. */
  private async recordAsOver(alert: Alert): Promise<void> {
    const { raised, recovered } = WORDING[TYPE];
    const alreadyTold = [...this.tellings].filter(([, { hasLanded }]) => hasLanded).map(([uid]) => uid);
    const event = { orgId: alert.orgId, actor: PARALLAX, cause: 'alert' };
    await this.db.transaction(async () => {
      const said = `${raised(alert.name)} since ${alert.raisedAt.toISOString()}`;
      await this.log.note({ ...event, type: TYPE, data: { alert, alreadyTold } }, said);
      await this.log.note({ ...event, type: 'disk.recovered', data: { alert } }, recovered(alert.name));
    });
    this.alert = undefined;
    this.tellings.clear();
  }
}
