import { Refusal } from '#platform/http';
import { cleanText, messageOf } from '#rules';

/** Takes a delivery whose signature holds. */
export function readGenericDelivery({ id, body }: { id: string; body: Buffer }): { id: string; payload: unknown } {
  try {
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
