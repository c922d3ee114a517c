import { eventually } from '../support/eventually.js';
import { agentStep, gateStep, Workflows } from '../workflows/workflow-driver.js';

export function workflowFlows(dashboard) {
  const button = (name, within = dashboard.page) => within.getByRole('button', { name, exact: true });
  const field = (label, within = dashboard.page) =>
    within.getByLabel(label, { exact: true }).and(dashboard.page.locator('input, textarea'));
  const step = (number) => dashboard.page.getByRole('group', { name: `Step ${number}`, exact: true });
  const pick = async (input, name) => {
    await input.click();
    await dashboard.page.getByRole('option', { name, exact: true }).click();
  };
  const pictureShows = (...steps) =>
    eventually(async () => {
      const drawn = await dashboard.page.locator('[aria-label="Picture of the steps"] > li').allTextContents();
      expect(drawn).toEqual(steps.map((pattern) => expect.stringMatching(pattern)));
    });
  const accessible = async () => expect(await dashboard.accessibilityProblems()).toEqual([]);

  it('makes a workflow from a template, names a problem at its step, and takes a run through its gate and loop', async () => {
    const { page, world } = dashboard;
    const { agent, repo } = await world.stage();
    // The template verifies the work.
    const pull = repo.openPull({ title: 'A dark theme', by: agent.login });
    pull.check({ name: 'ci', conclusion: 'success' });
    const url = `${world.github.url}/${repo.fullName}/pull/${pull.number}`;
    const answers = ['The plan: <script>alert(1)</script>', `Not yet: ${url}`, 'The plan, again', `DONE: ${url}`];
    world.hermes.behaviour = (run) => run.complete(run.profile === agent.profile ? answers.shift() : '');

    await dashboard.visit('/workflows/-/new');
    await page.getByRole('button', { name: /^Plan, approve, implement/ }).click();
    await pick(field('Agent'), agent.profile);
    await button('Continue').click();
    await field('Message').fill('{{steps.implement.output}}');
    await step(2).getByText('is from a step that has not run by then').waitFor();
    await field('Message').fill('Go ahead? ');
    await button('steps.plan.output', step(2)).click();
    await field('Name of step 1').fill('think');
    await field('Pass only if its summary matches', step(3)).fill('DONE');
    await pick(field('On failure, go back to', step(3)), 'think');
    await pictureShows(/^think/, /^approve/, /^implement.*back to think: max 3$/);
    await accessible();
    await button('Create workflow').click();

    await button('Start Plan, approve, implement').click();
    await field('Input').fill('Add a dark theme');
    await button('Start workflow').click();
    await page.getByText('Go ahead? The plan: <script>alert(1)</script>').waitFor();
    const id = page.url().split('/').at(-1);
    await field('Your note').fill('Mind the contrast');
    const [sent] = await Promise.all([page.waitForRequest(/\/approve$/), button('Approve').click()]);
    const { gate } = await world.api.getGate({ path: { id: `${id}-2` } });
    expect(sent.postDataJSON()).toEqual({ contentHash: gate.contentHash, note: 'Mind the contrast' });
    expect((await agent.run(2)).prompt).toContain('Mind the contrast');
    await pictureShows(/round 2.*Completed/, /round 2.*Needs you/, /Failed.*1 of 3$/);
    await accessible();

    await dashboard.visit('/workflows');
    await page.getByText('waits at “approve”').waitFor();
    await button('Approve').click();
    await page.getByRole('table', { name: 'Workflow runs' }).getByText('Completed').waitFor();
    await page.getByRole('link', { name: 'Add a dark theme' }).last().click();
    await pictureShows(/Completed/, /Approved/, /round 2.*Completed.*1 of 3$/);
  });

  it("reorders steps with all else intact, after someone else's edit, explains a late answer, and is a route's target", async () => {
    const { page, world } = dashboard;
    const path = { id: 'kept' };
    const steps = [
      { name: 'ask', type: 'gate', message: 'Well?' },
      {
        name: 'test',
        type: 'shell',
        runner: 'mini',
        agent: 'sh',
        command: 'true',
        inputs: { A: '' },
        timeoutSeconds: 5,
      },
      { name: 'say', type: 'note', text: 'Hello', onFail: 'ask', maxLoops: 2 },
    ];
    const trigger = { type: 'event', event: 'hermes.down', projectId: 'none', actor: 'nobody' };
    const body = { ...path, name: 'Kept', enabled: true, trigger, steps };
    await world.api.saveWorkflow({ body });
    await dashboard.visit('/workflows/kept');
    await button('Move step 3 up').click();
    await world.api.replaceWorkflow({ path, body: { ...body, description: 'Theirs' } });
    await button('Apply mine on top').click();
    await button('Save').click();
    await eventually(async () => {
      const { definition } = (await world.api.getWorkflow({ path })).workflow;
      expect(definition).toEqual({ ...body, description: 'Theirs', steps: [steps[0], steps[2], steps[1]] });
    });

    await world.api.startWorkflow({ path });
    await dashboard.visit('/workflows');
    await button('Approve').waitFor();
    await accessible();
    const rejectFirst = async (route) => {
      await world.api.rejectGate({ path: { id: route.request().url().split('/').at(-2) } });
      await route.continue();
    };
    await page.route(/\/approve$/, rejectFirst, { times: 1 });
    await button('Approve').click();
    await dashboard.noticed(/Your answer was not recorded.*already answered: rejected/);

    const { id } = await (await world.stage()).route({ enabled: false });
    await dashboard.visit(`/routes/${id}`);
    await pick(field('Or a workflow'), 'kept');
    await button('Save').click();
    await eventually(async () =>
      expect((await world.api.getRoute({ path: { id } })).route.target).toEqual({ agentRef: {}, workflowId: 'kept' }),
    );
    await world.api.deleteWorkflow({ path });
  });

  it("shows a gate's text without the summary tag, dates an approval by its answer, and runs a failed run again", async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    const flows = new Workflows(world.api);
    const steps = [
      agentStep('plan', agent, { prompt: 'Plan {{input}}' }),
      gateStep('approve', '{{steps.plan.output}}'),
      agentStep('build', agent),
    ];
    const id = await flows.start(await flows.save({ id: 'again', steps }), 'a bridge');
    (await agent.run()).complete('Two towers.\n\nPARALLAX_SUMMARY: Planned.');
    await dashboard.visit('/');
    const shown = page.getByRole('group', { name: 'What approve shows' });
    expect(await shown.textContent()).toMatch(/^Two towers\.\s+Summary: Planned\./);
    await button('Approve').click();
    (await agent.run(2)).fail('No steel');
    const { attempts } = await flows.like(id, { status: 'failed' });

    await dashboard.visit(`/workflows/runs/${id}`);
    const approval = page.getByRole('listitem').filter({ hasText: 'Approved by' });
    expect(await approval.locator('time[datetime]').getAttribute('datetime')).toBe(attempts[1].endedAt);
    await button('Run again').click();
    await button('Run again', page.getByRole('dialog')).click();
    const again = await agent.run(3);
    expect(again.prompt).toContain('Plan a bridge');
    const [second] = await flows.runsOf('again');
    await page.waitForURL(`/workflows/runs/${second.id}`);
    expect(await world.product.cli('workflow', 'retry', second.id)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has not ended'),
    });
    again.fail('No paper');
    await flows.like(second.id, { status: 'failed' });
    expect((await world.product.cli('workflow', 'retry', second.id)).code).toBe(0);
    expect((await agent.run(4)).prompt).toContain('Plan a bridge');
    await flows.removeAll();
  });
}
