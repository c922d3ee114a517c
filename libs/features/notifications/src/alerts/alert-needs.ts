import { Injectable } from '@nestjs/common';
import { NeedSource, type NeedsOfKind } from '#admin/insight';
import { toAlertDto } from './alert.dto.js';
import { Alerts } from './alerts.js';

@Injectable()
export class AlertNeeds extends NeedSource {
  constructor(private readonly alerts: Alerts) {
    super();
  }

  async find(orgId: string): Promise<NeedsOfKind[]> {
    // A project whose token is refused is listed already, as a broken project.
    const open = (await this.alerts.list(orgId)).filter(({ type }) => type !== 'tracker.refused');
    const needs = open.map(toAlertDto).map((alert) => ({
      id: `${alert.type}:${alert.subject}`,
      title: alert.title,
      detail: [alert.detail, alert.advice].filter(Boolean).join(' · '),
      since: alert.raisedAt,
      alert,
      about: { runId: alert.type === 'run.stalled' ? alert.subject : undefined },
    }));
    return [{ kind: 'alert', needs }];
  }
}
