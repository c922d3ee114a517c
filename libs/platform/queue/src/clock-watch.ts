import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { Database, Installation, sql, unionAll, type Sql } from '#platform/database';
import { providersOf } from './step.js';
import { Timetable, type Wait } from './timetable.js';

/** A smaller step back delays work by less than a sweep does. */
const LEAST_STEP_SECONDS = 2;

/**
 * Moves stored waits when the database's clock is set back, whether or not a server was running then. A step forward
 * moves nothing, because it looks like a machine's sleep, after which waiting work is rightly due.
 */
@Injectable()
export class ClockWatch implements OnModuleInit {
  private readonly logger = new Logger(ClockWatch.name);
  private timetables: Timetable[] = [];

  constructor(
    private readonly db: Database,
    private readonly discovery: DiscoveryService,
    private readonly installation: Installation,
  ) {}

  onModuleInit(): void {
    this.timetables = providersOf(this.discovery, Timetable);
  }

  /** Selects `(org_id, subject, name, due_at, detail)` for everything, in every feature, that waits for a time. */
  get due(): Sql {
    return unionAll(this.timetables.flatMap(({ due }) => due?.() ?? []));
  }

  /** The installation's lock makes sure that, of several replicas, only one moves the waits. */
  check(): Promise<void> {
    return this.db.transaction(async () => {
      const seconds = await this.installation.noteTime();
      if (seconds < LEAST_STEP_SECONDS) return;
      for (const wait of this.timetables.flatMap(({ waits }) => waits)) await this.move(wait, seconds);
      this.db.afterCommit(() =>
        this.logger.warn(`The clock was set back by about ${Math.round(seconds)} s. Waiting work was moved with it.`),
      );
    });
  }

  private async move({ table, column, where, keepSeconds }: Wait, seconds: number): Promise<void> {
    const moved = sql`${column} - make_interval(secs => ${seconds})`;
    const kept = sql`greatest(${moved}, least(${column}, now() + make_interval(secs => ${keepSeconds})))`;
    await this.db.sql`
      UPDATE ${table} SET ${column} = ${keepSeconds === undefined ? moved : kept} WHERE ${where ?? sql`${column} > now()`}`;
  }
}
