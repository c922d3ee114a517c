import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { aRoute, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });

describe('explain', () => {
  const explain = (ref) => world.api.explain({ query: { ref } });
  const obstaclesOf = ({ items: [{ routes }] }) =>
    Object.fromEntries(routes.map((route) => [route.routeName, route.obstacles.map(({ code }) => code)]));

  it('shows each clause, and what else is in the way of each route', async () => {
    const stage = await world.stage();
    const other = world.agent();
    await stage.route({ name: 'winner', match: labelled('go'), priority: 9 });
    await stage.route({ name: 'catch-all', agent: other });
    await stage.route({ name: 'typo', match: labelAdded('og') });
    await stage.route({ name: 'on comment', type: 'comment' });
    await stage.route({ name: 'absent agent', match: labelAdded('later'), priority: 20, agent: { profile: 'nobody' } });
    const [running, waiting] = ['Running', 'Waiting'].map((title) => stage.repo.openIssue({ title, labels: ['go'] }));
    stage.repo.openIssue({ title: "A stranger's", labels: ['go'], by: 'passer-by' });
    await stage.settle();
    waiting.addLabel('later');
    const { id: runId } = await stage.runLike({ status: 'running' });
    await stage.settle();
    const before = await stage.events();

    const first = await explain(`https://github.com/ACME/${stage.id}/issues/${running.number}#issuecomment-1`);
    expect(obstaclesOf(first)).toEqual({
      winner: ['duplicate'],
      'catch-all': ['shadowed'],
      typo: [],
      'on comment': [],
      'absent agent': [],
    });
    const failing = (name) =>
      first.items[0].routes.find(({ routeName }) => routeName === name).verdicts.filter(({ passed }) => !passed);
    expect(failing('typo')).toEqual([
      { clause: 'match.labelsAdded', expected: 'any of og', actual: 'go', passed: false },
    ]);
    expect(failing('on comment')).toMatchObject([{ actual: 'no such event yet' }]);

    const second = await explain(`acme/${stage.id}#2`);
    expect(obstaclesOf(second)).toMatchObject({ winner: ['agent-busy'], 'absent agent': ['agent-missing'] });
    expect(JSON.stringify(second)).toContain(runId);
    expect(obstaclesOf(await explain(`acme/${stage.id}#3`)).winner).toEqual(['untrusted', 'agent-busy']);
    expect(await stage.events()).toEqual(before);

    await world.api.pause({ body: { routeId: first.items[0].routes[0].routeId } });
    expect(obstaclesOf(await explain(`acme/${stage.id}#2`)).winner).toEqual(['route-paused', 'agent-busy']);

    const { code, stdout } = await world.product.cli('explain', `acme/${stage.id}#1`);
    expect(code).toBe(0);
    expect(stdout).toContain('✗ match.labelsAdded: wants any of og; found go');
    expect(stdout).toMatch(/! duplicate: it has already run, as pxr_\w+\n +What to do: To run it again[^]*routes run/);
  });

  it('says that a label came while the filters kept its item out, and knows the item by a short ref or URL', async () => {
    const stage = await world.stage({ project: { filters: { labels: ['ours'] } } });
    world.hermes.behaviour = (run) => run.complete('Done.');
    const { id } = await stage.route({ name: 'go', match: labelAdded('go') });
    stage.repo.openIssue({ title: 'Kept out', labels: ['go'] });
    await stage.settle();
    expect(obstaclesOf(await explain(`${stage.id}#1`))).toEqual({ go: ['filtered'] });
    await stage.save();
    await stage.settle();
    const [{ ref, url, routes }] = (await explain('#1')).items;
    expect(routes[0].obstacles).toMatchObject([{ code: 'too-early', remedy: 'run' }]);
    expect((await world.product.cli('explain', ref)).stdout).toContain(`routes run ${id} '${ref}'`);
    expect((await explain('#77')).unseen).toMatchObject([{ code: 'no-item' }]);

    await world.api.runRoute({ path: { id }, body: { ref } });
    await stage.runLike({ status: 'completed' });
    const found = async (ref) => (await world.api.listRuns({ query: { ref, projectId: stage.id } })).runs.length;
    expect(await Promise.all(['#1', `${stage.id}#1`, url, '#11', 'other#1'].map(found))).toEqual([1, 1, 1, 0, 0]);
  });

  it('says why an item was never seen', async () => {
    const seed = (repo) => (repo.openIssue({ title: 'Ancient' }).close(), world.github.advanceClock(5));
    const stage = await world.stage({ webhook: false, seed });
    stage.repo.openIssue({ title: 'Brand new' });
    const why = async (ref) => (await explain(ref)).unseen.map(({ code }) => code);
    expect(await why('acme/unwatched#1')).toEqual(['no-project']);
    expect(await why(`acme/${stage.id}#1`)).toEqual(['closed-before']);
    expect(await why(`acme/${stage.id}#2`)).toEqual(['not-polled']);
    expect(await why(`acme/${stage.id}#99`)).toEqual(['gone']);
    await stage.save({ token: 'refused-token' });
    expect(await why(`acme/${stage.id}#2`)).toEqual(['poll-failing']);
  });
});

it('backtests a draft: runs appear, vanish and change agent, with their cost, and nothing is written', async () => {
  const stage = await world.stage();
  const [builder, cheap] = [world.agent(), world.agent()];
  world.hermes.behaviour = (run) => run.complete('Done.', { costUsd: run.profile === cheap.profile ? 0.25 : 2 });
  const triage = await stage.route({
    id: 'triage',
    match: labelAdded('triage'),
    outcome: { labels: { add: ['build'] } },
  });
  await stage.route({ id: 'build', match: labelAdded('build'), agent: builder });
  const docs = await stage.route({ id: 'docs', match: labelled('docs') });
  await world.api.createRun({ body: { agentProfile: cheap.profile, prompt: 'To have a price' } });
  const issues = ['triage', 'docs', 'bug', 'bug'].map((label) =>
    stage.repo.openIssue({ title: label, labels: [label] }),
  );
  for (const nth of [1, 2, 3]) await stage.runLike({ status: 'completed' }, nth);
  issues[2].edit({ title: 'bug, edited' });
  await hasLabels(issues[0], ['triage', 'build', 'parallax:done']);
  await stage.settle();
  const before = [await stage.events(), await world.api.listRoutes()];
  const backtest = (routes, since = '1h') => world.api.backtest({ body: { routes, since } });

  expect(await backtest([triage, docs])).toMatchObject({ unchanged: 3, differingDecisions: 0, differences: [] });
  const draft = [
    { ...triage, enabled: false },
    { ...docs, target: { agentRef: { profile: cheap.profile } } },
    aRoute(stage.id, cheap.profile, { id: 'bugs', match: labelled('bug') }),
  ];
  const result = await backtest(draft);
  expect(result).toMatchObject({
    unchanged: 0,
    appear: 2,
    vanish: 2,
    change: 1,
    unpriced: 0,
    costChangeUsd: 2 * 0.25 - 2 * 2 + 0.25 - 2,
  });
  expect(
    result.differences.map(({ kind, title, before, after }) => [kind, title, before?.routeId, after?.agent]).sort(),
  ).toEqual([
    ['appears', 'bug', undefined, cheap.profile],
    ['appears', 'bug', undefined, cheap.profile],
    ['changes', 'docs', 'docs', cheap.profile],
    ['vanishes', 'triage', 'build', undefined],
    ['vanishes', 'triage', 'triage', undefined],
  ]);
  expect(await backtest(draft, '2999-01-01')).toMatchObject({ events: 0, differences: [] });
  await expect(backtest(draft, 'lately')).rejects.toMatchObject({ status: 400, details: [{ path: 'since' }] });

  const file = join(world.product.dataDir, 'draft.json');
  writeFileSync(file, JSON.stringify(draft));
  const { stdout } = await world.product.cli('backtest', '-f', file, '--since', '30d');
  expect(stdout).toContain('2 appear, 2 vanish, 1 change');
  expect(stdout).toContain('-$5.25');
  expect([await stage.events(), await world.api.listRoutes()]).toEqual(before);
});

it('backtests held and dropped requests as no runs, until the draft lifts their hold', async () => {
  const stage = await world.stage();
  world.hermes.behaviour = (run) => run.complete('Done.');
  const route = await stage.route({ match: labelled('go'), execution: { requireApproval: true } });
  for (const title of ['Released', 'Dropped', 'Held']) stage.repo.openIssue({ title, labels: ['go'] });
  const queue = await stage.queueLike([{}, {}, {}]);
  const pathOf = (wanted) => ({ id: queue.find(({ title }) => title === wanted).id });
  await world.api.releaseRequest({ path: pathOf('Released') });
  await world.api.dropRequest({ path: pathOf('Dropped') });
  await stage.runLike({ status: 'completed' });
  await stage.settle();

  const backtest = (edit) => world.api.backtest({ body: { routes: [{ ...route, ...edit }] } });
  expect(await backtest({ priority: 5 })).toMatchObject({ unchanged: 1, differences: [] });
  expect(await backtest({ enabled: false })).toMatchObject({ unchanged: 0, vanish: 1 });
  expect(await backtest({ execution: { prompt: 'Go' } })).toMatchObject({ unchanged: 1, appear: 2, vanish: 0 });
});
