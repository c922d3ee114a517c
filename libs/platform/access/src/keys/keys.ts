import { createHash, randomBytes } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { AuditTrail, PARALLAX } from '#platform/events';
import { clientAddress, conflict } from '#platform/http';
import { newId } from '#rules';
import type { Caller } from '../caller.js';
import { ApiKey, type KeyScope } from './api-key.entity.js';
import { GuessLimit, isGuessable } from './guess-limit.js';
import { RunKeys } from './run-keys.js';

export const KEY_PREFIXES: Record<KeyScope, string> = { user: 'prx_usr_', runner: 'prx_rnr_', agent: 'prx_agt_' };

export interface NewKey {
  scope: KeyScope;
  name?: string | undefined;
  readOnly?: boolean | undefined;
  agentProfile?: string | undefined;
  expiresAt?: Date | null | undefined;
  signedInBy?: string | undefined;
}

export interface MintedKey {
  id: string;
  key: string;
  scope: KeyScope;
  prefix: string;
}

export const hashOf = (key: string) => createHash('sha256').update(key).digest('hex');

/** The part of a key that may be shown: 16 characters, or a third of a shorter key that the operator chose. */
const prefixOf = (key: string) => key.slice(0, Math.min(16, key.length / 3));

/** A condition on `api_keys k`. */
const WORKS = sql`k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)`;

/** A condition for a statement that a long request makes well after its key was looked up. */
export const keyStillWorks = (keyId: string) => sql`EXISTS (SELECT FROM api_keys k WHERE k.id = ${keyId} AND ${WORKS})`;

@Injectable()
export class Keys {
  private readonly logger = new Logger(Keys.name);

  constructor(
    private readonly db: Database,
    private readonly guessLimit: GuessLimit,
    private readonly audit: AuditTrail,
    private readonly runKeys: RunKeys,
  ) {}

  /** Every presented key passes through here. Throws when the request's address has tried too many unknown ones. */
  async identify(key: string): Promise<Caller | undefined> {
    if (!key) return undefined;
    const runId = this.runKeys.runIdIn(key);
    if (runId) return this.ofRun(runId);
    const [found] = await this.db.sql<Caller & { usedLately: boolean; works: boolean }>`
      SELECT k.org_id, o.is_operator, k.id AS key_id, k.name AS key_name, k.scope, k.read_only, k.agent_profile,
        k.last_used_at > now() - interval '1 minute' AS used_lately,
        ${WORKS} AS works
      FROM api_keys k JOIN organizations o ON o.id = k.org_id WHERE k.hash = ${hashOf(key)}`;
    const address = clientAddress();
    if (address) this.guessLimit.admit({ address, key, keyId: found?.keyId });
    if (!found?.works) return undefined;
    if (!found.usedLately) await this.db.sql`UPDATE api_keys SET last_used_at = now() WHERE id = ${found.keyId}`;
    return found;
  }

  /** When the key ran out, if that is why it no longer works. */
  async expiryOf(key: string): Promise<Date | undefined> {
    const [expired] = await this.db.sql<{ expiresAt: Date }>`
      SELECT expires_at FROM api_keys WHERE hash = ${hashOf(key)} AND revoked_at IS NULL AND expires_at <= now()`;
    return expired?.expiresAt;
  }

  /** Whether the key of a long request, such as a stream, is still valid. */
  async isStillValid({ headers }: { headers: { authorization?: string } }): Promise<boolean> {
    return (await this.identify(headers.authorization?.split(' ').at(-1) ?? '')) !== undefined;
  }

  list(orgId: string): Promise<ApiKey[]> {
    return this.db.repository(ApiKey).find({ where: { orgId }, order: { createdAt: 'ASC', id: 'ASC' } });
  }

  get(id: string): Promise<ApiKey> {
    return this.db.repository(ApiKey).findOneByOrFail({ id });
  }

  /** Makes a key and returns it, which happens only once. `actor` is audited if no request of the organization asked. */
  mint(orgId: string, wanted: NewKey, actor = PARALLAX): Promise<MintedKey> {
    const { scope, agentProfile, name = agentProfile, readOnly, expiresAt, signedInBy } = wanted;
    const key = KEY_PREFIXES[scope] + randomBytes(24).toString('hex');
    const shown = { id: newId('key'), scope, prefix: prefixOf(key) };
    const fields = {
      name: name ?? scope,
      scope,
      agentProfile,
      readOnly: !!readOnly,
      expiresAt: expiresAt ?? undefined,
    };
    return this.db.transaction(async () => {
      await this.db
        .repository(ApiKey)
        .insert({ ...shown, ...fields, signedInBy, orgId, hash: hashOf(key), managedBy: 'api' });
      await this.audit.record({ orgId, actor }, [{ kind: 'key', id: shown.id, before: undefined, after: fields }]);
      return { ...shown, key };
    });
  }

  /** Makes a key from the environment work, and ends the one that had this name before it. */
  adopt(orgId: string, scope: KeyScope, name: string, key: string): Promise<void> {
    if (isGuessable(key)) {
      this.logger.warn(`${name} is short or repetitive enough to be guessed. Make a better one: openssl rand -hex 24`);
    }
    return this.db.transaction(async () => {
      const ended = await this.db.sql<{ id: string }>`
        UPDATE api_keys SET revoked_at = now()
        WHERE org_id = ${orgId} AND managed_by = 'environment' AND name = ${name} AND hash <> ${hashOf(key)}
          AND revoked_at IS NULL
        RETURNING id`;
      const begun = await this.db.sql<{ id: string }>`
        INSERT INTO api_keys AS k (id, org_id, name, scope, prefix, hash, managed_by)
        VALUES (${newId('key')}, ${orgId}, ${name}, ${scope}, ${prefixOf(key)}, ${hashOf(key)}, 'environment')
        ON CONFLICT (hash) DO UPDATE SET revoked_at = NULL WHERE k.managed_by = 'environment' AND k.revoked_at IS NOT NULL
        RETURNING id`;
      await this.audit.record({ orgId, actor: 'environment' }, [
        ...ended.map(({ id }) => ({ kind: 'key', id, before: { name, scope }, after: undefined })),
        ...begun.map(({ id }) => ({ kind: 'key', id, before: undefined, after: { name, scope } })),
      ]);
      await this.revokeSignIns(
        orgId,
        ended.map(({ id }) => id),
      );
    });
  }

  revoke(orgId: string, id: string): Promise<void> {
    return this.db.transaction(async () => {
      const [key] = await this.db.sql<ApiKey>`
        UPDATE api_keys SET revoked_at = now() WHERE org_id = ${orgId} AND id = ${id} AND revoked_at IS NULL RETURNING *`;
      if (!key) return;
      const { name, scope, managedBy } = key;
      if (managedBy === 'environment') {
        throw conflict(
          'managed_by_environment',
          `The key "${name}" comes from the server's environment. Change it there.`,
        );
      }
      await this.audit.record({ orgId, actor: PARALLAX }, [
        { kind: 'key', id, before: { name, scope }, after: undefined },
      ]);
      await this.revokeSignIns(orgId, [id]);
    });
  }

  /** Ends every cookie that holds the key, on every replica. */
  async signOut(keyId: string): Promise<void> {
    await this.db.sql`UPDATE api_keys SET sign_outs = sign_outs + 1 WHERE id = ${keyId}`;
  }

  /** Revokes the keys that these signed in, a level at a time, so that a sign-in during the revocation is caught too. */
  private async revokeSignIns(orgId: string, parentIds: string[]): Promise<void> {
    if (!parentIds.length) return;
    const ended = await this.db.sql<ApiKey>`
      UPDATE api_keys SET revoked_at = now() WHERE org_id = ${orgId} AND signed_in_by = ANY(${parentIds}) AND revoked_at IS NULL RETURNING *`;
    await this.audit.record(
      { orgId, actor: PARALLAX },
      ended.map(({ id, name, scope }) => ({ kind: 'key', id, before: { name, scope }, after: undefined })),
    );
    await this.revokeSignIns(
      orgId,
      ended.map(({ id }) => id),
    );
  }

  /** Finds the caller even if the run has ended, so that the agent's endpoints can say so. */
  private async ofRun(runId: string): Promise<Caller | undefined> {
    const [run] = await this.db.sql<{ orgId: string }>`SELECT org_id FROM runs WHERE id = ${runId}`;
    return run && { ...run, runId, isOperator: false, keyId: runId, keyName: 'run', scope: 'agent', readOnly: false };
  }
}
