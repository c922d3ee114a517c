import { Injectable } from '@nestjs/common';
import type { Caller } from '#platform/access';
import { Database, sql } from '#platform/database';
import { timetable } from '#platform/queue';
import type { CommandDto, CommandReportDto } from './command.dto.js';

/** A command that has missed three of the CLI's reports must have died. */
const IS_FRESH = sql`seen_at > now() - interval '15 seconds'`;

export const COMMAND_TIMES = timetable({
  waits: [{ table: sql`running_commands`, column: sql`seen_at` }],
});

/** The CLI commands that are running now, through any replica. Nothing is kept of one that has ended. */
@Injectable()
export class RunningCommands {
  constructor(private readonly db: Database) {}

  async report(
    { orgId, keyId }: Caller,
    { id, verb, flags, runningMs, hasEnded = false }: CommandReportDto,
  ): Promise<void> {
    await this.db
      .sql`DELETE FROM running_commands WHERE NOT ${IS_FRESH} OR (${hasEnded} AND key_id = ${keyId} AND id = ${id})`;
    if (hasEnded) return;
    await this.db.sql`
      INSERT INTO running_commands (key_id, id, org_id, verb, flags, started_at)
      VALUES (${keyId}, ${id}, ${orgId}, ${verb}, ${flags}, now() - ${runningMs} * interval '1 ms')
      ON CONFLICT (key_id, id) DO UPDATE SET seen_at = now()`;
  }

  list(orgId: string): Promise<CommandDto[]> {
    return this.db.sql`
      SELECT c.id, verb, flags, k.name AS key_name, started_at FROM running_commands c JOIN api_keys k ON k.id = c.key_id
      WHERE c.org_id = ${orgId} AND ${IS_FRESH} ORDER BY started_at LIMIT 200`;
  }
}
