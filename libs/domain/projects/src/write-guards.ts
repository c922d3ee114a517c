import { Type } from 'class-transformer';
import { json, sql, type Database, type Sql } from '#platform/database';
import { conflict, invalid, Field } from '#platform/http';
import type { Owner } from './project.entity.js';

/** What the config file owns is read-only to the API, and the file leaves alone what the API made. */
export function assertOwner(what: string, row: { id: string; managedBy: Owner }, writer: Owner): void {
  if (row.managedBy === writer) return;
  const advice =
    writer === 'api'
      ? 'belongs to the config file. Change it there.'
      : 'was made through the API. Give the one in the config file another id, or delete the other first.';
  throw conflict(`managed_by_${row.managedBy}`, `The ${what} "${row.id}" ${advice}`);
}

export class VersionQuery {
  @Field.integer(
    'The version that you last saw, or 0 if it must not exist yet. If it has another, the answer is 409.',
    {
      optional: true,
      minimum: 0,
    },
  )
  @Type(() => Number)
  version?: number;
}

/**
 * Refuses a save from a stale copy. The caller holds the lock that every writer of the thing takes.
 * A writer who expects version 0 means to make it anew, and one who expects none replaces whatever is there.
 */
export function assertVersion(
  what: string,
  stored: { id: string; version: number } | undefined,
  expected: number | undefined,
): void {
  if (expected === undefined || (stored?.version ?? 0) === expected) return;
  if (!stored) throw conflict(`${what}_changed`, `The ${what} has been deleted since you read it.`);
  if (!expected)
    throw conflict(`${what}_exists`, `There is already ${/^[aeiou]/.test(what) ? 'an' : 'a'} ${what} "${stored.id}".`);
  throw conflict(
    `${what}_changed`,
    `The ${what} has been edited since version ${expected}. It is now at ${stored.version}.`,
  );
}

/** Like `assertVersion`, for settings. They always exist, if only as their defaults. */
export function assertSettingsVersion(of: 'budgets' | 'board', stored: number, expected: number | undefined): void {
  if (expected === undefined || stored === expected) return;
  const what = of === 'board' ? "board's settings" : of;
  throw conflict(`${of}_changed`, `The ${what} have been edited since version ${expected}. They are now at ${stored}.`);
}

/** Remembers the last versions of what is being deleted. */
export async function noteDeleted(
  db: Database,
  orgId: string,
  kind: string,
  deleted: { id: string; version: number }[],
): Promise<void> {
  if (!deleted.length) return;
  await db.sql`
    INSERT INTO deleted_versions (org_id, kind, id, version)
    SELECT ${orgId}, ${kind}, id, version
    FROM jsonb_to_recordset(${json(deleted.map(({ id, version }) => ({ id, version })))}) AS deleted (id text, version integer)
    ON CONFLICT (org_id, kind, id) DO UPDATE SET version = excluded.version`;
}

/** The version of a new row. It continues from a deleted row with the same id, so that a stale copy of that row is refused. */
export function firstVersion(orgId: string, kind: string, id: string | Sql): Sql {
  return sql`(
    SELECT coalesce(max(gone.version), 0) + 1 FROM deleted_versions gone
    WHERE gone.org_id = ${orgId} AND gone.kind = ${kind} AND gone.id = ${id})`;
}

/** Gives a replacement the id of what it replaces. Another id is refused, since it would silently be put back. */
export function underId<Document extends { id?: string | undefined }>(id: string, document: Document) {
  if ((document.id ?? id) !== id)
    throw invalid([{ path: ['id'], message: `must stay "${id}". For another id, save a copy and delete this one` }]);
  return { ...document, id };
}
