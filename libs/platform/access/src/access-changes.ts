import { Injectable } from '@nestjs/common';
import { Database, signal, Signals, sql } from '#platform/database';
import { Refusal, type StreamAccess } from '#platform/http';
import type { Caller } from './caller.js';

/** A condition on `api_keys k`. */
export const WORKS = sql`k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)`;

/** A condition for a statement that a long request makes well after its key was looked up. */
export const keyStillWorks = (keyId: string) => sql`EXISTS (SELECT FROM api_keys k WHERE k.id = ${keyId} AND ${WORKS})`;

const topicOf = (orgId: string) => `access/${orgId}`;

/** Orders the changes to who has access, and tells open streams of them. */
@Injectable()
export class AccessChanges {
  constructor(
    private readonly db: Database,
    private readonly signals: Signals,
  ) {}

  /** Runs one change of an organization at a time, so nothing can be granted while what grants it is being ended. */
  inTurn<Result>(orgId: string, work: () => Promise<Result>): Promise<Result> {
    return this.db.transaction(async () => {
      await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('access'), hashtext(${orgId}))`;
      return work();
    });
  }

  /** As `inTurn`, but refuses a caller whose key ended or whose role changed while the request waited for its turn. */
  by<Result>({ orgId, keyId, personId, role, readOnly }: Caller, work: () => Promise<Result>): Promise<Result> {
    return this.inTurn(orgId, async () => {
      const [same] = await this.db.sql<object>`
        SELECT WHERE ${keyStillWorks(keyId)} 
          AND (${readOnly} OR NOT EXISTS (SELECT FROM people WHERE id = ${personId} AND role <> ${role}))`;
      if (!same) throw new Refusal('forbidden', 'access_changed', 'Your access changed just now, so nothing was done.');
      return work();
    });
  }

  /** Makes the organization's open streams check their keys, on every replica, when the transaction commits. */
  async announce(orgId: string): Promise<void> {
    await this.db.sql`SELECT ${signal(sql`${topicOf(orgId)}`)}`;
  }

  /** What `serveEvents` needs to end a stream with the key that opened it. */
  ofStream({ orgId, keyId }: Caller): StreamAccess {
    return {
      isAllowed: async () => (await this.db.sql<object>`SELECT WHERE ${keyStillWorks(keyId)}`).length > 0,
      subscribe: (recheck) => this.signals.subscribe(topicOf(orgId), recheck),
    };
  }
}
