import { Injectable, Logger } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { EventLog, PARALLAX } from '#platform/events';
import { Deployment } from '#platform/http';
import { ClockWatch, Queues, SWEEP_EVERY_MS } from '#platform/queue';
import { RECOVERIES } from '#rules';
import type { Alert } from './alert.entity.js';
import { presentConditions } from './conditions.js';
import { DiskAlarm } from './disk-alarm.js';
import { ALERT_TEXTS } from './alert-texts.js';

/** A longer gap between two sweeps means that this server slept or lost its database, or that the clock was set. */
const LONGEST_GAP_MS = 6 * SWEEP_EVERY_MS;

type Change = Alert & { isOver: boolean };

const isNewlyOverdue = ({ type, isOver }: Change) => type === 'schedule.overdue' && !isOver;
const keyOf = ({ orgId, subject }: Change) => `${orgId} ${subject}`;

/** Compares what is wrong now with what people have been told, and logs the difference as events. */
@Injectable()
export class Alerts {
  private readonly logger = new Logger(Alerts.name);
  private lookedAt = 0;
  private listeningSince = 0;
  /** What the last sweep found overdue, and nobody has been told of yet. */
  private suspected = new Set<string>();

  constructor(
    private readonly db: Database,
    private readonly log: EventLog,
    private readonly clock: ClockWatch,
    private readonly deployment: Deployment,
    private readonly diskAlarm: DiskAlarm,
    private readonly queues: Queues,
  ) {}

  /** Oldest first. */
  async list(orgId: string): Promise<Alert[]> {
    const stored = await this.db
      .sql<Alert>`SELECT * FROM alerts WHERE org_id = ${orgId} ORDER BY raised_at, type, subject`;
    return [...stored, ...this.diskAlarm.openIn(orgId)];
  }

  async sweep(): Promise<void> {
    if (Math.abs(Date.now() - this.lookedAt) > LONGEST_GAP_MS) this.listeningSince = performance.now();
    const changes = await this.changes();
    this.lookedAt = Date.now();
    // What has only just been switched on again is overdue for an instant, so it has to be found twice.
    const { suspected } = this;
    const isSure = (change: Change) => !isNewlyOverdue(change) || suspected.has(keyOf(change));
    this.suspected = new Set(changes.filter(isNewlyOverdue).map(keyOf));
    if (!changes.some(isSure)) return;
    // Another replica may know of a pause or a resume that this one has yet to see.
    if (this.queues.isUp && changes.some(({ type }) => type === 'queue.paused')) await this.queues.readPaused();
    await this.db.transaction(async () => {
      // The changes are read again under the lock, so that only one of several replicas records them.
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('alerts'))`;
      for (const change of (await this.changes()).filter(isSure)) await this.record(change);
    });
  }

  private changes(): Promise<Change[]> {
    const { runnerStaleSeconds, stallSeconds, overdueSeconds } = this.deployment.settings;
    const listenedSeconds = (performance.now() - this.listeningSince) / 1000;
    const conditions = presentConditions({
      hasListenedLongEnough: listenedSeconds >= runnerStaleSeconds,
      stallSeconds,
      due: this.clock.due,
      overdueSeconds,
      hasHadTime: listenedSeconds >= overdueSeconds,
      pausedQueues: this.queues.paused,
    });
    return this.db.sql`
      SELECT org_id, type, subject, coalesce(a.name, c.name) AS name, coalesce(a.detail, c.detail) AS detail,
        coalesce(a.raised_at, now()) AS raised_at, c.is_firm IS NULL AS is_over
      FROM alerts a FULL JOIN (${conditions}) c USING (org_id, type, subject)
      WHERE c.is_firm IS NULL OR (c.is_firm AND a.raised_at IS NULL)`;
  }

  private async record({ isOver, ...alert }: Change): Promise<void> {
    const { orgId, type, subject, name, detail } = alert;
    await this.db.sql`${
      isOver
        ? sql`DELETE FROM alerts WHERE org_id = ${orgId} AND type = ${type} AND subject = ${subject}`
        : sql`INSERT INTO alerts (org_id, type, subject, name, detail) VALUES (${orgId}, ${type}, ${subject}, ${name}, ${detail})`
    }`;
    const { raised, recovered } = ALERT_TEXTS[type];
    const said = isOver ? recovered(name) : [raised(name), detail].filter(Boolean).join('. ');
    const event = { orgId, actor: PARALLAX, cause: 'alert', data: { alert }, ...linksOf(alert) };
    await this.log.note({ ...event, type: isOver ? RECOVERIES[type] : type }, said);
    this.db.afterCommit(() => this.logger[isOver ? 'log' : 'warn'](said));
  }
}

function linksOf({ type, subject }: Alert) {
  if (type === 'run.stalled') return { runId: subject };
  return type === 'tracker.refused' || type === 'effects.failing' ? { projectId: subject } : {};
}
