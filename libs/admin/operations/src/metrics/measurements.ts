import { Injectable, type OnModuleInit } from '@nestjs/common';
import { RunLifecycle } from '#domain/runs';
import { Settlement } from '#pipeline/outcomes';
import { Router } from '#pipeline/routing';
import { GuessLimit } from '#platform/access';
import { Totals } from './totals.js';

/** A runner's clock may be behind the server's. */
const secondsBetween = (from: Date, to: Date) => Math.max(0, to.getTime() - from.getTime()) / 1000;

/** Feeds the totals from the pipeline's hooks, so the pipeline knows nothing of metrics. */
@Injectable()
export class Measurements implements OnModuleInit {
  constructor(
    private readonly totals: Totals,
    private readonly router: Router,
    private readonly lifecycle: RunLifecycle,
    private readonly settlement: Settlement,
    private readonly guessLimit: GuessLimit,
  ) {}

  onModuleInit(): void {
    const { totals } = this;
    this.router.decided.on((decided) =>
      totals.count(({ decisions }) => {
        for (const { outcome, reason = '' } of decided.values()) decisions.inc({ outcome, reason });
      }),
    );
    this.lifecycle.created.on(({ requestedAt, createdAt }) =>
      totals.count(({ waits }) => waits.observe(secondsBetween(requestedAt, createdAt))),
    );
    this.lifecycle.ended.on(({ status, startedAt, endedAt }) =>
      totals.count(({ runs, durations }) => {
        runs.inc({ status });
        if (startedAt && endedAt) durations.observe({ status }, secondsBetween(startedAt, endedAt));
      }),
    );
    this.settlement.failed.on(({ write: { kind } }) =>
      totals.count(({ effectFailures }) => effectFailures.inc({ kind })),
    );
    this.guessLimit.onFailure = () => totals.count(({ authFailures }) => authFailures.inc());
  }
}
