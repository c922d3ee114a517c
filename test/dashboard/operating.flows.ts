import { labelAdded, labelled } from '../support/world.js';

export function operatingFlows(dashboard) {
  const button = (name, within = dashboard.page) => within.getByRole('button', { name, exact: true });

  it("explains, from an issue's URL, why a route did not fire", async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    await stage.route({ name: 'Fix bugs', match: labelled('bug') });
    await dashboard.visit(`/activity?project=${stage.id}`);
    stage.repo.openIssue({ title: 'A typo', labels: ['docs'] });
    await page.getByRole('row', { name: /Skipped.*A typo/ }).waitFor();

    const [{ url }] = (await world.api.explain({ query: { ref: `acme/${stage.id}#1` } })).items;
    await page.getByLabel('Ref or URL to explain').fill(url);
    await page.keyboard.press('Enter');
    const clause = page.getByRole('listitem').filter({ has: page.getByRole('img', { name: 'Fails' }) });
    expect(await clause.textContent()).toMatch(/match\.labels.*bug.*docs/);
    expect(await dashboard.accessibilityProblems()).toEqual([]);
  });

  it("shows what a project's token lacks, and what a run could not check for it", async () => {
    const { page, world } = dashboard;
    const { token } = world.github.addUser('dana', { permissions: { issues: 'write', pull_requests: 'write' } });
    const stage = await world.stage({ project: { token } });
    await stage.route({ type: 'check_failed' });
    await stage.route({ match: labelled('go'), execution: { verify: ['auto'] } });
    stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
    const run = await stage.agent.run();
    run.complete(`See PR #${stage.repo.openPull({ title: 'Cart', by: stage.agent.login }).number}.`);
    const { id } = await stage.runLike({ status: 'completed', verdict: 'unverified' });
    await stage.settle();

    await dashboard.visit(`/runs/${id}`);
    await page.getByRole('group', { name: 'Could not be checked' }).getByText('Actions: read').waitFor();
    await dashboard.visit('/');
    await page.getByText(`Project ${stage.id} misses triggers`).waitFor();
    await dashboard.visit(`/projects/${stage.id}`);
    await page.getByRole('alert').getByText('Its token lacks “Actions: read”').waitFor();
    await world.api.deleteProject({ path: { id: stage.id } });
  });

  it("releases a stranger's work from the overview, where it then waits for its paused agent", async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    await stage.route({ match: labelAdded('triage') });
    const agentRow = page
      .getByRole('row')
      .filter({ has: page.getByRole('link', { name: stage.agent.profile, exact: true }) });

    await dashboard.visit('/agents');
    await button('Pause', agentRow).click();
    await page.getByLabel('Reason').fill('Upgrading');
    await page.keyboard.press('Enter');
    await button('Resume', agentRow).waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    world.github.addUser('passer-by', { role: 'read' });
    stage.repo.openIssue({ title: 'Please look', labels: ['triage'], by: 'passer-by' });
    await page.keyboard.type('go');
    await button('Release', page.getByRole('listitem').filter({ hasText: 'Please look' })).click();
    await button('Release', page.getByRole('dialog')).click();

    await page.getByRole('link', { name: 'Queue', exact: true }).click();
    await page.getByRole('row', { name: /Waiting.*Please look.*Upgrading/ }).waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await dashboard.visit('/agents');
    await button('Resume', agentRow).click();
    (await stage.agent.run()).complete();
  });

  it('shows parked work, drops it, and runs its route on request', async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    const route = await stage.route({ match: labelled('go'), execution: { requireApproval: true } });
    stage.repo.openIssue({ title: 'Set aside', labels: ['go'] });
    const [{ triggerRef }] = await stage.queueLike([{ status: 'held' }]);
    await world.api.saveRoute({ body: { ...route, enabled: false } });

    await dashboard.visit('/');
    await page.getByRole('link', { name: '1 parked request' }).click();
    await page.getByRole('row', { name: /Parked.*Set aside.*switched off/ }).waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await button('Drop all parked').click();
    await button('Drop all', page.getByRole('dialog')).click();
    await stage.queueLike([]);

    await world.api.saveRoute({ body: route });
    await dashboard.visit(`/activity?explain=${encodeURIComponent(triggerRef)}`);
    await page
      .getByText(/was dropped by/)
      .first()
      .waitFor();
    for (const [index, verb] of ['Run now', 'Run again'].entries()) {
      await button(verb).click();
      await button(verb, page.getByRole('dialog')).click();
      (await stage.agent.run(index + 1)).complete();
      const run = await stage.runLike({ status: 'completed' }, index + 1);
      await page.waitForURL(`/runs/${run.id}`);
    }
  });

  it('says so while the server is away, and catches up when it is back', async () => {
    const { page, world } = dashboard;
    await dashboard.visit('/runs');
    await page.getByRole('table', { name: 'Runs' }).waitFor();
    const mend = await dashboard.cutOff();
    await page.getByText('Reconnecting').waitFor();

    const agent = world.agent();
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Made meanwhile' } });
    (await agent.run()).complete();
    await mend();
    await page.getByRole('link', { name: 'Made meanwhile' }).waitFor();
    await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  });
}
