import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '#platform/http';
import type { WebhookSigning } from '#sources/port';

const TIMESTAMP_TOLERANCE_SECONDS = 300;

/** Checks a signature while the body arrives. The vendors' libraries need the whole body in memory first. */
export interface SignatureCheck {
  update: (chunk: Buffer) => void;
  /** Throws unless the body so far is what was signed. */
  assertHolds: () => void;
}

const refusal = (message: string) => new Refusal('unauthorized', 'invalid_signature', message);

function isSame(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

export function trackerSignature(
  { header, prefix }: WebhookSigning,
  secret: string,
  headers: IncomingHttpHeaders,
): SignatureCheck {
  const refuse = (problem: string) =>
    refusal(`${header} ${problem}. The hook's secret must be the project's webhookSecret.`);
  const given = headers[header.toLowerCase()];
  if (!given) throw refuse('is missing');
  const hmac = createHmac('sha256', secret);
  return {
    update: (chunk) => void hmac.update(chunk),
    assertHolds() {
      if (!isSame(String(given).toLowerCase(), prefix + hmac.digest('hex'))) throw refuse('does not match the body');
    },
  };
}

function standardKeyOf(secret: string): Buffer {
  if (!secret.startsWith('whsec_')) return Buffer.from(secret);
  const encoded = secret.slice('whsec_'.length);
  // Node passes over what is not base64, which could leave a key that anyone can guess.
  if (!/^[A-Za-z0-9+/]{2,}={0,2}$/.test(encoded))
    throw refusal("The project's webhookSecret is not base64 after whsec_.");
  return Buffer.from(encoded, 'base64');
}

/** The Standard Webhooks scheme, whose signature covers the delivery's id and time, and so stops a replay. */
export function standardSignature(secret: string, headers: IncomingHttpHeaders): SignatureCheck & { id: string } {
  const required = (name: string) => {
    if (!headers[name]) throw refusal(`The ${name} header is missing.`);
    return String(headers[name]);
  };
  const id = required('webhook-id');
  const timestamp = parseInt(required('webhook-timestamp'), 10);
  const signatures = required('webhook-signature').split(' ');
  const isRecent = Math.abs(Date.now() / 1000 - timestamp) <= TIMESTAMP_TOLERANCE_SECONDS;
  if (!isRecent) throw refusal("webhook-timestamp must be in Unix seconds, within five minutes of the server's clock.");
  const hmac = createHmac('sha256', standardKeyOf(secret)).update(`${id}.${timestamp}.`);
  return {
    id,
    update: (chunk) => void hmac.update(chunk),
    assertHolds() {
      const expected = `v1,${hmac.digest('base64')}`;
      if (signatures.some((given) => isSame(given, expected))) return;
      throw refusal("webhook-signature does not match. The sender's secret must be the project's webhookSecret.");
    },
  };
}
