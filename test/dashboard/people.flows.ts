import { createParallax } from '#sdk';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { invite } from '../support/people.js';
import { launch } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';

export function peopleFlows(dashboard) {
  const pages = [];
  beforeEach(() => void (dashboard.expectsCutStreams = true));
  afterEach(() => Promise.all(pages.splice(0).map((page) => page.context().close())));

  const clientOf = (apiKey) => createParallax({ baseUrl: dashboard.world.product.url, apiKey });
  const button = (page, name) => page.getByRole('button', { name, exact: true });

  async function browserAt(url, key = undefined) {
    const page = await dashboard.newPage({ key });
    pages.push(page);
    await page.goto(url);
    return page;
  }

  async function signedInBy({ url }) {
    const page = await browserAt(url);
    await page.getByRole('navigation', { name: 'Main' }).waitFor();
    return page;
  }

  /** An organization that has nothing in it, whatever the other flows have done. */
  async function anOrganization() {
    const { key } = (await dashboard.world.api.createOrganization({ body: { name: 'Team' } })).userKey;
    return { key, api: clientOf(key) };
  }

  it('lets an invited member approve under their own name, and refuses them a change of settings', async () => {
    const { key, api } = await anOrganization();
    const admin = await browserAt('/people', key);
    await button(admin, 'Invite').click();
    await admin.getByLabel('Name').fill('Jonas Berg');
    await admin.getByLabel('Email').fill('jonas@acme.example');
    await admin.getByLabel('Accounts').fill('github:jonas');
    await button(admin, 'Make the link').click();
    const url = await admin.getByText(/#code=/).textContent();
    await button(admin, 'I have copied it').click();
    await admin.getByText('jonas@acme.example · github:jonas').waitFor();
    expect(await dashboard.accessibilityProblems(admin)).toEqual([]);

    const flows = new Workflows(api);
    const waitFor = async (approver) => {
      const id = await flows.save({ name: approver, steps: [{ ...gateStep('ship'), approvers: [approver] }] });
      return flows.gate(await flows.start(id));
    };
    const [theirs, anothers] = [await waitFor('jonas@acme.example'), await waitFor('mara@acme.example')];
    const page = await signedInBy({ url });
    await dashboard.visit(`/workflows/runs/${anothers.workflowRunId}`, page);
    // The overview shows both gates, and stays until the next screen has loaded.
    await page.getByRole('heading', { level: 1, name: 'mara@acme.example' }).waitFor();
    await page.getByText('Only mara@acme.example may answer this gate.').waitFor();
    expect(await button(page, 'Approve').isDisabled()).toBe(true);
    await dashboard.visit(`/workflows/runs/${theirs.workflowRunId}`, page);
    await page.getByText('Only mara').waitFor({ state: 'detached' });
    await button(page, 'Approve').click();
    await page
      .locator('main')
      .getByText(/Jonas Berg/)
      .first()
      .waitFor();
    expect((await api.getGate({ path: { id: theirs.id } })).gate.by).toMatch(/^Jonas Berg \(per_/);

    await dashboard.visit('/projects', page);
    await page.locator('button:disabled[title="This needs an admin, and you are a member."]').first().waitFor();
    const refused = await page.evaluate(async () => {
      const headers = { authorization: `Bearer ${localStorage.getItem('parallax.key')}` };
      return (await fetch('/v1/budgets', { method: 'PUT', headers, body: '{"chainDepth":1}' })).status;
    });
    expect(refused).toBe(403);

    await dashboard.visit('/settings/audit', page);
    await page.locator('tr', { hasText: /Approved a gate of “jonas@acme.example”[^]*Jonas Berg/ }).waitFor();
    expect(await page.getByRole('table', { name: 'Audit trail' }).innerText()).not.toMatch(/\/v1\/|[a-z]_[\da-f]{20}/);
  });

  it("signs in through an OpenID provider, signs a terminal in, and ends both at the person's removal", async () => {
    const { api, product } = dashboard.world;
    const { person } = await invite(api, 'member', { name: 'Ines Costa', email: 'invited@elsewhere.example' });
    const env = { HOME: scratchFolder(), PARALLAX_DATA_DIR: scratchFolder() };
    const login = launch(['login', product.url], env);
    onTestFinished(() => void login.child.kill());
    const page = await browserAt(await eventually(() => /http\S+challenge=[\w-]{43}/.exec(login.stderr)[0]));
    const comeBackAs = async (email) => {
      await page.getByRole('link', { name: /^Continue with localhost/ }).click();
      await page.getByRole('button', { name: email }).click();
    };
    await comeBackAs('stranger@notstaff.example');
    await page.getByText('That account has no access here').waitFor();
    await comeBackAs('invited@elsewhere.example');
    await button(page, 'Show the code').click();
    login.child.stdin.write(`${await page.locator('pre').textContent()}\n`);
    expect(await login.exited).toMatchObject({ code: 0, stdout: expect.stringContaining('as Ines Costa, a member') });

    await dashboard.visit('/people', page);
    await page.getByText(/^Terminal on /).waitFor();
    const listener = launch(['listen', 'removal'], env);
    onTestFinished(() => void listener.child.kill());
    await eventually(async () => expect(JSON.stringify(await api.listChannels())).toMatch(/"removal"[^}]*"listen/));

    await dashboard.visit('/people');
    await button(dashboard.page, 'Actions for Ines Costa').click();
    await dashboard.page.getByRole('menuitem', { name: 'Remove' }).click();
    await button(dashboard.page, 'Remove person').click();
    await page.getByText('You were signed out').waitFor();
    const ended = { code: 1, stderr: expect.stringContaining('was ended, or you were removed') };
    expect(await listener.exited).toMatchObject(ended);
    expect(await callCli(['runs'], env)).toMatchObject(ended);
    expect((await api.listPeople()).people.map(({ id }) => id)).not.toContain(person.id);
    expect((await callCli(['logout'], env)).stdout).toContain('Signed out.');
  });

  it("gives a named key's link that key's name, and signs its browser out when the key is revoked", async () => {
    const { api } = await anOrganization();
    const { id, key } = await api.createKey({ body: { scope: 'user', name: 'Release desk' } });
    const flows = new Workflows(api);
    const gate = await flows.gate(await flows.run({ steps: [gateStep('ship')] }));
    const page = await signedInBy(await clientOf(key).createSignInLink());
    await button(page, 'Approve').click();
    await flows.like(gate.workflowRunId, { attempts: [{ by: `Release desk (${id})` }] });
    expect((await api.listAudit({ query: { keyId: id, action: 'approveGate' } })).entries).toHaveLength(1);

    await api.revokeKey({ path: { id } });
    await page.getByText('You were signed out').waitFor();
  });

  it('asks for a sign-in at Bull Board after signing out', async () => {
    const page = await signedInBy(await dashboard.world.api.createSignInLink());
    await dashboard.visit('/settings/api', page);
    // The answer is not followed, since Bull Board's own app is costly to load.
    const form = { key: await page.locator('form[target=_blank] [name=key]').inputValue() };
    await page.request.post('/queues/sign-in', { form, maxRedirects: 0 });
    const status = async () => (await page.request.get('/queues/api/queues')).status();
    expect(await status()).toBe(200);
    await page.getByRole('button', { name: /PARALLAX_ADMIN_KEY/ }).click();
    await page.getByRole('menuitem', { name: 'Sign out' }).click();
    await eventually(async () => expect(await status()).toBe(401));
  });

  it('makes one key of a repeated press, shows it whole on a phone, and guards the last admin key', async () => {
    const { key, api } = await anOrganization();
    const page = await browserAt('/keys', key);
    await page.setViewportSize({ width: 375, height: 740 });
    await button(page, 'New key').click();
    await page.getByLabel('Name').fill('contractor');
    await page.getByRole('combobox', { name: 'Expires' }).click();
    await page.getByRole('option', { name: 'In 7 days' }).click();
    // The key is made, but the page is told that it failed.
    const loseAnswer = async (route) => {
      await route.fetch();
      await route.fulfill({ status: 409, json: { code: 'lost', error: 'The answer was lost.' } });
    };
    await page.route('/v1/keys', loseAnswer, { times: 1 });
    await button(page, 'Create key').click();
    await page.getByText('The answer was lost.').waitFor();
    await button(page, 'Create key').dblclick();
    await button(page, 'I have copied it').click();
    const made = (await api.listKeys()).keys.filter(({ name }) => name === 'contractor');
    expect(made).toHaveLength(1);
    const cell = page.getByRole('cell', { name: new RegExp(`${made[0].prefix}.*made by admin.*expires`) });
    expect(await cell.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);

    await button(page, 'Revoke admin').click();
    await page.getByLabel('Also revoke 1 key').check();
    await button(page, 'Revoke key').click();
    await page.getByText('no admin is left').waitFor();
    expect((await api.listKeys()).keys.filter(({ revokedAt }) => revokedAt)).toEqual([]);
  });
}
