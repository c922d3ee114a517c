import { eventually } from '../support/eventually.js';
import { COMMENT, labelAdded } from '../support/world.js';

const MARKUP = '<script>window.ran = true</script><img src=x onerror="window.ran = true">';

export function runFlows(dashboard) {
  const button = (name, within = dashboard.page) => within.getByRole('button', { name, exact: true });
  const section = (name) => dashboard.page.getByRole('region', { name, exact: true });
  const transcript = () => dashboard.page.getByRole('log', { name: 'Transcript' });

  it('answers the question that a run ended with, and keeps the draft over a reload', async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    await stage.route({ match: labelAdded('paint') });
    stage.repo.openIssue({ title: 'Paint the cart' }).addLabel('paint');
    (await stage.agent.run()).complete(`PARALLAX_QUESTION: Which colour?\n\n- **Red**\n- Blue ${MARKUP}`);
    const { id } = await stage.runLike({ status: 'completed' });
    await dashboard.visit('/');
    const row = section('Needs you').getByRole('listitem').filter({ hasText: 'Which colour?' });
    await row.getByLabel('Your answer').fill('Blue.');
    expect(await row.textContent()).toContain(MARKUP);
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await dashboard.visit(`/runs/${id}`);
    expect(await page.getByLabel('Your answer').inputValue()).toBe('Blue.');
    await button('Answer').click();
    const resumed = await stage.agent.run(2);
    expect(resumed.prompt).toContain('Blue.\n\n## The task');
    await page.getByRole('link', { name: 'See how the work goes on' }).waitFor();
    resumed.complete('Done.');
    await stage.runLike({ status: 'completed' }, 2);
  });

  it('follows a labelled issue live, from its approval on the overview to its comment, with markup kept as text', async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    await stage.route({ match: labelAdded('fix'), prompt: 'Fix {{ticket.ref}}', outcome: COMMENT });
    await dashboard.visit('/');
    await page.getByRole('heading', { name: 'Overview' }).waitFor();

    const issue = stage.repo.openIssue({ title: MARKUP });
    issue.addLabel('fix');
    const run = await stage.agent.run();
    const answer = run.requestApproval({ command: 'rm -rf \u202ebuild\u3164' });
    await section('Needs you').getByText('rm -rf \\u{202e}build\\u{3164}').waitFor();
    await section('Agents').getByRole('link', { name: MARKUP }).waitFor();
    await section('Trends').getByText('Median wait', { exact: true }).waitFor();
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await button('Approve').click();
    expect(await answer).toBe('once');

    await section('Agents').getByRole('link', { name: MARKUP }).click();
    await section('Why it ran').getByText('Labelled “fix”').waitFor();
    run.useTool('terminal', 'npm test');
    run.say(`**Nearly** there. ${MARKUP}\n\n![chart](http://127.0.0.1:1/a.png) [go](javascript:alert(1))`);
    await transcript().getByText('npm test').waitFor();
    await transcript().locator('strong', { hasText: 'Nearly' }).waitFor();
    expect(await transcript().textContent()).toContain(MARKUP);
    expect(await page.locator('main :is(script, img, a[href^=javascript])').count()).toBe(0);

    run.complete('PARALLAX_SUMMARY: Mended.', { costUsd: 0.25 });
    await section('Result').getByText('Mended.').waitFor();
    await section('Effects')
      .getByRole('row', { name: /Landed.*comment/i })
      .waitFor();
    await section('Details').getByText('$0.25').waitFor();
    expect(issue.comments).toHaveLength(1);
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    await page.getByRole('tab', { name: 'Prompt' }).click();
    expect(await page.getByRole('tabpanel', { name: 'Prompt' }).textContent()).toBe(run.prompt);
    expect(await page.title()).toBe(`${MARKUP} · Parallax`);
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  });

  it('starts a one-off run, answers its question, steers it, cancels it and retries it', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    await dashboard.visit('/runs');
    await page.getByRole('heading', { name: 'Runs', exact: true }).waitFor();
    await button('New run').click();
    const dialog = page.getByRole('dialog');
    await dialog.getByRole('combobox', { name: 'Agent' }).fill(agent.profile);
    await page.getByRole('option', { name: agent.profile, exact: true }).click();
    await dialog.getByLabel('Prompt').fill('Tidy the changelog');
    await button('Start run').click();

    const run = await agent.run();
    const answer = run.clarify({ question: 'Which version?', choices: ['1.2', '2.0'] });
    await page.getByText('2.0', { exact: true }).click();
    await button('Answer').click();
    expect(await answer).toBe('2.0');

    await page.getByLabel('Steer the agent').fill('Keep the dates');
    await button('Steer').click();
    await page.getByText('Accepted', { exact: true }).waitFor();

    await button('Cancel run').click();
    await button('Cancel run', dialog).click();
    await button('Retry').click();
    const again = await agent.run(2);
    expect([run.active, again.prompt]).toEqual([false, 'Tidy the changelog']);
    await section('Why it ran').getByText('Retried').waitFor();
    again.complete();
  });

  it('frees an agent that will not stop, by force', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    const { queued } = await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Never stop' } });
    const run = Object.assign(await agent.run(), { ignoreStop: true });
    await dashboard.visit(`/queue/${queued}`);
    await page.getByRole('heading', { name: 'Never stop' }).waitFor();
    await button('Cancel run').click();
    await page.getByLabel('Force').check();
    await button('Cancel run', page.getByRole('dialog')).click();
    await page.getByText('Canceled by force').waitFor();
    expect(run.active).toBe(true);
    run.complete();
  });

  it('sends a refused write again from the overview', async () => {
    const { page, world } = dashboard;
    const stage = await world.stage();
    await stage.route({ match: labelAdded('fix'), outcome: COMMENT });
    await dashboard.visit('/');
    const issue = stage.repo.openIssue({ title: 'Refused at first', labels: ['fix'] });
    const run = await stage.agent.run();
    world.github.faults.add({ method: 'POST', path: '/comments', status: 403, body: { message: 'Locked' } });
    run.complete('PARALLAX_SUMMARY: Done.');
    const row = section('Needs you').getByRole('listitem').filter({ hasText: 'Refused at first' });
    await row.waitFor();
    await button('Send again', row).click();
    await eventually(() => expect(issue.comments).toHaveLength(1));

    await dashboard.visit(`/runs/${(await stage.runs())[0].id}`);
    await page.getByRole('row', { name: /Landed.*Attempt 1.*403.*Attempt 2/ }).waitFor();
  });

  it('draws only the end of a long transcript, and searches all of it', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    const { queued } = await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Read everything' } });
    await dashboard.visit(`/queue/${queued}`);
    const run = await agent.run();
    for (let file = 1; file <= 400; file++) run.useTool('read_file', `src/file-${file}.ts`);
    await transcript().getByText('src/file-400.ts').waitFor();
    expect(await transcript().locator('time').count()).toBeLessThan(80);

    await page.getByLabel('Search the transcript').fill('FILE-7.');
    await transcript().getByText('src/file-7.ts').waitFor();
    run.complete();
  });

  it('keeps filters in the URL, and retries the failed runs that are ticked', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    for (const [index, prompt] of ['First try', 'Second try'].entries()) {
      await world.api.createRun({ body: { agentProfile: agent.profile, prompt } });
      (await agent.run(index + 1)).fail('The model is away.');
    }
    await dashboard.visit(`/runs?agent=${agent.profile}`);
    await page.getByRole('combobox', { name: 'Status' }).click();
    await page.getByRole('option', { name: 'Failed' }).click();
    await page.waitForURL(`/runs?agent=${agent.profile}&status=failed`);
    await eventually(async () => expect(await page.getByRole('row', { name: /Failed.*try/ }).count()).toBe(2));
    expect(await dashboard.accessibilityProblems()).toEqual([]);

    world.hermes.behaviour = (run) => run.complete();
    await page.getByLabel('Choose every failed').check();
    await button('Retry 2 runs').click();
    await button('Retry 2 runs', page.getByRole('dialog')).click();
    await agent.run(4);
    expect(
      agent
        .runs()
        .slice(2)
        .map(({ prompt }) => prompt)
        .sort(),
    ).toEqual(['First try', 'Second try']);
  });
}
