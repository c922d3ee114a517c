import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Logger, type BeforeApplicationShutdown } from '@nestjs/common';
import { Database } from '#platform/database';
import { RequestsUnderWay } from '#platform/http';

const LONGEST_WAIT_MS = 10_000;
const LOOK_EVERY_MS = 10;

/** Lets requests finish at a stop. It runs after the steps end, to take webhooks longest, and before connections close. */
@Injectable()
export class Drain implements BeforeApplicationShutdown {
  private readonly logger = new Logger(Drain.name);

  constructor(
    private readonly requests: RequestsUnderWay,
    private readonly db: Database,
  ) {}

  async beforeApplicationShutdown(): Promise<void> {
    this.requests.stop();
    const deadline = performance.now() + LONGEST_WAIT_MS;
    // The database is waited for too, since a sweep or the handler of a client that has left may still use it.
    do await sleep(LOOK_EVERY_MS);
    while ((this.requests.count || this.db.isBusy) && performance.now() < deadline);
    if (this.requests.count) {
      this.logger.warn(`Cutting off ${this.requests.count} request(s) after ${LONGEST_WAIT_MS / 1000} s.`);
    }
  }
}
