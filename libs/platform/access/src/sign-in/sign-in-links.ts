import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { Deployment, Refusal } from '#platform/http';
import { timetable } from '#platform/queue';
import { hashOf, Keys, type MintedKey } from '../keys/keys.js';

export const SIGN_IN_MINUTES = 15;

/** A browser's key is easily forgotten, so it expires by itself. */
const SIGNED_IN_MS = 30 * 86_400_000;

export interface SignInLink {
  url: string;
  expiresAt: Date;
}

export const SIGN_IN_TIMES = timetable({
  waits: [{ table: sql`sign_in_codes`, column: sql`expires_at`, keepSeconds: 60 }],
});

/** Links that sign a browser in. The code is in the fragment, which no server or proxy is sent. */
@Injectable()
export class SignInLinks {
  constructor(
    private readonly db: Database,
    private readonly keys: Keys,
    private readonly deployment: Deployment,
  ) {}

  /** The link stops working when `keyId`, the key that asked for it, is revoked. */
  async issue(orgId: string, keyId: string | null, minutes = SIGN_IN_MINUTES): Promise<SignInLink> {
    const code = randomBytes(24).toString('hex');
    const { expiresAt } = await this.db.one<{ expiresAt: Date }>`
      WITH expired AS (DELETE FROM sign_in_codes WHERE expires_at < now())
      INSERT INTO sign_in_codes (hash, org_id, key_id, expires_at)
      VALUES (${hashOf(code)}, ${orgId}, ${keyId}, now() + ${minutes} * interval '1 minute') RETURNING expires_at`;
    return { url: `${this.deployment.publicUrl}/sign-in#code=${code}`, expiresAt };
  }

  /** Deleting the row spends the code, so only one of two tries gets a key. The lock delays revoking the issuer's key. */
  redeem(code: string): Promise<MintedKey> {
    return this.db.transaction(async () => {
      const [spent] = await this.db.sql<{ orgId: string; keyId: string | null }>`
        DELETE FROM sign_in_codes c WHERE hash = ${hashOf(code)} AND expires_at > now() AND (key_id IS NULL OR EXISTS (
          SELECT FROM api_keys k WHERE k.id = c.key_id AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true) FOR SHARE))
        RETURNING org_id, key_id`;
      if (!spent) {
        const message = 'This sign-in link has been used, or has expired. "parallax dashboard" prints a new one.';
        throw new Refusal('unauthorized', 'invalid_code', message);
      }
      const issuer = spent.keyId ? await this.keys.get(spent.keyId) : undefined;
      const expiresAt = new Date(Math.min(Date.now() + SIGNED_IN_MS, issuer?.expiresAt?.getTime() ?? Infinity));
      const key = { scope: 'user', name: 'dashboard sign-in', expiresAt, signedInBy: issuer?.id } as const;
      return this.keys.mint(spent.orgId, key, `sign-in link (${spent.keyId ?? 'printed at start'})`);
    });
  }
}
