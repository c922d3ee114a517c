import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';

export function signInFlows(dashboard) {
  let page, api;
  // An organization that has nothing in it, whatever the other flows have done.
  beforeEach(async () => {
    const { userKey } = await dashboard.world.api.createOrganization({ body: { name: 'Newcomers' } });
    api = createParallax({ baseUrl: dashboard.world.product.url, apiKey: userKey.key });
    page = await dashboard.newPage();
    dashboard.expectsCutStreams = true;
  });
  afterEach(() => page.context().close());

  const storedKey = () => page.evaluate(() => localStorage.getItem('parallax.key'));

  async function submit(text) {
    await page.getByLabel('User key').fill(text);
    await page.keyboard.press('Enter');
  }

  it('stores only a key that the server accepts, and returns to the deep link', async () => {
    const { id, key } = await api.createKey({ body: { scope: 'user', readOnly: true } });
    await page.goto('/runs?status=failed');
    await submit(`prx_usr_${'0'.repeat(48)}`);
    await page.getByText('This key is unknown or revoked').waitFor();
    expect(await storedKey()).toBeNull();
    expect(await dashboard.accessibilityProblems(page)).toEqual([]);

    await submit(` ${key} `);
    await page.getByText('No run fits these filters').waitFor();
    expect(page.url()).toMatch(/\/runs\?status=failed$/);
    expect(await page.getByRole('button', { name: 'New run' }).isDisabled()).toBe(true);

    await api.revokeKey({ path: { id } });
    // Not by a link, which is gone if the page's own refresh meets the refusal first.
    await dashboard.visit('/queue', page);
    await page.getByText('You were signed out').waitFor();
    expect(await storedKey()).toBeNull();
  });

  const statusOf = async (token, cookies) => {
    const headers = { cookie: cookies.map(({ name, value }) => `${name}=${value}`).join('; ') };
    return (await dashboard.world.product.http('GET', '/v1/me', { key: token, headers })).status;
  };

  it('says that an expired key has expired', async () => {
    const { id, key } = await api.createKey({ body: { scope: 'user' } });
    await dashboard.world.product.sql`UPDATE api_keys SET expires_at = now() WHERE id = ${id}`;
    await page.goto('/');
    await submit(key);
    await page.getByText(/^The key expired at/).waitFor();
  });

  it("trades a link's code for a session, once, and leaves none behind on signing out", async () => {
    const { product } = dashboard.world;
    await page.goto((await api.createSignInLink()).url);
    await page.getByRole('heading', { name: 'Set up Parallax' }).waitFor();
    const earlier = [await storedKey(), await page.context().cookies()];
    expect(await statusOf(...earlier)).toBe(200);

    const { url } = await api.createSignInLink();
    await page.goto(url);
    await page.getByRole('heading', { name: 'Set up Parallax' }).waitFor();
    expect(page.url()).toBe(`${product.url}/`);
    expect(await dashboard.accessibilityProblems(page)).toEqual([]);
    const later = [await storedKey(), await page.context().cookies()];
    expect([await statusOf(...earlier), await statusOf(...later)]).toEqual([401, 200]);
    expect(await page.evaluate(() => document.cookie)).toBe('');

    // A link that is opened a second time does not sign the browser out.
    await page.goto(url);
    await page.getByText('This sign-in link has been used').waitFor();
    await page.getByRole('link', { name: 'Stay signed in as before' }).click();

    await page.getByRole('button', { name: 'Newcomers admin' }).click();
    await page.getByRole('menuitem', { name: 'Sign out' }).click();
    await eventually(async () => expect(await statusOf(...later)).toBe(401));
    expect((await api.listSessions({ query: { all: true } })).sessions).toEqual([]);

    await page.goto(url);
    await page.getByText('This sign-in link has been used').waitFor();
    expect(product.log).not.toContain(url.split('=')[1]);
  });
}
