import { Type } from 'class-transformer';
import { json, sql, type Database, type Sql } from '#platform/database';
import { conflict, Field } from '#platform/http';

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

/** The same for settings, which always exist, if only as their defaults. */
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

/** What is made again under a deleted id goes on counting, so that a copy of the deleted one never passes for it. */
export function firstVersion(orgId: string, kind: string, id: string | Sql): Sql {
  return sql`(
    SELECT coalesce(max(gone.version), 0) + 1 FROM deleted_versions gone
    WHERE gone.org_id = ${orgId} AND gone.kind = ${kind} AND gone.id = ${id})`;
}
