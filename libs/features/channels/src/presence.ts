import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { timetable } from '#platform/queue';

/** A listener that has missed three keep-alives was on a server that has died. */
const IS_FRESH = sql`seen_at > now() - interval '45 seconds'`;

export const PRESENCE_TIMES = timetable({
  waits: [{ table: sql`channel_listeners`, column: sql`seen_at` }],
});

/** Who has a channel's stream open, on any replica. */
@Injectable()
export class Presence {
  constructor(private readonly db: Database) {}

  /** The listener counts for as long as `listen` runs, provided that it calls `refresh` at each keep-alive. */
  async during(
    orgId: string,
    channel: string,
    name: string,
    listen: (refresh: () => Promise<unknown>) => Promise<void>,
  ) {
    const id = randomUUID();
    const refresh = () => this.db.sql`
      INSERT INTO channel_listeners (id, org_id, channel, name) VALUES (${id}, ${orgId}, ${channel}, ${name})
      ON CONFLICT (id) DO UPDATE SET seen_at = now()`;
    await refresh();
    try {
      await listen(refresh);
    } finally {
      // The database is gone when the server is stopping, and the row then grows stale by itself.
      await this.db.sql`DELETE FROM channel_listeners WHERE id = ${id} OR NOT ${IS_FRESH}`.catch(() => undefined);
    }
  }

  async byChannel(orgId: string): Promise<Map<string, string[]>> {
    const rows = await this.db.sql<{ channel: string; names: string[] }>`
      SELECT channel, array_agg(DISTINCT name ORDER BY name) AS names FROM channel_listeners
      WHERE org_id = ${orgId} AND ${IS_FRESH} GROUP BY channel`;
    return new Map(rows.map(({ channel, names }) => [channel, names]));
  }
}
