import { SettableClock } from '#apps/drill';
import { eventually } from '../support/eventually.js';
import { Product } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, COMMENT, hasLabels, labelAdded, useWorld } from '../support/world.js';

// The embedded database shares the product's clock. A Postgres or a Redis keeps the true one, as on another machine.
const HOUR_MS = 3_600_000;
const clock = new SettableClock(scratchFolder());
const world = useWorld({
  product: Product,
  idleAgents: 12,
  agents: [{ profile: 'sleeper', executor: 'command', command: ['sleep', '600'] }],
  env: { ...clock.env, PARALLAX_OVERDUE_SECONDS: '3' },
});

const runLike = (id, shape) =>
  eventually(async () => expect((await world.api.getRun({ path: { id } })).run).toMatchObject(shape));

async function begin(agentProfile, timeoutSeconds) {
  const { queued } = await world.api.createRun({ body: { agentProfile, prompt: 'Go.', timeoutSeconds } });
  return eventually(async () => {
    const { runId } = (await world.api.getRequest({ path: { id: queued } })).request;
    expect((await world.api.getRun({ path: { id: runId } })).run.startedAt).not.toBeNull();
    return runId;
  });
}

/** Resolves once the agent has had two more runs than it has now. */
async function goesOn(agent) {
  await agent.run(agent.runs().length + 2);
}

it.each([
  ['back', () => clock.move(-HOUR_MS)],
  [
    'back while Parallax is down',
    async () => {
      await world.product.kill();
      clock.move(-HOUR_MS);
      await world.product.start();
    },
  ],
  ['forward', () => clock.move(2 * HOUR_MS)],
])('goes on polling, writing and keeping schedules when the clock is set %s', async (_, set) => {
  world.hermes.behaviour = (run) => run.complete('Done.');
  const stage = await world.stage({ webhook: false, project: { pollSeconds: 1 } });
  await stage.route({ match: labelAdded('go'), outcome: COMMENT });
  const [scheduled, standing] = [world.agent(), world.agent()];
  const trigger = { type: 'schedule', projectId: 'ops', everyMinutes: 0.03 };
  const { route } = await world.api.saveRoute({ body: aRoute('ops', scheduled.profile, { trigger }) });
  const card = { title: 'Sweep', assignee: { agent: standing.profile }, standing: { everyMinutes: 0.01, maxRuns: 50 } };
  const { number } = (await world.api.createCard({ body: card })).card;

  const outage = world.github.faults.add({ method: 'POST', path: '/comments', status: 502, times: Infinity });
  const before = stage.repo.openIssue({ title: 'Before', labels: ['go'] });
  await eventually(() => expect(outage.hits).toBeGreaterThan(0));
  await Promise.all([scheduled.run(), standing.run()]);
  await set();
  world.github.faults.clear();

  const polls = () => world.github.requests.filter(({ path }) => path.endsWith(`/${stage.repo.id}/issues`)).length;
  const pollsBefore = polls();
  await eventually(() => expect(polls()).toBeGreaterThan(pollsBefore + 2));
  const after = stage.repo.openIssue({ title: 'After', labels: ['go'] });
  await Promise.all([
    goesOn(scheduled),
    goesOn(standing),
    ...[before, after].map((item) => hasLabels(item, ['go', 'parallax:done'])),
  ]);
  expect([before.comments.length, after.comments.length, stage.agent.runs().length]).toEqual([1, 1, 2]);
  await world.api.deleteRoute({ path: { id: route.id } });
  await world.api.archiveCard({ path: { id: String(number) } });
});

it('ends a run at its timeout although the clock was set back', async () => {
  const ids = await Promise.all([begin(world.agent().profile, 4), begin('sleeper', 4)]);
  clock.move(-HOUR_MS);
  for (const id of ids) await runLike(id, { status: 'failed', error: expect.stringContaining('timed out') });
});

it('lets a run and its approval have their time although the clock was set forward', async () => {
  const agent = world.agent();
  const id = await begin(agent.profile, 600);
  const run = await agent.run();
  const polledAgain = async () => {
    const polls = () => world.hermes.requests.filter(({ path }) => path.endsWith(run.id)).length;
    const before = polls();
    await eventually(() => expect(polls()).toBeGreaterThan(before + 1));
  };
  clock.move(HOUR_MS);
  await polledAgain();
  const choice = run.requestApproval({ command: 'rm -rf build' });
  await runLike(id, { status: 'awaiting_approval' });
  clock.move(HOUR_MS);
  await polledAgain();
  await world.api.answerApproval({ path: { id }, body: { choice: 'once' } });
  expect(await choice).toBe('once');
  run.complete('Done.');
  await runLike(id, { status: 'completed' });
});

it('raises an alert for a poll that is overdue, with its cause, and clears it', async () => {
  const stage = await world.stage({ webhook: false, project: { pollSeconds: 1 } });
  const overdue = async () =>
    (await world.api.listAlerts()).alerts.filter(({ subject }) => subject === `poll:${stage.id}`);
  world.github.faults.add({ path: `${stage.id}/issues`, status: 502, times: Infinity });
  await eventually(async () =>
    expect(await overdue()).toMatchObject([
      { type: 'schedule.overdue', title: `The poll of ${stage.id} is overdue`, detail: expect.stringContaining('502') },
    ]),
  );
  world.github.faults.clear();
  await eventually(async () => expect(await overdue()).toEqual([]));
});
