import { createParallax, type MeDto, type Parallax } from '#sdk';
import { hasStatus } from '../api/query-client.js';
import { storedKey } from '../api/stored-key.js';
import { forgetDrafts } from '../forms/drafts.js';

/** The URL is read at run time, so that one build can be hosted anywhere. An empty `apiUrl` means this origin. */
export async function readApiUrl(): Promise<string> {
  const response = await fetch('/config.json').catch(() => null);
  if (!response) throw new Error(`Cannot reach Parallax at ${location.origin}.`);
  const config: unknown = response.ok && (await response.json().catch(() => null));
  const { apiUrl } = Object(config) as { apiUrl?: unknown };
  if (typeof apiUrl !== 'string' || !/^(https?:\/\/\S+)?$/i.test(apiUrl.trim())) {
    throw new Error('/config.json must be JSON such as {"apiUrl": "https://parallax.example.com"}.');
  }
  return apiUrl.trim().replace(/\/+$/, '') || location.origin;
}

const MINTED_KEY_ID = 'parallax.minted-key-id';

/** Trades a sign-in link's code for a key that only this browser has. */
export async function redeemCode(code: string): Promise<string> {
  const { id, key } = await createParallax({ baseUrl: await readApiUrl() }).signIn({ body: { code } });
  localStorage.setItem(MINTED_KEY_ID, id);
  return key;
}

/**
 * Revokes a key that came from a sign-in link, since nobody could use it again. A pasted key is only forgotten, and its
 * cookies are cleared.
 */
export async function signOut(api: Parallax, { key: { id } }: MeDto): Promise<void> {
  storedKey.forget('signed-out');
  forgetDrafts();
  // The browser is signed out even if the server is down, or refuses to revoke its last key.
  await (localStorage.getItem(MINTED_KEY_ID) === id ? api.revokeKey({ path: { id } }) : api.signOut()).catch(
    () => undefined,
  );
}

/** Resolves to the key, without the white space of a paste, once the server has accepted it. */
export async function checkKey(pasted: string): Promise<string> {
  const apiKey = pasted.trim();
  if (!/^[!-~]+$/.test(apiKey)) throw new Error('Enter a user key, such as prx_usr_…');
  try {
    await createParallax({ baseUrl: await readApiUrl(), apiKey }).getMe();
  } catch (error) {
    if (hasStatus(error, 401)) throw new Error('This key is unknown or revoked, or is a runner key.', { cause: error });
    throw error;
  }
  return apiKey;
}
