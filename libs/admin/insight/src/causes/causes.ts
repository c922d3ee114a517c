import { Injectable } from '@nestjs/common';
import { Runs, type ListedRun } from '#domain/runs';
import { Requests } from '#pipeline/agent-lock';
import { Database } from '#platform/database';
import type { LoggedEvent } from '#platform/events';

export const LONGEST_CHAIN = 50;

export interface Cause {
  event: LoggedEvent | null;
  retryOf: string | null;
  run: ListedRun;
}

@Injectable()
export class Causes {
  constructor(
    private readonly db: Database,
    private readonly runs: Runs,
    private readonly requests: Requests,
  ) {}

  /** Earliest first. A run follows the one that it retries, or else the one whose work raised its event. */
  async of(orgId: string, runId: string): Promise<Cause[]> {
    const chain: Cause[] = [];
    for (let id: string | null = runId; id && chain.length < LONGEST_CHAIN;) {
      const run: ListedRun = await this.runs.get(orgId, id);
      const { retryOf } = await this.requests.get(orgId, run.requestId);
      const [event = null] = await this.db.sql<LoggedEvent>`SELECT * FROM events WHERE id = ${run.eventId}`;
      chain.unshift({ event, retryOf, run });
      id = retryOf ?? event?.causeRunId ?? null;
    }
    return chain;
  }
}
