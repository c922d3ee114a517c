import { createParallax, ParallaxError, type Parallax } from '#sdk';
import { storedKey } from '../api/stored-key.js';
import { forgetDrafts } from '../forms/drafts.js';

let knownApiUrl: string | undefined;

/** The URL is read at run time, so that one build can be hosted anywhere. An empty `apiUrl` means this origin. */
export async function readApiUrl(): Promise<string> {
  if (knownApiUrl) return knownApiUrl;
  const response = await fetch('/config.json').catch(() => null);
  if (!response) throw new Error(`Cannot reach Parallax at ${location.origin}.`);
  const config: unknown = response.ok && (await response.json().catch(() => null));
  const { apiUrl } = Object(config) as { apiUrl?: unknown };
  if (typeof apiUrl !== 'string' || !/^(https?:\/\/\S+)?$/i.test(apiUrl.trim())) {
    throw new Error('/config.json must be JSON such as {"apiUrl": "https://parallax.example.com"}.');
  }
  return (knownApiUrl = apiUrl.trim().replace(/\/+$/, '') || location.origin);
}

/** No cookie goes from a dashboard that is hosted apart, so that one keeps a whole bearer key. */
async function server() {
  const baseUrl = await readApiUrl();
  const earlier = storedKey.read();
  // The server ends the session that a new one replaces.
  const headers = earlier ? { Authorization: `Bearer ${earlier}` } : {};
  return { api: createParallax({ baseUrl }), baseUrl, headers, isApart: baseUrl !== location.origin };
}

/** Trades a link's code for a session, and resolves to what the page keeps of it. */
export async function redeemCode(code: string): Promise<string> {
  const { api, headers, isApart } = await server();
  const call = { body: { code }, headers };
  return isApart ? (await api.signIn(call)).key : (await api.signInBrowser(call)).token;
}

/** Resolves to what the page keeps, once the server has accepted the key. */
export async function redeemKey(pasted: string): Promise<string> {
  const key = pasted.trim();
  if (!/^[!-~]+$/.test(key)) throw new Error('Enter a user key, such as prx_usr_…');
  const { api, baseUrl, headers, isApart } = await server();
  try {
    if (!isApart) return (await api.signInBrowser({ body: { key }, headers })).token;
    await createParallax({ baseUrl, apiKey: key }).getMe();
    const earlier = storedKey.read();
    if (earlier && earlier !== key) await endOnServer(createParallax({ baseUrl, apiKey: earlier }));
    return key;
  } catch (error) {
    const isUnknown = error instanceof ParallaxError && error.code === 'invalid_key';
    throw isUnknown ? new Error('This key is unknown or revoked.', { cause: error }) : error;
  }
}

/** The browser is signed out even if the server is down. */
const endOnServer = (api: Parallax) => api.signOut().catch(() => undefined);

export async function signOut(api: Parallax): Promise<void> {
  storedKey.forget('signed-out');
  forgetDrafts();
  await endOnServer(api);
}
