import { Injectable, Logger } from '@nestjs/common';
import { Database } from '#platform/database';
import type { Decision } from '#platform/events';
import { Deployment } from '#platform/http';

/** Logs a line for each decision, so that a log search leads from an event to its request and on to its run. */
@Injectable()
export class DecisionLogger {
  private readonly logger = new Logger('Routing');

  constructor(
    private readonly db: Database,
    private readonly deployment: Deployment,
  ) {}

  log(decided: ReadonlyMap<number, Decision>): void {
    const { format, level } = this.deployment.settings.log;
    // A person at a terminal has the poll's one-line summary instead.
    if (format !== 'json' && level !== 'debug') return;
    this.db.afterCommit(() => {
      for (const [eventId, { outcome, reason, detail, routeId, requestId }] of decided) {
        const fields = { eventId, outcome, reason, routeId, requestId };
        this.logger[outcome === 'skipped' ? 'debug' : 'log'](`event ${eventId} ${outcome}: ${detail}`, fields);
      }
    });
  }
}
