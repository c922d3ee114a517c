import { Injectable } from '@nestjs/common';
import { Database } from './database.js';

/** The one row that describes the installation itself. */
@Injectable()
export class Installation {
  constructor(private readonly db: Database) {}

  /** Throws unless the database takes writes. */
  async tryWrite(): Promise<void> {
    await this.db.sql`UPDATE installation SET id = id`;
  }

  /** Stores the time, and returns by how many seconds it lies before the last one. The row stays locked until the commit. */
  async noteTime(): Promise<number> {
    const [clock] = await this.db.sql<{ stepBack: number | null }>`
      UPDATE installation i SET clock_seen_at = clock_timestamp() FROM (SELECT clock_seen_at FROM installation FOR UPDATE) before
      RETURNING extract(epoch FROM before.clock_seen_at - i.clock_seen_at)::float8 AS step_back`;
    return clock?.stepBack ?? 0;
  }

  /** Returns the restored backup's date, only to the first transaction that asks. Others wait until that one ends. */
  async takeRestore(): Promise<Date | undefined> {
    const [restore] = await this.db.sql<{ restoredFrom: Date }>`
      UPDATE installation SET restored_from = NULL
      FROM (SELECT restored_from FROM installation WHERE restored_from IS NOT NULL FOR UPDATE) before RETURNING before.restored_from`;
    return restore?.restoredFrom;
  }
}
