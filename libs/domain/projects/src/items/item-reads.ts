import { Injectable } from '@nestjs/common';
import { Database, json, sql } from '#platform/database';
import { Queues, timetable } from '#platform/queue';
import type { ItemAddress } from '#sources/port';
import type { Project } from '../project.entity.js';

export interface AskedRead extends ItemAddress {
  /** Some route could want the change, so the read goes before the others. */
  isUrgent?: boolean;
}

export interface WantedRead extends ItemAddress {
  failures: number;
  /** The stamp is drawn before the tracker is asked, so it is older than anything that the read can see. */
  stamp: number;
  /** The author of a stored item whose history has never been read. */
  uncheckedAuthor: string | null;
}

export const READ_TIMES = timetable({
  waits: [{ table: sql`item_reads`, column: sql`due_at`, keepSeconds: 0 }],
});

/** The items that wait to be read again. Asking twice for an item makes one read, which keeps its first place. */
@Injectable()
export class ItemReads {
  constructor(
    private readonly db: Database,
    private readonly queues: Queues,
  ) {}

  async ask(projectUid: string, addresses: readonly AskedRead[], delayMs = 0): Promise<void> {
    if (!addresses.length) return;
    const distinct = [...new Map(addresses.map((address) => [address.key, address])).values()];
    await this.db.write`
      INSERT INTO item_reads AS r (project_uid, key, kind, suspect_history, actor, is_urgent, place, asked_stamp, due_at)
      SELECT ${projectUid}, key, kind, coalesce("suspectHistory", false), actor, coalesce("isUrgent", false),
        nextval('stamps'), currval('stamps'), now() + ${delayMs} * interval '1 ms'
      FROM jsonb_to_recordset(${json(distinct)}) AS a (key text, kind text, "suspectHistory" boolean, actor text, "isUrgent" boolean)
      ON CONFLICT (project_uid, key) DO UPDATE SET asked_stamp = excluded.asked_stamp, due_at = least(r.due_at, excluded.due_at),
        suspect_history = r.suspect_history OR excluded.suspect_history, actor = coalesce(excluded.actor, r.actor),
        is_urgent = r.is_urgent OR excluded.is_urgent`;
    this.queues.wake('collect', projectUid, delayMs);
  }

  /** Up to `limit` of the project's due reads, the urgent ones first, each with the project. Items that are `beingRead` are left out. */
  async next(
    projectUid: string,
    limit: number,
    beingRead: string[],
  ): Promise<{ wanted: WantedRead; project: Project }[]> {
    const rows = await this.db.sql<Project & WantedRead>`
      SELECT p.*, key, kind, suspect_history, actor, failures, nextval('stamps') AS stamp, (
        SELECT snapshot->>'author' FROM items i
        WHERE i.project_uid = p.uid AND i.key = due.key AND watched AND authorship IS NULL) AS unchecked_author
      FROM projects p, (
        SELECT * FROM item_reads WHERE project_uid = ${projectUid} AND due_at <= now() AND key <> ALL(${beingRead})
        ORDER BY is_urgent DESC, place LIMIT ${limit}) due
      WHERE p.uid = ${projectUid} ORDER BY place`;
    return rows.map(({ key, kind, suspectHistory, actor, failures, stamp, uncheckedAuthor, ...project }) => ({
      wanted: {
        key,
        kind,
        suspectHistory: !!suspectHistory,
        actor: actor ?? undefined,
        failures,
        stamp,
        uncheckedAuthor,
      },
      project,
    }));
  }

  /** The row stays if someone asked again after this read began. */
  async done(projectUid: string, { key, stamp }: WantedRead): Promise<void> {
    await this.db
      .write`DELETE FROM item_reads WHERE project_uid = ${projectUid} AND key = ${key} AND asked_stamp < ${stamp}`;
  }

  async postpone(projectUid: string, { key }: WantedRead, delayMs: number): Promise<void> {
    await this.db.sql`
      UPDATE item_reads SET failures = failures + 1, due_at = now() + ${delayMs} * interval '1 ms'
      WHERE project_uid = ${projectUid} AND key = ${key}`;
    this.queues.wake('collect', projectUid, delayMs);
  }

  /** Makes the project's failed reads due at once. Call it when the cause of their failures is over. */
  async retryNow(projectUid: string): Promise<void> {
    await this.db.sql`UPDATE item_reads SET due_at = now() WHERE project_uid = ${projectUid} AND failures > 0`;
    this.queues.wake('collect', projectUid);
  }

  async projectsWithDueReads(): Promise<string[]> {
    const rows = await this.db.sql<{ projectUid: string }>`
      SELECT DISTINCT project_uid FROM item_reads JOIN projects ON uid = project_uid WHERE due_at <= now() AND removed_at IS NULL`;
    return rows.map(({ projectUid }) => projectUid);
  }
}
