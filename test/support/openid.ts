import { createEmulator } from 'emulate';
import { freePort } from './product.js';

const USERS = [
  { email: 'invited@elsewhere.example', name: 'Someone Else' },
  { email: 'Nadia@Staff.example', name: 'Nadia Haddad' },
  { email: 'twin@staff.example', name: 'Nadia Haddad' },
  { email: 'unverified@staff.example', name: 'Unverified', email_verified: false },
  { email: 'stranger@notstaff.example', name: 'Stranger' },
];

/** Google's sign-in as `emulate` plays it, for the file's tests. `env` points a product at it. */
export async function useOpenIdProvider() {
  const port = await freePort();
  const url = `http://localhost:${port}`;
  const provider = await createEmulator({ service: 'google', port, baseUrl: url, seed: { google: { users: USERS } } });
  afterAll(() => provider.close());
  const env = {
    PARALLAX_OIDC_ISSUER: url,
    PARALLAX_OIDC_CLIENT_ID: 'parallax',
    PARALLAX_OIDC_CLIENT_SECRET: 'the-client-secret',
    PARALLAX_OIDC_DOMAINS: 'staff.example',
  };
  return { url, env };
}
