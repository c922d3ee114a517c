import { createHash, createPublicKey, verify } from 'node:crypto';

/** A person's answer to a workflow's gate, as it is now stored in the event log. */
export interface UnsignedAnswer {
  orgId: string;
  gateId: string;
  type: string;
  by: string;
  /** ISO time. */
  at: string;
  note: string | null;
  /** The description of the answer's event. */
  detail: string;
  contentHash: string;
  /** The signature of the organization's previous answer, so that removing an answer breaks the chain. */
  previous: string | null;
}

export interface SignedAnswer extends UnsignedAnswer {
  signature: string;
  /** The text that the gate showed, as it is now stored in the event log. */
  shown: string | null;
}

export const contentHashOf = (shown: string) => createHash('sha256').update(shown).digest('hex');

/** The bytes that are signed. Their form can never change, or stored answers would stop verifying. */
export function signedBytesOf({
  orgId,
  gateId,
  type,
  by,
  at,
  note,
  detail,
  contentHash,
  previous,
}: UnsignedAnswer): Buffer {
  return Buffer.from(
    JSON.stringify(['parallax gate 1', orgId, gateId, type, by, at, note, detail, contentHash, previous]),
  );
}

/** `publicKeys` are Ed25519 keys in base64url. `before` is the answer that precedes it in the log. */
export function signatureProblemOf(
  answer: SignedAnswer,
  before: SignedAnswer | undefined,
  publicKeys: readonly string[],
): string | undefined {
  const isSignedBy = (x: string) => {
    const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
    return verify(null, signedBytesOf(answer), key, Buffer.from(answer.signature, 'base64url'));
  };
  if (!publicKeys.some(isSignedBy)) return 'it was altered, or was not signed with this key';
  if (answer.shown === null || contentHashOf(answer.shown) !== answer.contentHash)
    return 'what the gate showed was altered or removed since';
  if (answer.previous !== (before?.signature ?? null)) return 'the answer before it is missing, or is another';
  return undefined;
}
