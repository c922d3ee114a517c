import { tableOf, to } from '../board/table.js';
import { eventually } from '../support/eventually.js';

export function kanbanFlows(dashboard) {
  const { add, becomes, edit } = tableOf(() => dashboard.world.api);
  const button = (name, within = dashboard.page) => within.getByRole('button', { name, exact: true });
  const column = (name) => dashboard.page.getByRole('region', { name, exact: true });
  const tile = (title, name) => column(name).getByRole('listitem').filter({ hasText: title });

  it('adds a card, shows its result safely, and sends it back with feedback', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    await dashboard.visit('/kanban');
    await button('New card').click();
    await page.getByLabel('Title', { exact: true }).fill('Name the release');
    await page.getByRole('combobox', { name: 'Assignee' }).fill(agent.profile);
    await page.getByRole('option', { name: agent.profile, exact: true }).click();
    await button('Add card').click();
    await tile('Name the release', 'Doing').waitFor();

    (await agent.run()).complete('**Aurora** <img src=x onerror=alert(1)> [run](javascript:alert(1))');
    await tile('Name the release', 'Review').click();
    const result = page.getByRole('article');
    await result.locator('strong', { hasText: 'Aurora' }).waitFor();
    expect(await result.locator('img, a[href^=javascript]').count()).toBe(0);
    await page.getByRole('textbox', { name: 'Comment' }).fill('Shorter, please');
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await button('Send back').click();
    const again = await agent.run(2);
    expect(again.prompt).toContain('Shorter, please');
    again.complete('Dawn');
    await page.getByRole('article').filter({ hasText: 'Dawn' }).waitFor();
  });

  it('moves a card by drag, key and menu, which frees the one that waits for it', async () => {
    const { page, world } = dashboard;
    const parent = await add('Lay the pipes');
    const child = await add('Open the tap', { ...to(world.agent()), parents: [parent.number], labels: ['water'] });
    await dashboard.visit('/kanban');
    await tile('Open the tap', 'To do').getByText('Blocked').waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await tile('Lay the pipes', 'To do').dragTo(column('Doing'));
    await page.locator('[data-moving]').waitFor({ state: 'detached' });
    await tile('Lay the pipes', 'Doing').getByRole('link').press('Shift+ArrowRight');
    await tile('Lay the pipes', 'Review').locator('a:focus').waitFor();
    await page.locator('[data-moving]').waitFor({ state: 'detached' });
    await button(`Move #${parent.number}`).click();
    await page.getByRole('menuitem', { name: 'Done' }).click();
    await tile('Open the tap', 'Doing').getByText('Running').waitFor();

    await tile('Open the tap', 'Doing').dragTo(column('Done'));
    await button('Stop and move').click();
    await becomes(child, { column: 'done', lastResult: 'canceled' });
  });

  it('sets the review limit against all cards under a filter, and warns that an archived parent still blocks', async () => {
    const { page, world } = dashboard;
    const parent = await add('Sift the flour', { column: 'review' });
    await add('Whip the cream', { column: 'review' });
    const child = await add('Bake the cake', { parents: [parent.number] });
    await world.api.saveBoard({ body: { reviewLimit: 1 } });
    onTestFinished(() => world.api.saveBoard({ body: { reviewLimit: null } }));
    const { count } = (await world.api.getBoard()).columns.find(({ name }) => name === 'review');
    await dashboard.visit('/kanban?search=flour');
    await column('Review').getByText(`1 shown, ${count} of 1`).waitFor();
    expect((await world.product.cli('board', '--label', 'none')).stdout).toContain(`review 0 shown, ${count} of 1`);

    const warning = `The cards that wait for it stay blocked: #${child.number}.`;
    await tile('Sift the flour', 'Review').click();
    await button('Archive').click();
    await page.getByRole('dialog').getByText(warning).waitFor();
    await button('Archive', page.getByRole('dialog')).click();
    await becomes(parent, { archived: true });
    expect((await world.product.cli('card', 'archive', parent.ref)).stdout).toContain(warning);
    await dashboard.visit('/kanban?search=cake');
    await tile('Bake the cake', 'To do').getByText(`by #${parent.number} (archived)`).waitFor();
  });

  it("shows a standing card's failed run on its tile", async () => {
    const { world } = dashboard;
    const agent = world.agent();
    const card = await add('Water the plants', { ...to(agent), standing: { everyMinutes: 0.01, maxRuns: 5 } });
    await eventually(async () => {
      await world.product.sweep();
      expect(agent.runs()).toHaveLength(1);
    });
    await edit(card, { standing: { everyMinutes: 600, maxRuns: 5 } });
    (await agent.run()).fail('The can is empty.');
    await dashboard.visit('/kanban?search=plants');
    await tile('Water the plants', 'To do').getByText('Last run failed').waitFor();
    expect((await world.product.cli('card', '--search', 'plants')).stdout).toContain(
      'its last run failed; its run 1 of 5',
    );
  });

  it('no longer offers to stop a run that has ended while the person was asked', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    const card = await add('Nearly finished', to(agent));
    await dashboard.visit('/kanban?search=Nearly');
    await tile('Nearly finished', 'Doing').getByText('Running').waitFor();
    await button(`Move #${card.number}`).click();
    await page.getByRole('menuitem', { name: 'To do' }).click();
    await button('Stop and move').waitFor();
    (await agent.run()).complete();
    await page.getByText('This has changed since you were asked').waitFor();
    expect(await button('Stop and move').isDisabled()).toBe(true);
    await button('Go back').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  });
}
