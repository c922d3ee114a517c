import { FollowedShop } from '../pull-requests/followed-shop.js';
import { eventually } from '../support/eventually.js';
import { labelled } from '../support/world.js';
import { locatorsOf } from './locators.js';

export function reportFlows(dashboard) {
  const { button, field, region, see, closed, dialog } = locatorsOf(dashboard);

  it('reports on each item, with what needs a person first, and charts a merge', async () => {
    const { page, world } = dashboard;
    const since = new Date().toISOString();
    const stage = await world.stage();
    await stage.route({ name: 'Night shift', match: labelled('go'), execution: { verify: ['auto'] } });
    stage.repo.openIssue({ title: '<b>Mend the till</b>', labels: ['go'] });
    const run = await stage.agent.run();
    const pull = stage.repo.openPull({ title: 'Till', by: stage.agent.login });
    pull.check({ name: 'ci', conclusion: 'success' });
    run.complete(`See PR #${pull.number}.`, { costUsd: 1.25 });
    await stage.runLike({ verdict: 'verified' });
    pull.merge();
    stage.repo.openIssue({ title: 'Price the basket', labels: ['go'] });
    (await stage.agent.run(2)).complete('PARALLAX_QUESTION: In which currency?');
    await stage.runLike({ question: 'In which currency?' }, 2);
    await stage.settle();

    await dashboard.visit(`/report?since=${since}`);
    const row = (section, text) => region(section).getByRole('listitem').filter({ hasText: text });
    expect(await row('Other items', '<b>Mend the till</b>').textContent()).toMatch(/Merged.*#2.*\$1\.25/);
    expect(await row('Needs you', 'Price the basket').textContent()).toMatch(/In which currency\?.*Cost unknown/);
    const bar = (name) =>
      region('By route').getByRole('figure', { name }).getByRole('listitem').filter({ hasText: 'Night shift' });
    expect(await bar('Share merged').textContent()).toContain('100% (1 of 1)');
    expect(await bar('Cost per merge').textContent()).toContain('at least $1.25');
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await page.setViewportSize({ width: 375, height: 700 });
    await eventually(async () => expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375));
    await page.setViewportSize({ width: 1360, height: 900 });
    await page.getByRole('link', { name: 'Price the basket' }).click();
    await page.waitForURL(/\/runs\/pxr_/);
    await world.api.dismissQuestion({ path: { id: (await stage.runs())[1].id } });
  });

  it('leads from a held pull request on the overview to its timeline and its run, and stops following it', async () => {
    const { page, world } = dashboard;
    const shop = await FollowedShop.simulated(world, { realGit: false });
    await shop.follow({ merge: 'approved' }, { execution: { verify: ['auto'] } });
    const ref = `${shop.slug}#${shop.repo.openIssue({ title: 'Gift cards', labels: ['go'] }).number}`;
    const run = await shop.agent.run();
    const pull = shop.repo.openPull({ title: 'Add gift cards', files: { 'ci.txt': 'red' }, by: shop.agent.login });
    run.complete(`Opened PR ${shop.slug}#${pull.number}.`);
    const round = await shop.agent.run(2);
    pull.push(shop.agent.login, { 'ci.txt': 'green', 'cart.test.js': '// expect(total).toBe(3);\n' });
    round.complete('Mended.');
    const held = await shop.pullLike(ref, { need: 'weakened-tests' });

    await dashboard.visit('/');
    const need = region('Needs you').getByRole('listitem').filter({ hasText: held.ref });
    await button('Let it go on', need).click();
    await dialog()
      .getByText(/cart\.test\.js.*You accept the change/)
      .waitFor();
    await button('Let it go on', dialog()).click();
    await shop.pullLike(ref, { need: 'review' });
    await closed();

    await dashboard.visit(`/pull-requests?ref=${encodeURIComponent(ref)}`);
    await page.getByRole('row', { name: /Needs you.*Add gift cards/ }).waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await page.getByRole('table', { name: 'Pull requests' }).getByRole('link', { name: 'Add gift cards' }).click();
    await region('Timeline')
      .getByText(/let it go on\./)
      .waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await page.getByRole('link', { name: 'Open the run of round 1' }).click();
    await page.getByRole('heading', { name: /^Round 1 of/ }).waitFor();
    await region('Details').getByRole('link', { name: held.ref, exact: true }).click();

    await button('Stop following').click();
    await button('Stop following', dialog()).click();
    await shop.pullLike(ref, { state: 'stopped' });
    await region('Details').getByText('Not followed').waitFor();
  });

  it("sets the time of Slack's daily report", async () => {
    const { page, world } = dashboard;
    await world.api.saveSlack({ body: { webhookUrl: 'https://hooks.slack.com/services/unused', enabled: false } });
    await dashboard.visit('/settings');
    await button('Actions for Slack').click();
    await page.getByRole('menuitem', { name: 'Edit' }).click();
    await field('Post the report each day').check();
    await field('At').fill('7pm');
    await field('Time zone').fill('Europe/Berlin');
    await page.getByRole('option', { name: 'Europe/Berlin' }).click();
    await button('Save', dialog()).click();
    await see(/24-hour clock/);
    await field('At').fill('19:00');
    await button('Save', dialog()).click();
    await closed();
    await see('At 19:00, Europe/Berlin');
    expect((await world.api.getSlack()).report).toEqual({ at: '19:00', timeZone: 'Europe/Berlin' });
    await world.api.deleteSlack();
  });

  it('switches following on in the route editor, where clearing its last setting leaves it on', async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    const { id } = await stage.route({ match: labelled('go'), execution: { verify: ['auto'] } });
    const stored = async () => (await world.api.getRoute({ path: { id } })).route.execution.follow;
    await dashboard.visit(`/routes/${id}`);
    await field('Follow the pull request until it is merged or closed').check();
    await field('Repair rounds').fill('9');
    await field('Repair rounds').fill('');
    await field('Repair rounds').fill('3');
    await field('Merge').click();
    await page.getByRole('option', { name: 'Once approved and green' }).click();
    await button('Save').click();
    await eventually(async () => expect(await stored()).toEqual({ merge: 'approved', maxRounds: 3 }));
  });
}
