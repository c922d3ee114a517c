import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';

export function signInFlows(dashboard) {
  let page, api;
  // An organization that has nothing in it, whatever the other flows have done.
  beforeEach(async () => {
    const { userKey } = await dashboard.world.api.createOrganization({ body: { name: 'Newcomers' } });
    api = createParallax({ baseUrl: dashboard.world.product.url, apiKey: userKey.key });
    page = await dashboard.newPage();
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
    await page.getByText('Your key no longer works').waitFor();
    expect(await storedKey()).toBeNull();
  });

  it("trades a link's code for a key, once, and revokes that key on signing out", async () => {
    const { product } = dashboard.world;
    const { url } = await api.createSignInLink();
    await page.goto(url);
    await page.getByRole('heading', { name: 'Set up Parallax' }).waitFor();
    expect(page.url()).toBe(`${product.url}/`);
    expect(await dashboard.accessibilityProblems(page)).toEqual([]);
    const key = await storedKey();

    await page.getByRole('button', { name: 'dashboard sign-in' }).click();
    await page.getByRole('menuitem', { name: 'Sign out' }).click();
    await eventually(async () => expect((await product.http('GET', '/v1/me', { key })).status).toBe(401));

    await page.goto(url);
    await page.getByText('This sign-in link has been used').waitFor();
    expect(product.log).not.toContain(url.split('=')[1]);
  });
}
