import { Pipeline } from '#platform/queue';
import { createParallax } from '#sdk';
import { fleetOf } from '../fleet/fleet-driver.js';
import { eventually } from '../support/eventually.js';
import { latch } from '../support/world.js';
import { locatorsOf } from './locators.js';

export function waitingFlows(dashboard) {
  const { button, dialog, see, closed } = locatorsOf(dashboard);
  const { request, runLike } = fleetOf(() => dashboard.world.api, {});

  it('gives a queue that is paused in Bull Board as the reason, in the line, an alert, the audit and /health', async () => {
    const { api, product } = dashboard.world;
    const agent = dashboard.world.agent();
    const press = (verb) => product.http('PUT', `/queues/api/queues/agent-lock/${verb}`);
    const alerts = async () => (await api.listAlerts()).alerts.filter(({ type }) => type === 'queue.paused');
    // A handler that is still at work would take the request without a job.
    await product.drain();
    await press('pause');
    onTestFinished(() => press('resume'));
    const requestLike = await request(agent.profile);
    await requestLike({ waitingFor: 'queue-paused' });

    await dashboard.visit(`/queue?agent=${agent.profile}`);
    await see(/the queue "agent-lock" is paused in Bull Board/i);
    // `product.sweep` would wait for the paused queue's job.
    await product.get(Pipeline).sweep();
    await dashboard.visit('/');
    await dashboard.page.getByRole('link', { name: 'The queue "agent-lock" is paused' }).click();
    await button('Open Bull Board').waitFor();
    await dashboard.visit('/settings/audit');
    await see('Paused the queue “agent-lock” in Bull Board');
    await eventually(async () =>
      expect(await product.http('GET', '/health')).toMatchObject({
        status: 503,
        body: { error: expect.stringContaining('"agent-lock" is paused') },
      }),
    );

    await press('resume');
    (await agent.run()).complete('Done.');
    await product.get(Pipeline).sweep();
    await eventually(async () => expect(await alerts()).toEqual([]));
  });

  it('refuses to forget a runner that has come back, and leaves its run alone', async () => {
    const { page, world } = dashboard;
    const { key } = await world.api.createKey({ body: { scope: 'runner' } });
    const runner = createParallax({ baseUrl: world.product.url, apiKey: key });
    const runnerId = `rnr_${'7'.repeat(20)}`;
    const agents = [{ profile: 'sleeper', executor: 'hermes', concurrency: 1, enabled: true }];
    await runner.runnerHello({ body: { runnerId, name: 'laptop', agents, holding: [] } });
    const { runId: id } = await (await request('sleeper'))({ status: 'started' });
    await runner.runnerPoll({ body: { runnerId, holding: [] } });
    await runner.runnerReport({ path: { id }, body: { runnerId, progress: { status: 'running' } } });
    const fallSilent = () =>
      world.product.sql`UPDATE runners SET last_seen_at = now() - interval '30 days' WHERE id = ${runnerId}`;
    const forget = async () => {
      await button('Forget', page.getByRole('row').filter({ hasText: 'laptop' })).click();
      await button('Forget', dialog()).click();
      await closed();
    };
    await fallSilent();
    await dashboard.visit('/agents');

    // The runner comes back while the call is on its way, so only the server can know.
    await page.route(
      `/v1/runners/${runnerId}*`,
      async (route) => {
        await runner.runnerHeartbeat({ body: { runnerId } });
        await route.continue();
      },
      { times: 1 },
    );
    await forget();
    await dashboard.noticed('"laptop" is not stale');
    expect((await world.api.getRun({ path: { id } })).run.status).toBe('running');

    await fallSilent();
    await page.reload();
    await forget();
    await dashboard.noticed('The runner laptop is forgotten.');
    await runLike(id, { status: 'canceled' });
  });

  it('keeps messages that could not be sent, in order, and says what the channel waits for', async () => {
    const { page, world } = dashboard;
    const { profile } = world.agent();
    const { opened, open } = latch();
    const messages = (url) => url.pathname.endsWith('/messages');
    await dashboard.visit(`/channels?name=@${profile}`);
    await page.route(messages, (route) =>
      route.request().method() === 'POST' ? opened.then(() => route.fulfill({ status: 502 })) : route.continue(),
    );
    const composer = page.getByRole('textbox', { name: 'Message', exact: true });
    for (const text of ['First', 'Second']) {
      await composer.fill(text);
      await composer.press('Enter');
    }
    await dashboard.visit('/search');
    await page.getByRole('search').waitFor();
    open();
    await dashboard.noticed(`Not sent to @${profile}`);
    await page.unroute(messages);

    await page.goBack();
    await see('2 messages not sent');
    const unsent = page.getByRole('list', { name: 'Not sent' }).getByRole('listitem');
    expect(await unsent.allTextContents()).toEqual(['First', 'Second']);
    await button('Send again').click();
    await page.getByRole('article').filter({ hasText: 'Second' }).waitFor();
    const { messages: sent } = await world.api.listMessages({ path: { name: profile } });
    expect(sent.map(({ body }) => body)).toEqual(['First', 'Second']);
    await see(`${profile} will not answer: no route starts it for this message.`);
    expect(await dashboard.accessibilityProblems()).toEqual([]);
  });

  it('searches again on Enter, and opens a long output at the marked word', async () => {
    const { page, world } = dashboard;
    const agent = world.agent();
    await dashboard.visit('/search?q=axolotl');
    await see('Nothing has these words');
    const { runId } = await (await request(agent.profile))({ status: 'started' });
    const run = await agent.run();
    for (let pen = 0; pen < 60; pen++) run.useTool('terminal', `look into tank ${pen}`);
    run.say(Array.from({ length: 500 }, (_, line) => (line === 333 ? 'two Axolotls' : `line ${line}`)).join('\n'));
    for (let pen = 0; pen < 30; pen++) run.useTool('terminal', `clean tank ${pen}`);
    run.complete('Done.');
    await runLike(runId, { status: 'completed' });

    await page.getByRole('textbox', { name: 'Search for' }).press('Enter');
    await page.getByRole('list', { name: 'Results' }).getByRole('link').filter({ hasText: 'Transcript' }).click();
    const mark = page.locator('[data-linked] mark', { hasText: 'Axolotls' });
    const isOnScreen = (element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === element;
    };
    await eventually(async () => expect(await mark.evaluate(isOnScreen)).toBe(true));
  });
}
