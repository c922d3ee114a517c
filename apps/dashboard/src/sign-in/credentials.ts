import { createParallax, type MeDto, type Parallax } from '#sdk';
import { readApiUrl } from '../api/api-url.js';
import { hasStatus } from '../api/query-client.js';
import { storedKey } from '../api/stored-key.js';

const MINTED_KEY_ID = 'parallax.minted-key-id';

/** Trades a sign-in link's code for a key that only this browser has. */
export async function redeemCode(code: string): Promise<string> {
  const { id, key } = await createParallax({ baseUrl: await readApiUrl() }).signIn({ body: { code } });
  localStorage.setItem(MINTED_KEY_ID, id);
  return key;
}

/** A key that came from a link is revoked, since nobody could use it again. One that was pasted is forgotten, and loses its cookies. */
export async function signOut(api: Parallax, { key: { id } }: MeDto): Promise<void> {
  storedKey.forget('signed-out');
  // The browser is signed out even if the server is away, or keeps the key as its last.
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
