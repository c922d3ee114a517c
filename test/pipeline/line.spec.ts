import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, hasLabels, labelAdded, labelled, latch, useWorld } from '../support/world.js';

const world = useWorld({
  agents: [
    {
      profile: 'pool',
      executor: 'command',
      command: [process.execPath, '-e', 'setInterval(() => {}, 1000)'],
      concurrency: 2,
    },
  ],
});

const openIssues = (repo, count, labels = []) =>
  Array.from({ length: count }, (_, index) => repo.openIssue({ title: `Issue ${index + 1}`, labels }));
const numbersRun = (agent) => agent.runs().map(({ prompt }) => Number(/#(\d+)/.exec(prompt)[1]));
const finishAtOnce = () => (world.hermes.behaviour = (run) => run.complete('Done.'));

it.each([
  ['polling', false],
  ['webhook', { concurrency: 1 }],
])(
  'by %s, serves five labels at once one at a time and in order, while another agent starts at once',
  async (_, webhook) => {
    let issues;
    const stage = await world.stage({ webhook, seed: (repo) => (issues = openIssues(repo, 6)) });
    const other = world.agent();
    await stage.route({ match: labelAdded('go') });
    await stage.route({ match: labelAdded('other'), agent: other });

    for (const issue of issues.slice(0, 5)) issue.addLabel('go');
    issues[5].addLabel('other');
    if (!webhook) await stage.poll();

    await other.run();
    const { idempotencyKey: firstId } = await stage.agent.run();
    const waiting = { status: 'waiting', waitingFor: 'agent-busy', reason: expect.stringContaining(firstId) };
    await stage.queueLike([2, 3, 4, 5].map((number) => ({ ...waiting, triggerRef: `acme/${stage.id}#${number}` })));
    expect(issues[1].labels).toEqual(['go']);

    for (let nth = 1; nth <= 5; nth++) (await stage.agent.run(nth)).complete('Done.');
    for (const issue of issues.slice(0, 5)) await hasLabels(issue, ['go', 'parallax:done']);
    await stage.settle();
    expect(numbersRun(stage.agent)).toEqual([1, 2, 3, 4, 5]);
  },
);

it('serves a higher priority first, and drops with a reason what no longer holds at its turn', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelAdded('go') });
  await stage.route({ match: labelAdded('urgent'), priority: 5 });
  const [first, unlabelled, closed, plain, urgent] = openIssues(stage.repo, 5);
  for (const issue of [first, unlabelled, closed, plain]) {
    issue.addLabel('go');
    await stage.settle();
  }
  urgent.addLabel('urgent');
  const line = await stage.queueLike([{ priority: 5 }, {}, {}, {}]);
  unlabelled.removeLabel('go');
  closed.close();
  await stage.settle();

  finishAtOnce();
  (await stage.agent.run()).complete('Done.');
  await hasLabels(plain, ['go', 'parallax:done']);
  expect(numbersRun(stage.agent)).toEqual([1, 5, 4]);
  const fate = async ({ id }) => (await world.api.getRequest({ path: { id } })).request;
  expect(await fate(line[1])).toMatchObject({
    status: 'dropped',
    reason: expect.stringContaining('match.labelsAdded'),
  });
  expect(await fate(line[2])).toMatchObject({ status: 'dropped', reason: expect.stringContaining('closed') });
});

it('merges repeats into one request that keeps its place and sees the latest text', async () => {
  const stage = await world.stage();
  await stage.route({
    match: labelled('go'),
    guard: { refire: 'per-change' },
    prompt: '{{ticket.ref}} {{ticket.title}}',
  });
  const issues = [];
  for (const title of ['Running', 'Draft', 'Later']) {
    issues.push(stage.repo.openIssue({ title, labels: ['go'] }));
    await stage.settle();
  }
  issues[1].edit({ title: 'Final' });
  await stage.queueLike([{ title: 'Final' }, { title: 'Later' }]);

  finishAtOnce();
  (await stage.agent.run()).complete('Done.');
  await hasLabels(issues[2], ['go', 'parallax:done']);
  await stage.settle();
  expect(stage.agent.runs().map(({ prompt }) => /#\d+ (\w+)/.exec(prompt)[1])).toEqual(['Running', 'Final', 'Later']);
});

it("keeps an item to one run until its effects have landed, without blocking the other agent's line", async () => {
  const stage = await world.stage();
  const second = world.agent();
  await stage.route({ match: labelled('first'), outcome: COMMENT });
  await stage.route({ match: labelled('second'), agent: second });
  const shared = stage.repo.openIssue({ title: 'Shared', labels: ['first'] });
  const run = await stage.agent.run();
  shared.addLabel('second');
  await stage.queueLike([{ waitingFor: 'item-in-flight' }]);
  stage.repo.openIssue({ title: 'Free', labels: ['second'] });
  (await second.run()).complete('Done.');

  const comment = latch();
  const held = world.github.faults.add({ method: 'POST', path: '/comments', holdRequest: comment.opened });
  run.complete('Done.');
  await eventually(() => expect(held.hits).toBe(1));
  await stage.queueLike([{ waitingFor: 'item-in-flight' }]);
  expect(numbersRun(second)).toEqual([2]);
  comment.open();
  await second.run(2);
  await hasLabels(shared, ['first', 'second', 'parallax:in-progress']);
});

it('holds a request for approval, on no agent, until it is released', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('risky'), execution: { requireApproval: true } });
  await stage.route({ match: labelled('safe') });
  finishAtOnce();
  const risky = stage.repo.openIssue({ title: 'Risky', labels: ['risky'] });
  const [{ id }] = await stage.queueLike([{ status: 'held', reason: expect.stringContaining('requires approval') }]);
  await hasLabels(stage.repo.openIssue({ title: 'Safe', labels: ['safe'] }), ['safe', 'parallax:done']);
  expect(risky.labels).toEqual(['risky']);

  await world.api.releaseRequest({ path: { id } });
  await hasLabels(risky, ['risky', 'parallax:done']);
  await expect(world.api.releaseRequest({ path: { id } })).rejects.toMatchObject({ status: 409, code: 'not_held' });
});

it.each([
  [10, 'waiting'],
  [11, 'held'],
])('judges the stored items when a route is saved: %i of them are %s', async (count, status) => {
  const stage = await world.stage({ seed: (repo) => openIssues(repo, count, ['old']) });
  await stage.route({ match: labelAdded('old'), priority: 1 });
  const { id: routeId } = await stage.route({ match: labelled('old') });
  await stage.queueLike(Array(status === 'held' ? count : count - 1).fill({ status, routeId }));

  finishAtOnce();
  expect(await world.api.releaseRequests({ body: { routeId } })).toEqual({ released: status === 'held' ? count : 0 });
  (await stage.agent.run()).complete('Done.');
  await stage.runLike({ status: 'completed' }, count);
  expect(numbersRun(stage.agent)).toEqual(Array.from({ length: count }, (_, index) => index + 1));
});

it('holds a large backlog that the first poll finds, and says so in its line', async () => {
  await world.api.saveRoute({ body: aRoute(`shop-${world.stages + 1}`, 'anyone', { match: labelled('old') }) });
  const stage = await world.stage({ seed: (repo) => [openIssues(repo, 12, ['old']), openIssues(repo, 3)] });
  await stage.queueLike(Array(12).fill({ status: 'held' }));
  const line = `poll: 15 event(s) (${stage.id} 15) · dispatched 0 · held 12 (backlog 12) · skipped 3 (no-route 3)`;
  await eventually(() => expect(world.product.log).toContain(line));
});

it('keeps a request for a missing agent, and follows the route when it is mended', async () => {
  const stage = await world.stage();
  const saved = await world.api.saveRoute({ body: aRoute(stage.id, 'agnet-1', { match: labelAdded('go') }) });
  expect(saved.warnings).toMatchObject([{ path: 'target.agentRef.profile' }]);
  stage.repo.openIssue({ title: 'Waiting', labels: ['go'] });
  await stage.queueLike([{ waitingFor: 'agent-missing' }]);

  const body = { ...saved.route, target: { agentRef: { profile: stage.agent.profile } } };
  await world.api.replaceRoute({ path: { id: saved.route.id }, body });
  await stage.runLike({ status: 'running', routeVersion: 2 });
});

it('puts a one-off prompt in the line of a busy agent', async () => {
  const agent = world.agent();
  const ask = (prompt) => world.api.createRun({ body: { agentProfile: agent.profile, prompt } });
  await ask('First');
  const { requestId: id } = await ask('Second {{ticket.ref}}\nwith more');
  const first = await agent.run();
  expect((await world.api.getRequest({ path: { id } })).request).toMatchObject({
    waitingFor: 'agent-busy',
    routeId: 'manual',
  });
  first.complete('One.');
  expect((await agent.run(2)).prompt).toBe('Second {{ticket.ref}}\nwith more');
});

it('runs as many at once as a command agent declares, and no more', async () => {
  for (const prompt of ['a', 'b', 'c']) await world.api.createRun({ body: { agentProfile: 'pool', prompt } });
  const running = (titles) =>
    eventually(async () => {
      const { runs } = await world.api.listRuns({ query: { agentProfile: 'pool', status: 'running' } });
      expect(runs.map(({ title }) => title).sort()).toEqual(titles);
      return runs;
    });
  const cancel = ({ id }) => world.api.cancelRun({ path: { id } });
  const runs = await running(['a', 'b']);
  expect((await world.api.listQueue({ query: { agentProfile: 'pool' } })).requests).toMatchObject([
    { waitingFor: 'agent-busy' },
  ]);

  await cancel(runs.find(({ title }) => title === 'a'));
  await Promise.all((await running(['b', 'c'])).map(cancel));
  await running([]);
});

it('routes and deduplicates a posted event, and writes nothing for an item that no tracker has', async () => {
  const agent = world.agent();
  finishAtOnce();
  await world.api.saveRoute({
    body: aRoute('ops', agent.profile, { type: 'manual', guard: { refire: 'per-change' }, outcome: COMMENT }),
  });
  const post = (revision) =>
    world.api.createRun({ body: { event: { type: 'manual', projectId: 'ops', ref: 'deploy', revision } } });
  const completed = (count) =>
    eventually(async () => {
      const { runs } = await world.api.listRuns({ query: { projectId: 'ops', status: 'completed' } });
      expect(runs).toHaveLength(count);
      return runs;
    });

  expect((await post('a')).decision.outcome).toBe('dispatched');
  await completed(1);
  expect((await post('b')).decision.outcome).toBe('dispatched');
  const [{ id: runId }] = await completed(2);
  expect(await post('a')).toMatchObject({ requestId: null, decision: { reason: 'duplicate' } });
  expect((await world.api.listEffects({ query: { runId } })).effects).toEqual([]);
});
