import { Injectable } from '@nestjs/common';
import type { Run } from '#domain/runs';
import type { Effect } from '#pipeline/outcomes';
import type { Decision } from '#platform/events';
import { Totals } from './totals.js';

/** A runner's clock may be behind the server's. */
const secondsBetween = (from: Date, to: Date) => Math.max(0, to.getTime() - from.getTime()) / 1000;

/** Feeds the totals from the pipeline's hooks, so the pipeline knows nothing of metrics. */
@Injectable()
export class MetricsRecorder {
  constructor(private readonly totals: Totals) {}

  countDecisions(decided: ReadonlyMap<number, Decision>): void {
    this.totals.count(({ decisions }) => {
      for (const { outcome, reason = '' } of decided.values()) decisions.inc({ outcome, reason });
    });
  }

  countStart({ requestedAt, createdAt }: Run): void {
    this.totals.count(({ waits }) => waits.observe(secondsBetween(requestedAt, createdAt)));
  }

  countEnd({ status, startedAt, endedAt }: Run): void {
    this.totals.count(({ runs, durations }) => {
      runs.inc({ status });
      if (startedAt && endedAt) durations.observe({ status }, secondsBetween(startedAt, endedAt));
    });
  }

  countFailedEffect({ write: { kind } }: Effect): void {
    this.totals.count(({ effectFailures }) => effectFailures.inc({ kind }));
  }

  countUnknownKey(): void {
    this.totals.count(({ authFailures }) => authFailures.inc());
  }
}
