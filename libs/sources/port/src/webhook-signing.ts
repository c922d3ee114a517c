import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '#rules';

/** Checks a signature while the body arrives. The vendors' libraries need the whole body in memory first. */
export interface SignatureCheck {
  update: (chunk: Buffer) => void;
  /** Throws unless the body so far is what was signed. */
  assertHolds: () => void;
}

/** Begins the check of one delivery. It throws if the headers alone show that the delivery is not signed. */
export type WebhookSigning = (secret: string, headers: IncomingHttpHeaders) => SignatureCheck;

export const invalidSignature = (message: string) => new Refusal('unauthorized', 'invalid_signature', message);

/** Takes the same time wherever the two differ. */
export function isSameSecret(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** For a tracker that sends the HMAC-SHA256 of the body, in hex, after `prefix` in this header. */
export function hmacSigning(header: string, prefix = ''): WebhookSigning {
  const refuse = (problem: string) =>
    invalidSignature(`${header} ${problem}. The hook's secret must be the project's webhookSecret.`);
  return (secret, headers) => {
    const given = headers[header.toLowerCase()];
    if (!given) throw refuse('is missing');
    const hmac = createHmac('sha256', secret);
    return {
      update: (chunk) => void hmac.update(chunk),
      assertHolds() {
        if (!isSameSecret(String(given).toLowerCase(), prefix + hmac.digest('hex')))
          throw refuse('does not match the body');
      },
    };
  };
}
