import { Injectable } from '@nestjs/common';
import { MorningReports, REPORT_LIMITS } from '#admin/insight';
import { Database, sql } from '#platform/database';
import { Deployment } from '#platform/http';
import { Queues, SweepTask, timetable } from '#platform/queue';
import type { ReportTime } from '#rules';
import { Deliveries } from '../deliveries/deliveries.js';
import type { Destination } from '../destinations/destination.entity.js';
import { reportNotice } from './report-notice.js';
import { isReportDue } from './report-schedule.js';
import { MOST_ROWS } from './slack-message.js';

const DAY_MS = 86_400_000;

/** A clock that is set back by less than a day moves nothing, or that day's report would be sent again. */
export const REPORT_TIMES = timetable({
  waits: [sql`report_set_at`, sql`reported_at`].map((column) => ({
    table: sql`destinations`,
    column,
    keepSeconds: DAY_MS / 1000,
  })),
});

type Subscriber = Destination & { report: ReportTime; reportSetAt: Date; now: Date };

const SUBSCRIBERS = sql`SELECT *, now() FROM destinations WHERE enabled AND report IS NOT NULL`;

const isDue = ({ report, reportSetAt, reportedAt, now }: Subscriber) =>
  isReportDue(report, reportedAt ?? reportSetAt, now);

/** A report begins where the one before it ended. The first covers at least a day. */
function startOf({ reportSetAt, reportedAt, now }: Subscriber): Date {
  const wanted = reportedAt?.getTime() ?? Math.min(reportSetAt.getTime(), now.getTime() - DAY_MS);
  return new Date(Math.max(wanted, now.getTime() - REPORT_LIMITS.days * DAY_MS));
}

/** Plans each Slack channel's daily report as a delivery, once its time has come. */
@Injectable()
export class DailyReports extends SweepTask {
  constructor(
    private readonly db: Database,
    private readonly reports: MorningReports,
    private readonly deliveries: Deliveries,
    private readonly deployment: Deployment,
    private readonly queues: Queues,
  ) {
    super();
  }

  async sweep(): Promise<void> {
    for (const slack of await this.db.sql<Subscriber>`${SUBSCRIBERS}`) {
      await this.planIfDue(slack).catch((error) => this.queues.reportFailure(`The report of ${slack.orgId}`, error));
    }
  }

  private async planIfDue(slack: Subscriber): Promise<void> {
    if (!isDue(slack)) return;
    const report = await this.reports.make(slack.orgId, startOf(slack), MOST_ROWS);
    const payload = reportNotice(report, slack.report.timeZone, this.deployment.publicUrl);
    // Several replicas may have made the report. The first to take the lock stores it, together with the day's mark.
    await this.db.transaction(async () => {
      const [locked] = await this.db.sql<Subscriber>`${SUBSCRIBERS} AND uid = ${slack.uid} FOR NO KEY UPDATE`;
      if (!locked || !isDue({ ...locked, now: slack.now })) return;
      await this.db.sql`UPDATE destinations SET reported_at = ${slack.now} WHERE uid = ${slack.uid}`;
      await this.deliveries.plan(locked, [{ type: 'report', payload }]);
    });
  }
}
