import { eventually } from '../support/eventually.js';

export function talkingFlows(dashboard) {
  const button = (name) => dashboard.page.getByRole('button', { name, exact: true });
  const message = (hasText) => dashboard.page.getByRole('article').filter({ hasText });
  const hit = (hasText) => dashboard.page.getByRole('list', { name: 'Results' }).getByRole('link').filter({ hasText });
  const countIs = (count) => eventually(async () => expect(await message('').count()).toBe(count));

  it("makes a room, shows an agent's answer live and safely, pages back, and finds it all again", async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    const values = { PROJECT_ID: 'board', AGENT_PROFILE: agent.profile };
    const { route } = await world.api.fillRouteTemplate({ path: { id: 'channel-mention' }, body: { values } });
    await world.api.saveRoute({ body: route });

    await dashboard.visit('/channels');
    await button('New room').click();
    await page.getByLabel('Name', { exact: true }).fill('Zoo.keepers');
    await page.getByLabel('First message').fill('Feeding times');
    await button('Create room').click();
    await message('Feeding times').waitFor();
    const composer = page.getByRole('textbox', { name: 'Message', exact: true });
    await composer.fill(`@${agent.profile} who is hungry?`);
    await composer.press('Enter');
    const run = await agent.run();
    run.useTool('terminal', 'weigh the okapi');
    for (let pen = 0; pen < 40; pen++) run.useTool('terminal', `look into pen ${pen}`);
    run.complete('The **okapi** <img src=x onerror=alert(1)> [feed](javascript:alert(1))');
    await message('okapi').getByRole('link', { name: 'See the run' }).waitFor();
    expect(await message('<img src=x').locator('img, a[href^=javascript]').count()).toBe(0);
    await page.getByText(/^Listening: /).waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    const chatter = () => world.api.sendMessage({ path: { name: 'zoo.keepers' }, body: { body: 'Chatter' } });
    await Promise.all(Array.from({ length: 52 }, chatter));
    await countIs(55);
    await page.getByRole('log').press('/');
    await page.getByRole('textbox', { name: 'Search for' }).fill('okapi');
    await hit('weigh the okapi').click();
    await page.locator('[data-linked]', { hasText: 'weigh the okapi' }).waitFor();
    await page.goBack();
    await page.getByText('Messages', { exact: true }).click();
    await page.waitForURL('/search?q=okapi&kind=message');
    await hit('weigh the okapi').waitFor({ state: 'detached' });
    expect(await hit('').locator('mark').allTextContents()).toEqual(['okapi']);
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await hit('#zoo.keepers').click();
    await page.locator('article[aria-current]', { hasText: 'okapi' }).waitFor();
    await countIs(27);
    await button('Later messages').click();
    await countIs(55);
    await page.getByRole('link', { name: /^zoo.keepers/ }).click();
    await countIs(50);
    await button('Earlier messages').click();
    await countIs(55);
  });
}
