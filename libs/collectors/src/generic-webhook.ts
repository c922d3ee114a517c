import { Webhook } from 'standardwebhooks';
import { Refusal } from '#http';
import { cleanText, messageOf } from '#rules';
import type { Delivery } from '#trackers';

const LARGEST_PAYLOAD = 2 ** 20;

/** Checks a delivery by the Standard Webhooks scheme, whose signature covers its id and time, and so stops a replay. */
export function readGenericDelivery(secret: string, { headers, body }: Delivery): { id: string; payload: unknown } {
  // All of it is stored with the event, and may go into a prompt.
  if (body.length > LARGEST_PAYLOAD)
    throw new Refusal('too-large', 'too_large', 'The payload is larger than the limit of 1 MiB.');
  const signed = Object.fromEntries(
    ['webhook-id', 'webhook-timestamp', 'webhook-signature'].map((name) => [name, String(headers[name] ?? '')]),
  );
  try {
    const verifier = secret.startsWith('whsec_')
      ? new Webhook(secret)
      : new Webhook(Buffer.from(secret), { format: 'raw' });
    verifier.verify(body, signed, { jsonParse: false });
  } catch (error) {
    const message = `The webhook-id, webhook-timestamp and webhook-signature headers do not check out: ${messageOf(error)}.`;
    throw new Refusal('unauthorized', 'invalid_signature', message);
  }
  try {
    const id = signed['webhook-id'] ?? '';
    if (id.length > 200) throw new Error('its webhook-id is longer than 200 characters');
    return { id, payload: JSON.parse(new TextDecoder().decode(body), storable) };
  } catch (error) {
    throw new Refusal('invalid', 'invalid_payload', `The body cannot be taken as JSON: ${messageOf(error)}`);
  }
}

function storable(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return cleanText(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [cleanText(key), entry]));
}
