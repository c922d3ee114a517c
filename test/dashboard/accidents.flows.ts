import { eventually } from '../support/eventually.js';
import { aRoute, latch } from '../support/world.js';
import { locatorsOf } from './locators.js';

export function accidentFlows(dashboard) {
  const { button, field, see, closed } = locatorsOf(dashboard);
  /** Both clicks come before the page can draw anything. */
  const doubleClick = (locator) => locator.evaluate((element) => [element.click(), element.click()]);

  it('makes one card when its answer is lost and the button is pressed again, and one round for a double click', async () => {
    const { page, world } = dashboard;
    await dashboard.visit('/kanban');
    await button('New card').first().click();
    await field('Title').fill('Pressed twice');
    await page.route('/v1/cards', async (route) => {
      await route.fetch();
      await route.fulfill({ status: 502 });
    });
    await button('Add card').click();
    await see('may have been carried out');
    await page.unroute('/v1/cards');
    await page.keyboard.press('Escape');
    await closed();
    await button('New card').first().click();
    await button('Add card').click();
    await closed();
    const { cards } = await world.api.listCards({ query: { search: 'Pressed twice' } });
    expect(cards).toHaveLength(1);

    const path = { id: cards[0].number };
    await world.api.moveCard({ path, body: { column: 'review' } });
    await dashboard.visit(new URL(cards[0].url).pathname);
    await field('Comment').fill('Once more');
    await doubleClick(button('Send back'));
    await see('sent it back');
    expect((await world.api.getCard({ path })).card.comments).toHaveLength(1);
  });

  it('stays on the page that the person went to while an action was still unanswered', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Left behind' } });
    (await agent.run()).fail('No luck');
    const { id } = await eventually(async () => {
      const [run] = (await world.api.listRuns({ query: { agentProfile: agent.profile } })).runs;
      expect(run.status).toBe('failed');
      return run;
    });
    await dashboard.visit(`/runs/${id}`);
    const { opened, open } = latch();
    await page.route('/v1/runs/*/retry', (route) => opened.then(() => route.continue()));
    await button('Retry').click();
    await page.getByRole('link', { name: 'Runs', exact: true }).first().click();
    await page.getByRole('table', { name: 'Runs' }).waitFor();

    const answered = page.waitForResponse('/v1/runs/*/retry');
    open();
    await answered;
    (await agent.run(2)).complete();
    await page.getByRole('row', { name: /Completed.*Left behind/ }).waitFor();
    expect(new URL(page.url()).pathname).toBe('/runs');
    await page.unroute('/v1/runs/*/retry');
  });

  it("keeps what was typed into a card and a project when someone else's edit came first", async () => {
    const { api } = dashboard.world;
    const { card } = await api.createCard({ body: { title: 'Contested' } });
    const path = { id: card.number };
    await dashboard.visit(new URL(card.url).pathname);
    await button('Edit').click();
    await field('Description').fill('My text');
    await api.editCard({ path, body: { title: 'Their title', body: 'Their text' } });
    await button('Save').click();
    await see('They changed “Title”, “Description”. Applying yours replaces their “Description”.');
    expect((await api.getCard({ path })).card.body).toBe('Their text');
    await button('Apply mine on top').click();
    await button('Save').click();
    await closed();
    expect((await api.getCard({ path })).card).toMatchObject({ title: 'Their title', body: 'My text' });

    const stage = await dashboard.world.stage({ webhook: false });
    await dashboard.visit(`/projects/${stage.id}`);
    // The card's screen, which has an Edit button too, stays until this one has loaded.
    await see('Webhook URL');
    await button('Edit').click();
    await field('Poll every').fill('900');
    await stage.save({ filters: { labels: ['theirs'] } });
    await button('Save').click();
    await see(/They changed “[^”]*labels[^”]*”\./i);
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await button('Apply mine on top').click();
    await button('Save').click();
    await closed();
    expect(await stage.project()).toMatchObject({ pollSeconds: 900, filters: { labels: ['theirs'] } });
  });

  it('shows their budgets when mine are discarded', async () => {
    const { api } = dashboard.world;
    const { budgets } = await api.getBudgets();
    await dashboard.visit('/settings/budgets');
    await button('Edit the loop limits').click();
    await field('Runs in a chain').fill('8');
    await api.saveBudgets({ body: { ...budgets, chainDepth: 9 } });
    await button('Save').click();
    await button('Discard mine').click();
    await eventually(async () => expect(await field('Runs in a chain').inputValue()).toBe('9'));
    await button('Cancel').click();
    await api.saveBudgets({ body: budgets });
  });

  it('keeps YAML that cannot be read yet when someone else saves the route', async () => {
    const { page, world } = dashboard;
    const body = aRoute('nowhere', 'nobody', { id: 'half-typed' });
    await world.api.saveRoute({ body });
    await dashboard.visit('/routes/half-typed');
    await page.getByText('YAML', { exact: true }).click();
    const yaml = field('The route as YAML');
    const saved = await yaml.inputValue();
    await yaml.fill(`${saved}half: [`);
    await world.api.saveRoute({ body: { ...body, priority: 7 } });
    await see('To apply yours, first correct the YAML.');
    expect(await yaml.inputValue()).toBe(`${saved}half: [`);
    await yaml.fill(saved.replace('A route', 'Mine'));
    await button('Apply mine on top').click();
    await button('Save').first().click();
    await dashboard.noticed('Route saved');
    expect((await world.api.getRoute({ path: { id: body.id } })).route).toMatchObject({ name: 'Mine', priority: 7 });
    await world.api.deleteRoute({ path: { id: body.id } });
  });
}
