import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { invalidSignature, isSameSecret, type SignatureCheck } from '#sources/port';

const TIMESTAMP_TOLERANCE_SECONDS = 300;

function standardKeyOf(secret: string): Buffer {
  if (!secret.startsWith('whsec_')) return Buffer.from(secret);
  const encoded = secret.slice('whsec_'.length);
  // Node passes over what is not base64, which could leave a key that anyone can guess.
  if (!/^[A-Za-z0-9+/]{2,}={0,2}$/.test(encoded))
    throw invalidSignature("The project's webhookSecret is not base64 after whsec_.");
  return Buffer.from(encoded, 'base64');
}

/** The Standard Webhooks scheme, whose signature covers the delivery's id and time, and so stops a replay. */
export function standardSignature(secret: string, headers: IncomingHttpHeaders): SignatureCheck & { id: string } {
  const required = (name: string) => {
    if (!headers[name]) throw invalidSignature(`The ${name} header is missing.`);
    return String(headers[name]);
  };
  const id = required('webhook-id');
  const timestamp = parseInt(required('webhook-timestamp'), 10);
  const signatures = required('webhook-signature').split(' ');
  const isRecent = Math.abs(Date.now() / 1000 - timestamp) <= TIMESTAMP_TOLERANCE_SECONDS;
  if (!isRecent)
    throw invalidSignature("webhook-timestamp must be in Unix seconds, within five minutes of the server's clock.");
  const hmac = createHmac('sha256', standardKeyOf(secret)).update(`${id}.${timestamp}.`);
  return {
    id,
    update: (chunk) => void hmac.update(chunk),
    assertHolds() {
      const expected = `v1,${hmac.digest('base64')}`;
      if (signatures.some((given) => isSameSecret(given, expected))) return;
      throw invalidSignature(
        "webhook-signature does not match. The sender's secret must be the project's webhookSecret.",
      );
    },
  };
}
