import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { Router } from '#pipeline/routing';
import { Database } from '#platform/database';
import { Deployment } from '#platform/http';

/** A line for each decision, so that a log search leads from an event to its request and on to its run. */
@Injectable()
export class DecisionLogger implements OnModuleInit {
  private readonly logger = new Logger('Routing');

  constructor(
    private readonly db: Database,
    private readonly router: Router,
    private readonly deployment: Deployment,
  ) {}

  onModuleInit(): void {
    const { format, level } = this.deployment.settings.log;
    // A person at a terminal has the poll's one-line summary instead.
    if (format !== 'json' && level !== 'debug') return;
    this.router.decided.on((decided) =>
      this.db.afterCommit(() => {
        for (const [eventId, { outcome, reason, detail, routeId, requestId }] of decided) {
          const fields = { eventId, outcome, reason, routeId, requestId };
          this.logger[outcome === 'skipped' ? 'debug' : 'log'](`event ${eventId} ${outcome}: ${detail}`, fields);
        }
      }),
    );
  }
}
