import { Injectable } from '@nestjs/common';
import { ArrayMaxSize, Matches } from 'class-validator';
import type { Caller } from '#platform/access';
import { Database, sql } from '#platform/database';
import { Field } from '#platform/http';
import { timetable } from '#platform/queue';

export class CommandReportDto {
  @Field.string('The same in each report of one process.', { pattern: /^[\w-]{1,64}$/ }) id!: string;

  @Field.string('Such as `card wait`.', { pattern: /^[a-z][a-z-]{0,30}( [a-z][a-z-]{0,30}){0,3}$/ }) verb!: string;

  @Field.strings('The names of the flags that were given, such as `--follow`.')
  @ArrayMaxSize(50)
  @Matches(/^--?[a-z][a-z\d-]{0,40}$/, { each: true, message: 'flags must be names without values' })
  flags!: string[];

  @Field.integer('For how long it has run.', { minimum: 0, maximum: 1e12 }) runningMs!: number;
  @Field.boolean('Takes it off the list at once.', { optional: true }) hasEnded?: boolean;
}

export class CommandDto {
  @Field.string('Names the process.') id!: string;
  @Field.string('Such as `card wait`.') verb!: string;
  @Field.strings('The names of its flags. No value reaches the server.') flags!: string[];
  @Field.string('The name of its person, or else of its key.') keyName!: string;
  @Field.time('When it began.') startedAt!: Date;
}

export class CommandListDto {
  @Field.objects('The 200 oldest.', CommandDto) commands!: CommandDto[];
}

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
      SELECT c.id, verb, flags, coalesce(p.name, k.name) AS key_name, started_at
      FROM running_commands c JOIN api_keys k ON k.id = c.key_id LEFT JOIN people p ON p.id = k.person_id
      WHERE c.org_id = ${orgId} AND ${IS_FRESH} ORDER BY started_at LIMIT 200`;
  }
}
