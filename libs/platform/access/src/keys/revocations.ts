import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { AuditTrail, PARALLAX } from '#platform/events';
import { conflict } from '#platform/http';
import { keysMadeBy } from '#wording';
import { AccessChanges, WORKS } from '../access-changes.js';
import { assertRole, type Caller } from '../caller.js';
import type { ApiKey } from './api-key.entity.js';

export interface RevocationOptions {
  /** Also revokes the keys that it made. */
  withKeys?: boolean | undefined;
  /** Goes on although no admin is left. */
  force?: boolean | undefined;
}

/** A condition on `api_keys k`. A key that a link signed in ends with another, so it does not count. */
const IS_ADMIN_KEY = sql`k.scope = 'user' AND k.kind = 'key' AND NOT k.read_only AND k.person_id IS NULL AND k.signed_in_by IS NULL`;

/** Ends keys and sessions. Every way of ending one passes through `end`. */
@Injectable()
export class Revocations {
  constructor(
    private readonly db: Database,
    private readonly changes: AccessChanges,
    private readonly audit: AuditTrail,
  ) {}

  /** An unknown key counts as revoked. */
  revoke(caller: Caller, id: string, { withKeys, force }: RevocationOptions): Promise<void> {
    const { orgId } = caller;
    return this.changes.by(caller, async () => {
      const [key] = await this.db.sql<ApiKey>`SELECT * FROM api_keys WHERE org_id = ${orgId} AND id = ${id}`;
      if (!key) return;
      if (key.personId !== caller.personId) assertRole(caller, 'admin');
      if (key.managedBy === 'environment' && !key.revokedAt) {
        const message = `The key "${key.name}" comes from the server's environment. Change it there.`;
        throw conflict('managed_by_environment', message);
      }
      const hadAdmin = await this.hasAdmin(orgId);
      const endedIds = await this.end(orgId, [id]);
      if (withKeys) await this.endKeysMadeBy(caller, [id, ...endedIds]);
      if (force || !hadAdmin || (await this.hasAdmin(orgId))) return;
      throw conflict('last_admin', `Without the key "${key.name}" no admin is left. Make another admin key first.`);
    });
  }

  /** Only an admin can end keys that are not their own. The caller must be in its turn. */
  async endKeysMadeBy({ orgId, role, personId }: Caller, makerIds: string[]): Promise<void> {
    const keys = await this.db.sql<ApiKey>`SELECT * FROM api_keys WHERE org_id = ${orgId} AND kind = 'key'`;
    const made = keysMadeBy(keys, makerIds).filter((key) => role === 'admin' || key.personId === personId);
    await this.end(
      orgId,
      made.map(({ id }) => id),
    );
  }

  /** Ends these keys or sessions, with the sessions that they signed in, and returns the ids of all that ended. */
  end(orgId: string, ids: string[], actor = PARALLAX): Promise<string[]> {
    if (!ids.length) return Promise.resolve([]);
    return this.changes.inTurn(orgId, async () => {
      const ended = await this.db.sql<ApiKey>`
        WITH RECURSIVE ending AS (
          SELECT unnest(${ids}::text[]) AS id
          UNION SELECT k.id FROM api_keys k JOIN ending ON k.signed_in_by = ending.id WHERE k.org_id = ${orgId})
        UPDATE api_keys SET revoked_at = now()
        WHERE org_id = ${orgId} AND id IN (SELECT id FROM ending) AND revoked_at IS NULL RETURNING *`;
      await this.audit.record(
        { orgId, actor },
        ended.map(({ id, kind, name, scope, client }) =>
          kind === 'key'
            ? { kind, id, before: { name, scope }, after: undefined }
            : { kind: 'session', id, before: { name, kind, client }, after: undefined },
        ),
      );
      if (ended.length) await this.changes.announce(orgId);
      return ended.map(({ id }) => id);
    });
  }

  private async hasAdmin(orgId: string): Promise<boolean> {
    const found = await this.db.sql<object>`
      SELECT WHERE EXISTS (SELECT FROM api_keys k WHERE k.org_id = ${orgId} AND ${WORKS} AND ${IS_ADMIN_KEY})
        OR EXISTS (
          SELECT FROM people WHERE org_id = ${orgId} AND role = 'admin' AND signed_in_at IS NOT NULL AND removed_at IS NULL)`;
    return found.length > 0;
  }
}
