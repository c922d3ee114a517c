import { ItemReads } from '#domain/projects';
import { eventually } from '../support/eventually.js';
import { aRoute, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 18 });

const withIssues = (count) => (repo) => {
  for (let number = 1; number <= count; number++) repo.openIssue({ title: String(number), labels: ['go'] });
};

/** Two projects, and a route for the first one's agent, which is paused unless the test says otherwise. */
async function twoProjects({ issues = [0, 0], isPaused = true } = {}) {
  const shop = await world.stage({ seed: withIssues(issues[0]) });
  const api = await world.stage({ seed: withIssues(issues[1]) });
  const { profile } = shop.agent;
  if (isPaused) await world.api.pause({ body: { agentProfile: profile } });
  const routeOn = (stages, fields = {}) =>
    aRoute(
      stages.map(({ id }) => id),
      profile,
      { id: `route-${shop.id}`, match: labelled('go'), ...fields },
    );
  const save = (...given) => world.api.saveRoute({ body: routeOn(...given) });
  return { shop, api, routeOn, save };
}

const statusesIn = async (stage) => (await stage.queue()).map(({ status }) => status);
const expectStatuses = (stage, statuses) => eventually(async () => expect(await statusesIn(stage)).toEqual(statuses));

it('runs once in each project, and is explained, previewed, replayed and run again in each', async () => {
  const { shop, api, save, routeOn } = await twoProjects({ isPaused: false });
  const fields = { match: { ...labelAdded('go'), author: { none: ['@nobody'] } }, prompt: 'In {{project.id}}' };
  const { route, warnings } = await save([shop, api], fields);
  expect([route.trigger.projectId, warnings]).toEqual([[shop.id, api.id], []]);

  for (const [index, stage] of [shop, api].entries()) {
    stage.repo.openIssue({ title: 'Cart', labels: ['go'] });
    const run = await shop.agent.run(index + 1);
    expect(run.prompt).toContain(`In ${stage.id}`);
    run.complete('Done');
    await stage.runLike({ status: 'completed' });
    await stage.settle();
  }
  const ref = `${api.repo.fullName}#1`;
  const [explained] = (await world.api.explain({ query: { ref } })).items;
  expect(explained.routes).toMatchObject([{ routeId: route.id }]);
  expect(explained.routes[0].verdicts).toContainEqual(
    expect.objectContaining({ clause: 'match.author', passed: true }),
  );
  expect((await world.api.previewRoute({ body: { route, ref } })).trial.prompt).toContain(`In ${api.id}`);
  expect(await world.api.backtest({ body: { routes: [route] } })).toMatchObject({ unchanged: 2, differences: [] });
  const without = await world.api.backtest({ body: { routes: [routeOn([shop], fields)] } });
  expect(without.differences).toMatchObject([{ kind: 'vanishes', ref }]);

  await world.api.runRoute({ path: { id: route.id }, body: { ref } });
  (await shop.agent.run(3)).complete('Done');
  await api.runLike({ status: 'completed' }, 2);
  expect(await shop.runs()).toHaveLength(1);

  expect((await world.product.cli('routes')).stdout).toContain(`${shop.id}, ${api.id} ticket`);
  const tried = (...flags) =>
    world.product.cli('routes', 'test', route.id, '--label', 'go', '--project', api.id, ...flags);
  expect((await tried('--author', 'ada')).stdout).toContain(`In ${api.id}`);
  expect((await tried('--author', 'nobody')).stdout).toContain('would not fire');
});

it("holds each project's backlog by itself, and parks only the project that is away or taken out", async () => {
  const { shop, api, save } = await twoProjects({ issues: [2, 11] });
  const [waiting, held, parked] = [Array(2).fill('waiting'), Array(11).fill('held'), Array(11).fill('parked')];
  await save([shop]);
  await save([shop, api]);
  await expectStatuses(shop, waiting);
  await expectStatuses(api, held);
  const ids = (await api.queue()).map(({ id }) => id);

  await save([shop]);
  expect([await statusesIn(shop), await statusesIn(api)]).toEqual([waiting, parked]);
  expect((await api.queue())[0].reason).toContain('its route no longer watches its project');
  await save([api, shop]);
  expect([await statusesIn(shop), await statusesIn(api)]).toEqual([waiting, held]);

  await world.api.deleteProject({ path: { id: api.id } });
  expect([await statusesIn(shop), await statusesIn(api)]).toEqual([waiting, parked]);
  expect((await save([shop, api])).warnings).toMatchObject([{ message: expect.stringContaining(`"${api.id}" yet`) }]);
  await api.save();
  await expectStatuses(api, held);
  expect((await api.queue()).map(({ id }) => id)).toEqual(ids);
});

it('reads the comments of each project, and goes on listening in one while another is added', async () => {
  const { shop, api, save } = await twoProjects({ issues: [1, 1] });
  const since = () => world.product.sql`SELECT listening_since FROM route_projects WHERE project_id = ${shop.id}`;
  await save([shop], { type: 'comment' });
  const before = await since();
  await save([shop, api], { type: 'comment' });
  expect(await since()).toEqual(before);
  for (const stage of [shop, api]) {
    stage.repo.item(1).comment('Please');
    await expectStatuses(stage, ['waiting']);
  }
  await save([shop, api]);
  expect(await since()).not.toEqual(before);
});

it('is refused if the source of any of its projects cannot serve it', async () => {
  const { shop, save } = await twoProjects();
  await world.api.createCard({ body: { title: 'This makes the board' } });
  const onBranch = { type: 'comment', match: { headBranch: { any: ['renovate/**'] } } };
  await expect(save([shop, { id: 'board' }], { type: 'pr_event' })).rejects.toThrow(/"board".*raises no pr_event/);
  await expect(save([shop, { id: 'board' }], onBranch)).rejects.toThrow(/headBranch.*"board".*has no pull requests/);
  expect((await save([shop], onBranch)).warnings).toEqual([]);
});

it('ticks a schedule once in each project, and not again when a project is added', async () => {
  const { shop, api, routeOn } = await twoProjects();
  const save = (stages) => {
    const route = routeOn(stages, { type: 'schedule', match: {} });
    return world.api.saveRoute({ body: { ...route, trigger: { ...route.trigger, everyMinutes: 600 } } });
  };
  await save([shop]);
  await expectStatuses(shop, ['waiting']);
  const { route } = await save([shop, api]);
  await expectStatuses(api, ['waiting']);
  expect(await shop.events({ type: 'schedule' })).toHaveLength(1);
  await world.api.deleteRoute({ path: { id: route.id } });
});

it('takes over the claims and the pause of the routes that it replaces, and hands them on when it is split', async () => {
  const { shop, api, routeOn } = await twoProjects({ issues: [1, 1], isPaused: false });
  const apply = (...routes) => world.api.applyConfig({ body: { routes, prune: true } });
  const named = (id, stages) => routeOn(stages, { id, name: id, guard: { refire: 'once', markers: false } });
  await apply(named('in-shop', [shop]), named('in-api', [api]));
  for (const nth of [1, 2]) (await shop.agent.run(nth)).complete('Done');
  for (const stage of [shop, api]) await stage.runLike({ status: 'completed' });
  await world.api.pause({ body: { routeId: 'in-api' } });

  const expectOwners = async (owners, paused) => {
    for (const stage of [shop, api]) await stage.settle();
    expect([...(await shop.runs()), ...(await api.runs())].map(({ routeId }) => routeId)).toEqual(owners);
    expect([await shop.queue(), await api.queue()]).toEqual([[], []]);
    const pauses = await world.product.sql`SELECT name FROM pauses WHERE scope = 'route' ORDER BY name`;
    expect(pauses.map(({ name }) => name)).toEqual(paused);
  };
  await apply(named('both', [shop, api]));
  await expectOwners(['both', 'both'], ['both']);
  await apply(named('both', [shop]), named('split', [api]));
  await expectOwners(['both', 'split'], ['both', 'split']);
});

it('runs once for a change that two of its projects see in one repository', async () => {
  const { shop, api: twin, save } = await twoProjects({ issues: [1, 0] });
  await twin.save({ filters: { repo: shop.id } });
  await twin.poll();
  await save([shop, twin], { guard: { refire: 'once', markers: false } });
  for (const stage of [shop, twin]) await expectStatuses(stage, ['waiting']);
  await world.api.resume({ body: { agentProfile: shop.agent.profile } });
  (await shop.agent.run()).complete('Done');
  for (const stage of [shop, twin]) await expectStatuses(stage, []);
  expect([...(await shop.runs()), ...(await twin.runs())]).toHaveLength(1);
});

it('matches pull requests by author and branch, and learns of a stored one without an event', async () => {
  const seed = (repo) => {
    for (const head of ['renovate/npm/zod', 'cart']) repo.openPull({ title: head, head });
  };
  const stage = await world.stage({ seed });
  await world.api.pause({ body: { agentProfile: stage.agent.profile } });
  await stage.settle();
  await world.product.sql`
    UPDATE items SET snapshot = snapshot - 'author' - 'headBranch' WHERE snapshot->>'projectId' = ${stage.id}`;
  const match = { author: { any: [`@${world.github.maintainer.login}`] }, headBranch: { none: ['renovate/**'] } };
  const route = await stage.route({ type: 'pr_event', match: { headBranch: match.headBranch } });
  expect(await stage.queue()).toEqual([]);

  const events = await stage.events({ type: 'pr_event' });
  const stored = await world.product.sql`
    SELECT project_uid AS uid, key, 'pull_request' AS kind FROM items WHERE snapshot->>'projectId' = ${stage.id}`;
  await world.product.get(ItemReads).ask(stored[0].uid, stored);
  await eventually(async () => {
    const known = await world.product.sql`
      SELECT id FROM items WHERE snapshot->>'projectId' = ${stage.id} AND snapshot->>'headBranch' IS NOT NULL`;
    expect(known).toHaveLength(2);
  });
  expect(await stage.events({ type: 'pr_event' })).toHaveLength(events.length);
  await world.api.saveRoute({ body: { ...route, match } });
  await stage.queueLike([{ triggerRef: `${stage.repo.fullName}#2` }]);
});
