import { z } from 'zod';
import { Gateway } from './gateway.js';

const healthSchema = z.object({ platform: z.string(), version: z.string().optional() });

/** No profile can have this name, because Hermes allows none that begins with an underscore. */
const NO_SUCH_PROFILE = '_none';

/** The profile that a `/p/<name>` prefix names, and the listener without it. */
export function splitProfileUrl(baseUrl: string): { listener: string; prefixed: string | undefined } {
  const [, listener = baseUrl, prefixed] = /^(.*?)(?:\/p\/([^/]+))?\/*$/.exec(baseUrl) ?? [];
  return { listener, prefixed };
}

/** Sent without the key, which nothing but Hermes is to see. */
export async function readHealth(baseUrl: string, signal: AbortSignal) {
  const reply = await new Gateway({ baseUrl, apiKey: '' }).call('/health', { signal });
  return { ...reply, ...(reply.status === 200 && healthSchema.safeParse(reply.json).data) };
}

/** Whether the address names a profile to a gateway that answers every prefix as its own profile, as 0.19 does unless it multiplexes. */
export async function isPrefixIgnored(baseUrl: string, signal: AbortSignal): Promise<boolean> {
  const { listener, prefixed = 'default' } = splitProfileUrl(baseUrl);
  return prefixed !== 'default' && (await readHealth(`${listener}/p/${NO_SUCH_PROFILE}`, signal)).status === 200;
}
