import { tableOf } from '../board/table.js';
import { eventually } from '../support/eventually.js';
import { latch } from '../support/world.js';
import { locatorsOf } from './locators.js';

export function typingFlows(dashboard) {
  const { button, closed, dialog, field, see } = locatorsOf(dashboard);
  const { add, get } = tableOf(() => dashboard.world.api);
  const cardsCalled = async (search) => (await dashboard.world.api.listCards({ query: { search } })).cards;
  const hasFocus = (label) => field(label).and(dashboard.page.locator(':focus')).waitFor();
  const type = async (label, text, key) => {
    await field(label).fill(text);
    await field(label).press(key);
  };

  async function openNewCard() {
    await dashboard.visit('/kanban');
    await button('New card').click();
  }

  it('picks the match on Enter and Tab, even before the search has answered, and sends nothing until asked', async () => {
    const { page, world } = dashboard;
    const [worker, reviewer] = [world.agent(), world.agent()];
    const [footings, walls] = [await add('Pour the footings'), await add('Raise the walls')];
    await openNewCard();
    await field('Title').fill('Tile the roof');
    await field('Assignee').fill(worker.profile.toUpperCase());
    await page.getByRole('option', { name: worker.profile, exact: true }).waitFor();
    await field('Assignee').press('Enter');

    const { opened, open } = latch();
    await page.route(/search=the.footings/, (route) => opened.then(() => route.continue()), { times: 1 });
    await type('Waits for', 'the footings', 'Enter');
    open();
    await button(`Remove #${footings.number} Pour the footings`).waitFor();
    await type('Waits for', `board#${walls.number}`, 'Tab');
    await button(`Remove #${walls.number} Raise the walls`).waitFor();
    await dialog()
      .getByRole('button', { name: /^Checks/ })
      .click();
    await type('Must pass', 'aut', 'Enter');
    await type('Reviewer', reviewer.profile, 'Enter');
    expect(await cardsCalled('Tile the roof')).toEqual([]);
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await field('Labels').fill('left-in-the-box');
    await field('Labels').press('Escape');
    await button('Add card').click();
    await closed();
    expect(await get((await cardsCalled('Tile the roof'))[0])).toMatchObject({
      assignee: { agent: worker.profile },
      parents: [{ number: footings.number }, { number: walls.number }],
      activity: 'blocked',
      labels: ['left-in-the-box'],
      execution: { verify: ['auto'], reviewer: reviewer.profile },
    });
  });

  it('refuses a card whose picker holds text that names nothing, and puts the focus on the first error', async () => {
    await openNewCard();
    await field('Waits for').fill('no such card');
    await field('Time limit').fill('99,999');
    await button('Add card').click();
    await see('“no such card” has not been picked.');
    await hasFocus('Waits for');

    await field('Waits for').fill('');
    await type('Time limit', '99,999', 'Enter');
    await see('“Time limit” must be at most 28,800 minutes.');
    await see('“Title” must not be blank.');
    await hasFocus('Title');
    await button('Cancel').click();
    await closed();
  });

  it('saves the agent whose name was typed into a route, without a click on the list', async () => {
    const { world } = dashboard;
    const { id, name } = await (await world.stage()).route({ enabled: false });
    const { profile } = world.agent();
    await dashboard.visit(`/routes/${id}`);
    await dashboard.page.getByRole('heading', { name, exact: true }).waitFor();
    await field('Agent').fill(profile);
    await button('Save').click();
    await eventually(async () =>
      expect((await world.api.getRoute({ path: { id } })).route.target.agentRef.profile).toBe(profile),
    );
    await dashboard.page.getByText('Unsaved').waitFor({ state: 'detached' });
  });

  it('saves a number as it was typed, or says why it cannot', async () => {
    const { page, world } = dashboard;
    const { budgets } = await world.api.getBudgets();
    onTestFinished(() => world.api.saveBudgets({ body: budgets }));
    await dashboard.visit('/settings/budgets');
    await button('Actions for Everything').click();
    await page.getByRole('menuitem', { name: 'Set caps' }).click();
    await field('Dollars').fill('1,000');
    for (const [typed, cause] of [
      ['5M', '“5M” has a letter or a symbol.'],
      ['1e6', '“1e6” has an exponent.'],
      ['5.000', '“5.000” could mean two numbers.'],
    ]) {
      await type('Tokens', typed, 'Enter');
      await see(cause);
    }
    expect((await world.api.getBudgets()).budgets).toEqual(budgets);
    await field('Tokens').fill('');
    await field('Tokens').pressSequentially('5,000,000');
    await button('Save').click();
    await closed();
    expect((await world.api.getBudgets()).budgets.organization).toMatchObject({
      tokensPerDay: 5e6,
      dollarsPerDay: 1000,
    });

    await dashboard.visit('/kanban');
    await button('Review limit').click();
    await type('Most cards', '0', 'Enter');
    await see('“Most cards” must be at least 1.');
    await button('Cancel').click();
    await closed();
  });

  it('keeps drafts through Escape, other pages and a reload, and lets no old one overwrite a newer edit', async () => {
    const { page, world } = dashboard;
    const card = await add('Drafted on');
    const inputIs = (label, text) => eventually(async () => expect(await field(label).inputValue()).toBe(text));
    await dashboard.visit(`/kanban/${card.number}`);
    await field('Comment').fill('Half-written feedback');
    await button('Edit').click();
    await field('Description').fill('Mine');
    await page.keyboard.press('Escape');
    await openNewCard();
    await field('Title').fill('Half a title');
    await page.keyboard.press('Escape');
    await world.api.editCard({ path: { id: card.number }, body: { body: 'Theirs' } });

    await page.reload();
    await button('New card').click();
    await inputIs('Title', 'Half a title');
    await button('Cancel').click();
    await button('New card').click();
    await inputIs('Title', '');
    await button('Cancel').click();

    await dashboard.visit(`/kanban/${card.number}`);
    await inputIs('Comment', 'Half-written feedback');
    await button('Edit').click();
    await inputIs('Description', 'Mine');
    await button('Save').click();
    await see('Someone else has edited this card');
    expect((await get(card)).body).toBe('Theirs');
    await button('Cancel').click();
    await closed();
  });

  it("writes no form that may hold a secret to the browser's storage", async () => {
    const { page } = dashboard;
    await dashboard.visit('/settings');
    await button('New webhook').click();
    await field('Signing secret').fill('not-for-the-disk');
    await page.keyboard.press('Escape');
    await button('New webhook').click();
    expect(await field('Signing secret').inputValue()).toBe('not-for-the-disk');
    expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain('not-for-the-disk');
    await button('Cancel').click();
    await closed();
  });
}
