import { createHash, randomBytes } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import { Database } from '#platform/database';
import { AuditTrail, PARALLAX } from '#platform/events';
import { clientAddress, conflict } from '#platform/http';
import { newId } from '#rules';
import { AccessChanges, WORKS } from '../access-changes.js';
import type { Caller } from '../caller.js';
import { ApiKey, type KeyScope } from './api-key.entity.js';
import { GuessLimit, isGuessable } from './guess-limit.js';
import { Revocations } from './revocations.js';
import { RunKeys } from './run-keys.js';

export const KEY_PREFIXES: Record<KeyScope, string> = { user: 'prx_usr_', runner: 'prx_rnr_', agent: 'prx_agt_' };

const MOST_OWN_KEYS = 100;

export interface NewKey {
  scope: KeyScope;
  name?: string | undefined;
  readOnly?: boolean | undefined;
  agentProfile?: string | undefined;
  expiresAt?: Date | null | undefined;
  personId?: string | null;
  madeBy?: Caller;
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

@Injectable()
export class Keys {
  private readonly logger = new Logger(Keys.name);

  constructor(
    private readonly db: Database,
    private readonly guessLimit: GuessLimit,
    private readonly audit: AuditTrail,
    private readonly runKeys: RunKeys,
    private readonly changes: AccessChanges,
    private readonly revocations: Revocations,
  ) {}

  /** Every presented key passes through here. Throws when the request's address has tried too many unknown ones. */
  async identify(key: string): Promise<Caller | undefined> {
    if (!key) return undefined;
    const runId = this.runKeys.runIdIn(key);
    if (runId) return this.ofRun(runId);
    const [found] = await this.db.sql<Caller & { usedLately: boolean; works: boolean }>`
      SELECT k.org_id, o.is_operator, k.id AS key_id, k.kind, coalesce(k.source_key_id, k.id) AS source_key_id,
        k.person_id, coalesce(p.name, k.name) AS name, k.scope, k.read_only, k.agent_profile,
        CASE WHEN k.read_only THEN 'viewer' ELSE coalesce(p.role, 'admin') END AS role,
        k.last_used_at > now() - interval '1 minute' AS used_lately,
        ${WORKS} AS works
      FROM api_keys k JOIN organizations o ON o.id = k.org_id LEFT JOIN people p ON p.id = k.person_id
      WHERE k.hash = ${hashOf(key)}`;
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

  /** Sessions are left out. */
  list(orgId: string): Promise<ApiKey[]> {
    return this.db.repository(ApiKey).find({ where: { orgId, kind: 'key' }, order: { createdAt: 'ASC', id: 'ASC' } });
  }

  get(id: string): Promise<ApiKey> {
    return this.db.repository(ApiKey).findOneByOrFail({ id });
  }

  /** Makes a key for a caller of the API, and records who that was. */
  mintFor(caller: Caller, wanted: NewKey): Promise<MintedKey> {
    return this.changes.by(caller, async () => {
      const { count } = await this.db.one<{ count: number }>`
        SELECT count(*) FROM api_keys k WHERE k.person_id = ${wanted.personId} AND k.kind = 'key' AND ${WORKS}`;
      if (count >= MOST_OWN_KEYS)
        throw conflict('too_many_keys', `A person has at most ${MOST_OWN_KEYS} keys of their own. Revoke one first.`);
      return this.mint(caller.orgId, { ...wanted, madeBy: caller });
    });
  }

  /** Makes a key and returns it, which happens only once. `actor` is audited if no request of the organization asked. */
  mint(orgId: string, wanted: NewKey, actor = PARALLAX): Promise<MintedKey> {
    const { scope, agentProfile, name = agentProfile, readOnly, expiresAt, personId, madeBy } = wanted;
    const fields = {
      name: name ?? scope,
      scope,
      agentProfile,
      readOnly: !!readOnly,
      expiresAt: expiresAt ?? undefined,
      personId: personId ?? undefined,
    };
    const maker = { madeBy: madeBy?.name, madeByKeyId: madeBy?.sourceKeyId, madeByPersonId: madeBy?.personId };
    return this.db.transaction(async () => {
      const minted = await this.store(undefined, { ...fields, ...maker, orgId, kind: 'key' });
      await this.audit.record({ orgId, actor }, [{ kind: 'key', id: minted.id, before: undefined, after: fields }]);
      return minted;
    });
  }

  /** Stores a key or a session. Without `secret`, it gets a new one in the form of its scope. */
  async store(secret: string | undefined, row: Partial<ApiKey> & Pick<ApiKey, 'scope'>): Promise<MintedKey> {
    const key = secret ?? KEY_PREFIXES[row.scope] + randomBytes(24).toString('hex');
    const shown = { id: newId('key'), scope: row.scope, prefix: prefixOf(key) };
    await this.db.repository(ApiKey).insert({ ...row, ...shown, hash: hashOf(key), managedBy: 'api' });
    return { ...shown, key };
  }

  /** Makes a key from the environment work, and ends the one that had this name before it. */
  adopt(orgId: string, scope: KeyScope, name: string, key: string): Promise<void> {
    if (isGuessable(key)) {
      this.logger.warn(`${name} is short or repetitive enough to be guessed. Make a better one: openssl rand -hex 24`);
    }
    return this.db.transaction(async () => {
      const replaced = await this.db.sql<{ id: string }>`
        SELECT id FROM api_keys
        WHERE org_id = ${orgId} AND managed_by = 'environment' AND name = ${name} AND hash <> ${hashOf(key)}
          AND revoked_at IS NULL`;
      await this.revocations.end(
        orgId,
        replaced.map(({ id }) => id),
        'environment',
      );
      const begun = await this.db.sql<{ id: string }>`
        INSERT INTO api_keys AS k (id, org_id, name, scope, prefix, hash, managed_by)
        VALUES (${newId('key')}, ${orgId}, ${name}, ${scope}, ${prefixOf(key)}, ${hashOf(key)}, 'environment')
        ON CONFLICT (hash) DO UPDATE SET revoked_at = NULL WHERE k.managed_by = 'environment' AND k.revoked_at IS NOT NULL
        RETURNING id`;
      await this.audit.record(
        { orgId, actor: 'environment' },
        begun.map(({ id }) => ({ kind: 'key', id, before: undefined, after: { name, scope } })),
      );
    });
  }

  /** Ends every cookie that holds the key, on every replica. */
  async signOut(keyId: string): Promise<void> {
    await this.db.sql`UPDATE api_keys SET sign_outs = sign_outs + 1 WHERE id = ${keyId}`;
  }

  /** Finds the caller even if the run has ended, so that the agent's endpoints can say so. */
  private async ofRun(runId: string): Promise<Caller | undefined> {
    const [run] = await this.db.sql<{ orgId: string }>`SELECT org_id FROM runs WHERE id = ${runId}`;
    if (!run) return undefined;
    return {
      orgId: run.orgId,
      runId,
      isOperator: false,
      keyId: runId,
      kind: 'key',
      sourceKeyId: runId,
      personId: null,
      name: 'run',
      scope: 'agent',
      role: 'viewer',
      readOnly: false,
    };
  }
}
