import { createPrivateKey, createPublicKey, sign, type KeyObject } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Vault } from '#platform/access';
import { Database, sql } from '#platform/database';
import { signedBytesOf, type UnsignedAnswer, type SignedAnswer } from '#rules';
import type { GateAnswer } from '../runs/workflow-events.js';

/** What precedes the 32 bytes of an Ed25519 key in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

const IS_ANSWER = sql`type IN ('gate.approved', 'gate.rejected')`;

type StoredAnswer = Omit<SignedAnswer, 'at'> & { eventId: number; at: Date };

/** Signs answers to gates. The key comes from the secret key, so whoever has only the database cannot sign. */
@Injectable()
export class AnswerSigner {
  /** Ed25519, in base64url. */
  readonly publicKey: string;
  private readonly privateKey: KeyObject;

  constructor(
    private readonly db: Database,
    vault: Vault,
  ) {
    const key = Buffer.concat([PKCS8_PREFIX, vault.derive('signing answers', 32)]);
    this.privateKey = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
    this.publicKey = createPublicKey(this.privateKey).export({ format: 'jwk' }).x ?? '';
  }

  /** Call this in the transaction that logs the answer, whose time is signed. It locks the organization's answers. */
  async sign(answer: Omit<UnsignedAnswer, 'at' | 'previous'>): Promise<GateAnswer> {
    const { orgId, gateId, note, contentHash } = answer;
    await this.db.sql`SELECT pg_advisory_xact_lock(hashtext('answers'), hashtext(${orgId}))`;
    const { at, previous } = await this.db.one<{ at: Date; previous: string | null }>`
      SELECT now() AS at,
        (SELECT data->>'signature' FROM events WHERE org_id = ${orgId} AND ${IS_ANSWER} ORDER BY id DESC LIMIT 1) AS previous`;
    const bytes = signedBytesOf({ ...answer, at: at.toISOString(), previous });
    return { gateId, note, contentHash, previous, signature: sign(null, bytes, this.privateKey).toString('base64url') };
  }

  /** Lists answers oldest first, from the columns that all else reads. A missing value reads as empty and fails to verify. */
  async list(orgId: string, afterId: number, limit: number): Promise<(SignedAnswer & { eventId: number })[]> {
    const rows = await this.db.sql<StoredAnswer>`
      SELECT id AS event_id, org_id, type, actor AS by, created_at AS at, coalesce(decision->>'detail', '') AS detail,
        coalesce(data->>'gateId', '') AS gate_id, data->>'note' AS note, coalesce(data->>'contentHash', '') AS content_hash,
        data->>'previous' AS previous, coalesce(data->>'signature', '') AS signature,
        (SELECT o.data->>'shown' FROM events o
          WHERE o.org_id = e.org_id AND o.stream COLLATE "C" = e.stream AND o.type = 'gate.opened' AND o.id < e.id
            AND o.data->>'gateId' = e.data->>'gateId' ORDER BY o.id DESC LIMIT 1) AS shown
      FROM events e WHERE org_id = ${orgId} AND ${IS_ANSWER} AND id > ${afterId} ORDER BY id LIMIT ${limit}`;
    return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
  }
}
