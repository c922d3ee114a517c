import { eventually } from '../support/eventually.js';
import { latch } from '../support/world.js';
import { locatorsOf } from './locators.js';

export function clickFlows(dashboard) {
  const { button, clickAtOnce, dialog, region, see } = locatorsOf(dashboard);
  const row = (hasText) => region('Waiting for you').getByRole('listitem').filter({ hasText });
  const statusOf = async (path) => (await dashboard.world.api.getGate({ path })).gate.status;

  const path = { id: 'asks' };
  beforeAll(() =>
    dashboard.world.api.saveWorkflow({
      body: { ...path, name: 'Asks', steps: [{ name: 'ship', type: 'gate', message: 'Ship it?' }] },
    }),
  );
  afterEach(async () => {
    const { api } = dashboard.world;
    for (const { id } of (await api.listGates()).gates) await api.rejectGate({ path: { id } });
  });
  afterAll(() => dashboard.world.api.deleteWorkflow({ path }));

  /** Opens one gate after another, shows them, and returns their paths. */
  async function showGates(...titles) {
    const gates = [];
    for (const title of titles) {
      const { workflowRun } = await dashboard.world.api.startWorkflow({ path, body: { title } });
      const gate = { id: `${workflowRun.id}-1` };
      await eventually(async () => expect(await statusOf(gate)).toBe('waiting'));
      gates.push(gate);
    }
    await dashboard.visit('/workflows');
    await row(titles[0]).first().waitFor();
    await region('Waiting for you').getByRole('heading').getByText(String(titles.length), { exact: true }).waitFor();
    return gates;
  }

  it('takes no click on the gate that slides into the place of an answered one, and names what was approved', async () => {
    const { page, world } = dashboard;
    const [first, second, third] = await showGates('Docs', 'Billing', 'Wipe the data');
    const { opened, open } = latch();
    await page.route(/\/approve$/, (route) => opened.then(() => route.continue()), { times: 1 });
    await button('Approve', row('Docs')).dblclick();
    await dashboard.withGuardHeld(async () => {
      open();
      await dashboard.noticed('Approved “Docs” at “ship”.');
      await row('Docs').waitFor({ state: 'detached' });
      const approve = button('Approve', row('Billing'));
      expect(await approve.isDisabled()).toBe(true);
      const [duration] = await approve.evaluate((element) =>
        element.getAnimations().map(({ effect }) => effect.getTiming().duration),
      );
      expect(duration).toBeGreaterThan(500);
      await clickAtOnce(approve);
    });

    // A trial click waits until the button is available again.
    await button('Approve', row('Wipe the data')).click({ trial: true });
    await dashboard.withGuardHeld(async () => {
      await world.api.rejectGate({ path: second });
      await row('Billing').waitFor({ state: 'detached' });
      await clickAtOnce(button('Approve', row('Wipe the data')));
    });
    await button('Reject', row('Wipe the data')).click();
    await button('Reject and end the run').click();
    await dashboard.noticed('Rejected “Wipe the data” at “ship”.');
    expect(await Promise.all([first, second, third].map(statusOf))).toEqual(['approved', 'rejected', 'rejected']);
  });

  it('ends a press on the button that it began on, although the rows shift before the release', async () => {
    const { page, world } = dashboard;
    const [first, pressed, below] = await showGates('Above', 'Pressed', 'Below');
    await button('Approve', row('Pressed')).hover();
    await page.mouse.down();
    await world.api.rejectGate({ path: first });
    await row('Above').waitFor({ state: 'detached' });
    await page.mouse.up();
    await dashboard.noticed('Approved “Pressed” at “ship”.');
    expect([await statusOf(pressed), await statusOf(below)]).toEqual(['approved', 'waiting']);
  });

  it('withdraws a confirmation when what it asks about has gone', async () => {
    const [gate] = await showGates('Contested');
    await button('Reject', row('Contested')).dblclick();
    await dialog().getByText('Reject “Contested” at “ship”?').waitFor();
    await dashboard.world.api.approveGate({ path: gate });
    await see('This has changed since you were asked, so nothing was done.');
    expect(await button('Reject and end the run').isDisabled()).toBe(true);
    await button('Go back').click();
    await dialog().waitFor({ state: 'detached' });
  });

  it('counts all the gates that wait, and shows the oldest first', async () => {
    const titles = Array.from({ length: 23 }, (_, index) => `Release ${index + 1}`);
    await showGates(...titles);
    expect(await row('').getByRole('link').allTextContents()).toEqual([...titles.slice(0, 20), '3 more waiting gates']);
  });
}
