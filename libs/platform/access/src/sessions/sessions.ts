import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { andWhen, Database, sql } from '#platform/database';
import { AuditTrail } from '#platform/events';
import { clientAddress } from '#platform/http';
import { AccessChanges, WORKS } from '../access-changes.js';
import { actorOf, assertRole, identityOf, type Caller } from '../caller.js';
import type { ApiKey } from '../keys/api-key.entity.js';
import { Keys, type MintedKey } from '../keys/keys.js';
import { Revocations } from '../keys/revocations.js';
import { People } from '../people/people.js';
import { invalidCode, SignInCodes, type Grant } from '../sign-in/sign-in-codes.js';
import { BROWSER_DAYS, PAGE_TOKEN_PREFIX } from './session-cookie.js';

/** A session is easily forgotten, so it expires by itself. */
const DAYS = { browser: BROWSER_DAYS, terminal: 90 };

/** Whoever can read what the server prints as it starts is its admin. */
const NAME_AT_START = 'admin';

export interface NewSession {
  /** The browser or the machine, in words. */
  client: string;
  /** Its secret is to be split between a cookie and the page. */
  hasCookie: boolean;
  /** Whoever the browser was signed in as until now. That session ends, so that signing out leaves none behind. */
  earlier: Caller | undefined;
}

const splitSecret = () => `${PAGE_TOKEN_PREFIX}${randomBytes(24).toString('hex')}.${randomBytes(24).toString('hex')}`;

/** A session is a row of `api_keys`, so it is looked up, limited and ended as a key is. */
@Injectable()
export class Sessions {
  constructor(
    private readonly db: Database,
    private readonly keys: Keys,
    private readonly codes: SignInCodes,
    private readonly people: People,
    private readonly changes: AccessChanges,
    private readonly revocations: Revocations,
    private readonly audit: AuditTrail,
  ) {}

  openWithCode(code: string, verifier: string | undefined, session: NewSession): Promise<MintedKey> {
    return this.codes.spend(code, verifier, (grant) => this.open(grant, session));
  }

  openWithKey(caller: Caller, session: NewSession): Promise<MintedKey> {
    return this.changes.by(caller, () => this.open({ orgId: caller.orgId, keyId: caller.keyId }, session));
  }

  /** The caller's own that still work, or with `isEveryones` the whole organization's. Newest first. */
  list(caller: Caller, isEveryones: boolean): Promise<ApiKey[]> {
    if (isEveryones) assertRole(caller, 'admin');
    return this.db.sql`
      SELECT k.* FROM api_keys k WHERE k.org_id = ${caller.orgId} AND k.kind <> 'key' AND ${WORKS}
        ${andWhen(!isEveryones || undefined, sql`coalesce(k.person_id, k.source_key_id, k.id) = ${identityOf(caller)}`)}
      ORDER BY k.created_at DESC, k.id`;
  }

  /** An unknown session counts as ended. */
  end(caller: Caller, id: string): Promise<void> {
    return this.changes.by(caller, async () => {
      const [session] = await this.db.sql<ApiKey>`
        SELECT * FROM api_keys WHERE org_id = ${caller.orgId} AND id = ${id} AND kind <> 'key'`;
      if (!session) return;
      if (session.personId !== caller.personId) assertRole(caller, 'admin');
      await this.revocations.end(caller.orgId, [id]);
    });
  }

  /** Ends the caller's session. A key goes on working, and only the Bull Board cookies that hold it end. */
  async signOut(caller: Caller): Promise<void> {
    const { kind, signedInBy } = await this.keys.get(caller.keyId);
    if (kind === 'key' && !signedInBy) return this.keys.signOut(caller.keyId);
    await this.revocations.end(caller.orgId, [caller.keyId], actorOf(caller));
  }

  private async open(grant: Grant, { client, hasCookie, earlier }: NewSession): Promise<MintedKey> {
    const { orgId } = grant;
    const kind = grant.challenge ? 'terminal' : 'browser';
    const issuer = grant.keyId ? await this.keys.get(grant.keyId) : undefined;
    const personId = grant.personId ?? issuer?.personId ?? null;
    const person = personId ? await this.people.noteSignIn(personId) : undefined;
    if (personId && !person) throw invalidCode(kind === 'terminal');

    const parent = issuer && (await this.parentFor(issuer, kind, earlier));
    const lastsUntil = Math.min(Date.now() + DAYS[kind] * 86_400_000, parent?.expiresAt?.getTime() ?? Infinity);
    const name = person?.name ?? issuer?.name ?? NAME_AT_START;
    const sourceKeyId = parent ? (parent.sourceKeyId ?? parent.id) : null;
    const address = clientAddress();
    const minted = await this.keys.store(hasCookie ? splitSecret() : undefined, {
      orgId,
      kind,
      name,
      scope: 'user',
      readOnly: !!issuer?.readOnly,
      personId,
      signedInBy: parent?.id,
      sourceKeyId,
      client,
      address,
      expiresAt: new Date(lastsUntil),
    });
    if (earlier?.kind === 'browser') await this.signOut(earlier);
    const actor = `${name} (${personId ?? sourceKeyId ?? minted.id})`;
    await this.audit.record({ orgId, actor, address, personId: personId ?? undefined }, [
      { kind: 'session', id: minted.id, before: undefined, after: { name, kind, client } },
    ]);
    return minted;
  }

  /**
   * The key or session with which a new one ends. A terminal outlasts the browser that let it in, and a browser the
   * session that it replaces, so these end with whatever that one came from.
   */
  private async parentFor(issuer: ApiKey, kind: keyof typeof DAYS, earlier?: Caller): Promise<ApiKey | undefined> {
    const outlastsIssuer = issuer.kind === 'browser' && (kind === 'terminal' || earlier?.keyId === issuer.id);
    if (!outlastsIssuer) return issuer;
    return issuer.signedInBy ? this.keys.get(issuer.signedInBy) : undefined;
  }
}
