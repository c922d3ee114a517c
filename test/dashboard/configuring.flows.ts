import { eventually } from '../support/eventually.js';
import { labelled } from '../support/world.js';

export function configuringFlows(dashboard) {
  const button = (name) => dashboard.page.getByRole('button', { name, exact: true });
  const field = (label) =>
    dashboard.page.getByLabel(label, { exact: true }).and(dashboard.page.locator('input, textarea'));
  const see = (text) => dashboard.page.getByText(text).first().waitFor();
  const pick = async (label, name) => {
    await field(label).click();
    await dashboard.page.getByRole('option', { name, exact: true }).click();
  };
  const accessible = async () => expect(await dashboard.accessibilityProblems()).toEqual([]);
  const stored = (id) => dashboard.world.api.getRoute({ path: { id } });

  it('creates a project, and a route from a template with a preview on a real item', async () => {
    const { page, world } = dashboard;
    const { profile } = world.agent();
    world.github.addRepo('acme', 'till').openIssue({ title: '<script>alert(1)</script> total', labels: ['assess'] });

    await dashboard.visit('/projects');
    await button('New project').click();
    await field('Name').fill('not a name');
    await field('Repository').fill('https://github.com/acme/till.git');
    await field('Token').fill(world.github.maintainer.token);
    await field('API address').fill(world.github.url);
    await button('Create project').click();
    await page.locator('[aria-invalid=true][value="not a name"]').waitFor();
    await field('Name').fill('till');
    await button('Create project').click();
    await see('<script>alert(1)</script> total');
    await accessible();

    await button('New route').click();
    await page.getByRole('button', { name: /^Assess a labelled ticket/ }).click();
    await pick('Project', 'till');
    await pick('Label', 'assess');
    await pick('Agent', profile);
    await button('Continue').click();
    await see('Matches this item');
    await field('Prompt').fill('Look at ');
    await button('ticket.title').click();
    await see('Look at <script>alert(1)</script> total');
    await button('Run backtest').click();
    await see(`New run on ${profile}`);
    await accessible();

    await field('Enabled').uncheck();
    await button('Create route').click();
    await page.getByRole('heading', { name: 'Assess assess tickets in till' }).waitFor();
    expect((await stored(page.url().split('/').at(-1))).route).toMatchObject({
      enabled: false,
      match: labelled('assess'),
      execution: { prompt: 'Look at {{ticket.title}}' },
    });
  });

  it("names a built-in prompt, and sets a pull request's draft and labels", async () => {
    const { page, world } = dashboard;
    const { id } = await (
      await world.stage()
    ).route({ match: labelled('unused'), execution: { lane: { pullRequest: true } } });

    await dashboard.visit(`/routes/${id}`);
    await field('Built-in instructions').click();
    await page.getByRole('option', { name: 'Implementation in a lane' }).click();
    await field('Prompt').fill('');
    await field('Its labels').fill('by-agent');
    await page.keyboard.press('Enter');
    await field('Open it as a draft').check();
    await button('Save').click();
    await eventually(async () =>
      expect((await stored(id)).route.execution).toEqual({
        promptTemplate: 'lane-implementation',
        timeoutSeconds: 1800,
        lane: { pullRequest: { draft: true, labels: ['by-agent'] } },
      }),
    );
    await accessible();
  });

  it('adds a project and an author to a route, and lists the route under each project', async () => {
    const { page, world } = dashboard;
    const shop = await world.stage();
    const api = await world.stage({ seed: (repo) => repo.openIssue({ title: 'Only in the second' }) });
    const { id, name } = await shop.route({ name: 'In both', match: labelled('unused') });

    await dashboard.visit(`/routes/${id}`);
    await pick('Projects', api.id);
    await page.keyboard.press('Escape');
    await button('Add condition').click();
    await page.getByRole('menuitem', { name: 'Opened by' }).click();
    await field('Opened by any of').fill('@ada');
    await see('wants any of ada');
    await button('Save').click();
    await eventually(async () =>
      expect((await stored(id)).route).toMatchObject({
        trigger: { projectId: [shop.id, api.id], provider: 'github' },
        match: { author: { any: ['@ada'] } },
      }),
    );
    await page.goto(`/projects/${api.id}`);
    await page.getByRole('link', { name, exact: true }).waitFor();
  });

  it("renames a route with all else intact, never overwrites someone else's edit, and deletes it", async () => {
    const { page, world } = dashboard;
    const route = await (
      await world.stage()
    ).route({
      match: { labels: { any: ['go'], none: ['stop'] }, titleMatches: '^Fix' },
      guard: { refire: 'while-matched', markers: false, trust: 'anyone' },
      execution: { modelOverride: null, session: 'new' },
      outcome: { assignee: null, onFailure: { postComment: { target: 'none' } } },
    });
    const { id } = route;
    const savedAs = (version, expected) =>
      eventually(async () => expect(await stored(id)).toMatchObject({ version, route: expected }));

    await dashboard.visit(`/routes/${id}`);
    await page.getByRole('heading', { name: route.name, exact: true }).waitFor();
    await field('Name').fill('Renamed');
    await page.getByRole('link', { name: 'Keys' }).click();
    await button('Keep editing').click();
    await button('Save').click();
    await savedAs(2, {});
    expect((await stored(id)).route).toEqual({ ...route, name: 'Renamed' });

    await field('Title').fill('(');
    await page.locator('[aria-invalid=true][value="("]').waitFor();
    await field('Title').fill('^Mend');
    await world.api.replaceRoute({ path: { id }, body: { ...route, name: 'Renamed', priority: 7 } });
    await button('Save').click();
    await see('They changed priority');
    await savedAs(3, { match: { titleMatches: '^Fix' } });
    await button('Apply mine on top').click();
    await page.getByText('YAML', { exact: true }).click();
    const yaml = field('The route as YAML');
    await yaml.fill((await yaml.inputValue()).replace('name: Renamed', 'name: From YAML'));
    await button('Save').click();
    await savedAs(4, { name: 'From YAML', priority: 7, match: { titleMatches: '^Mend' }, guard: route.guard });

    await dashboard.visit('/routes');
    await page.locator('label', { has: field('Enable From YAML') }).click();
    await savedAs(5, { enabled: false, guard: route.guard });
    await accessible();
    await button('Actions for From YAML').click();
    await page.getByRole('menuitem', { name: 'Delete' }).click();
    await button('Delete route').click();
    await eventually(() => expect(stored(id)).rejects.toMatchObject({ status: 404 }));
  });

  it('shows a new key once, and revokes it', async () => {
    const { page, world } = dashboard;
    await dashboard.visit('/keys');
    await button('New key').click();
    await field('Name').fill('contractor');
    await pick('Expires', 'In 7 days');
    await button('Create key').click();
    const key = await page.getByText(/^prx_usr_\w{48}$/).textContent();
    expect((await world.product.http('GET', '/v1/me', { key })).body.key.expiresAt).toEqual(expect.any(String));
    await button('I have copied it').click();
    await button('Revoke contractor').click();
    await button('Revoke key').click();
    await page.getByRole('table', { name: 'Revoked or expired' }).getByText('contractor').waitFor();
    expect(await page.content()).not.toContain(key);
    expect((await world.product.http('GET', '/v1/me', { key })).status).toBe(401);
    await accessible();
  });

  it('sets a cap, finds that in the audit trail, and opens Bull Board with the same sign-in', async () => {
    const { page, world } = dashboard;
    const tab = (name) => page.getByRole('tab', { name }).click();
    await dashboard.visit('/settings');
    await see('Slack is not connected');
    await accessible();

    await tab('Budgets');
    await button('Actions for Everything').click();
    await page.getByRole('menuitem', { name: 'Set caps' }).click();
    await field('Dollars').pressSequentially('900.5');
    await button('Save').click();
    await see('of $900.50');
    expect((await world.api.getBudgets()).budgets.organization).toEqual({ dollarsPerDay: 900.5 });
    await accessible();
    await tab('Audit');
    await page.locator('summary', { hasText: 'budgets' }).first().click();
    await see(/dollarsPerDay.*900\.5/);

    await tab('API');
    const form = page.locator('form[target=_blank]');
    // Not followed, since Bull Board's own app costs more to load than all of these flows.
    const answer = await page.request.post(await form.getAttribute('action'), {
      form: { key: await form.locator('[name=key]').inputValue() },
    });
    expect([answer.status(), answer.url()]).toEqual([200, `${world.product.url}/queues`]);
  });

  it('serves hashed assets compressed and immutable, and the page itself fresh', async () => {
    const { product } = dashboard.world;
    const index = await product.http('GET', '/routes/a.route.with.dots', { key: null });
    expect(index.headers.get('cache-control')).toBe('no-cache');
    const { headers } = await product.http('GET', /\/assets\/[^"]+\.js/.exec(index.body)[0], { key: null });
    expect(Object.fromEntries(headers)).toMatchObject({
      'cache-control': expect.stringContaining('immutable'),
      'content-encoding': 'gzip',
    });
  });
}
