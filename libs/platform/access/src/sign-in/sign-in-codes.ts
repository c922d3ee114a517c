import { createHash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, sql } from '#platform/database';
import { Deployment, Refusal } from '#platform/http';
import { timetable } from '#platform/queue';
import { AccessChanges, keyStillWorks } from '../access-changes.js';
import { identityOf, type Caller } from '../caller.js';
import { hashOf } from '../keys/keys.js';

export const SIGN_IN_MINUTES = 15;
export const INVITATION_DAYS = 7;
export const TERMINAL_MINUTES = 5;
const HAND_OVER_MINUTES = 2;

export interface SignInLink {
  url: string;
  expiresAt: Date;
}

/** What a code stands for. With neither a key nor a person, it was printed as the server started. */
export interface Grant {
  orgId: string;
  /** The key or session that asked for it, with which it ends. */
  keyId?: string | null;
  personId?: string | null;
  /** For an invitation: the person or key that made it, which must still be an admin when it is used. */
  invitedBy?: string | null;
  /** For a terminal: the SHA-256 of a secret that only that terminal has. */
  challenge?: string | null;
}

export const SIGN_IN_TIMES = timetable({
  waits: [{ table: sql`sign_in_codes`, column: sql`expires_at`, keepSeconds: 60 }],
});

export function invalidCode(isForTerminal: boolean): Refusal {
  const message = isForTerminal
    ? 'That code has been used, has expired or was made for another terminal. Run "parallax login" again.'
    : 'This sign-in link has been used, or has expired. Ask an admin for a new one, or run "parallax dashboard".';
  return new Refusal('unauthorized', 'invalid_code', message);
}

/** Codes that open one session each. A link has its code in the fragment, which no server or proxy is sent. */
@Injectable()
export class SignInCodes {
  constructor(
    private readonly db: Database,
    private readonly changes: AccessChanges,
    private readonly deployment: Deployment,
  ) {}

  /** Signs a browser in as whoever `keyId` stands for. */
  link(orgId: string, keyId: string | null, minutes = SIGN_IN_MINUTES): Promise<SignInLink> {
    return this.linkFor({ orgId, keyId }, minutes);
  }

  /** The person's earlier invitation stops working. */
  async invitation(caller: Caller, personId: string): Promise<SignInLink> {
    await this.db.sql`DELETE FROM sign_in_codes WHERE person_id = ${personId} AND invited_by IS NOT NULL`;
    return this.linkFor({ orgId: caller.orgId, personId, invitedBy: identityOf(caller) }, INVITATION_DAYS * 24 * 60);
  }

  /** Passes a sign-in at the OpenID provider on to the dashboard at `dashboardUrl`. */
  handOver(orgId: string, personId: string, dashboardUrl: string): Promise<SignInLink> {
    return this.linkFor({ orgId, personId }, HAND_OVER_MINUTES, dashboardUrl);
  }

  forTerminal({ orgId, keyId }: Caller, challenge: string): Promise<{ code: string; expiresAt: Date }> {
    return this.issue({ orgId, keyId, challenge }, TERMINAL_MINUTES);
  }

  /** Runs `open` in the transaction that deletes the code, so only one of two tries succeeds. */
  spend<Result>(code: string, verifier: string | undefined, open: (grant: Grant) => Promise<Result>): Promise<Result> {
    const challenge = verifier ? createHash('sha256').update(verifier).digest('base64url') : null;
    return this.db.transaction(async () => {
      const [grant] = await this.db.sql<Grant>`
        DELETE FROM sign_in_codes
        WHERE hash = ${hashOf(code)} AND expires_at > now() AND challenge IS NOT DISTINCT FROM ${challenge} RETURNING *`;
      if (!grant) throw invalidCode(!!verifier);
      return this.changes.inTurn(grant.orgId, async () => {
        if (!(await this.stillStands(grant))) throw invalidCode(!!verifier);
        return open(grant);
      });
    });
  }

  private async stillStands({ keyId, invitedBy }: Grant): Promise<boolean> {
    const maker = keyId ?? invitedBy;
    if (!maker) return true;
    const found = await this.db.sql<object>`
      SELECT WHERE ${keyStillWorks(maker)}
        OR EXISTS (SELECT FROM people WHERE id = ${maker} AND role = 'admin' AND removed_at IS NULL)`;
    return found.length > 0;
  }

  private async linkFor(grant: Grant, minutes: number, dashboardUrl = this.deployment.publicUrl): Promise<SignInLink> {
    const { code, expiresAt } = await this.issue(grant, minutes);
    return { url: `${dashboardUrl}/sign-in#code=${code}`, expiresAt };
  }

  private async issue({ orgId, keyId, personId, invitedBy, challenge }: Grant, minutes: number) {
    const code = randomBytes(24).toString('hex');
    const { expiresAt } = await this.db.one<{ expiresAt: Date }>`
      WITH expired AS (DELETE FROM sign_in_codes WHERE expires_at < now())
      INSERT INTO sign_in_codes (hash, org_id, key_id, person_id, invited_by, challenge, expires_at)
      VALUES (${hashOf(code)}, ${orgId}, ${keyId}, ${personId}, ${invitedBy}, ${challenge}, now() + ${minutes} * interval '1 minute')
      RETURNING expires_at`;
    return { code, expiresAt };
  }
}
