// What follows when a run starts and when it ends. apps/server/src/hooks.ts is the code that says so.
import { DiscoveryService } from '@nestjs/core';
import { Hook } from '#platform/events';
import { tableOf, to } from '../board/table.js';
import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelled, latch, useWorld } from '../support/world.js';
import { agentStep, noteStep, Workflows } from '../workflows/workflow-driver.js';

const world = useWorld({ idleAgents: 17 });
const board = tableOf(() => world.api);

/** The types of the events that the run caused, in the order in which they were logged. */
async function eventsOf(runId) {
  const { events } = await world.api.listEvents({ query: { limit: 200 } });
  return events.flatMap(({ causeRunId, type }) => (causeRunId === runId ? type : [])).reverse();
}

const writesOf = async (runId) =>
  (await world.api.listEffects({ query: { runId } })).effects.map(({ kind }) => kind).reverse();

const runsOf = async ({ profile }) => (await world.api.listRuns({ query: { agentProfile: profile } })).runs.reverse();

async function metric(name) {
  const { body } = await world.product.http('GET', '/metrics');
  const line = body.split('\n').find((line) => line.startsWith(`parallax_${name} `));
  return Number(line?.split(' ').at(-1) ?? 0);
}

/** A route's run that its agent is working on, with every kind of write in its outcome. */
async function routedRun() {
  const stage = await world.stage();
  await stage.route({
    match: labelled('go'),
    outcome: { ...COMMENT, labels: { add: ['shipped'] }, onFailure: { labels: { add: ['broken'] } } },
  });
  const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'] });
  const work = await stage.agent.run();
  const { id } = await stage.runLike({ status: 'running' });
  await hasLabels(issue, ['go', 'parallax:in-progress']);
  await stage.settle();
  return { stage, issue, work, id };
}

const ENDS = [
  {
    status: 'completed',
    end: (work) => work.complete('All done.'),
    writes: ['comment', 'labels', 'marker'],
    labels: ['go', 'shipped', 'parallax:done'],
    column: 'review',
    answer: /^All done\.$/,
  },
  {
    status: 'failed',
    end: (work) => work.fail('No disk'),
    writes: ['comment', 'labels', 'marker'],
    labels: ['go', 'broken', 'parallax:failed'],
    column: 'review',
    answer: /failed: .*No disk/,
  },
  {
    status: 'canceled',
    end: (_work, id) => world.api.cancelRun({ path: { id } }),
    writes: ['marker'],
    labels: ['go'],
    column: 'todo',
    answer: /was canceled\.$/,
  },
];

it('at its start, a run claims its item, is logged and counted, and plans only the marker', async () => {
  const waits = await metric('run_wait_seconds_count');
  const { stage, work, id } = await routedRun();
  expect((await eventsOf(id)).filter((type) => type.startsWith('run.'))).toEqual(['run.queued', 'run.started']);
  expect(await writesOf(id)).toEqual(['marker']);
  expect(await metric('run_wait_seconds_count')).toBe(waits + 1);
  expect(await stage.queue()).toEqual([]);
  work.complete('Done.');
  await stage.runLike({ status: 'completed' });
  await stage.settle();
});

describe.each(ENDS)('when a run has $status', ({ status, end, writes, labels, column, answer }) => {
  it('its agent takes the next request at once, its writes land with the marker last, and it is counted', async () => {
    const { stage, issue, work, id } = await routedRun();
    const counted = await metric(`runs_total{status="${status}"}`);
    await world.api.createRun({ body: { agentProfile: stage.agent.profile, prompt: 'Next in line' } });
    await world.product.drain();
    expect(stage.agent.runs()).toHaveLength(1);
    const tracker = latch();
    const firstWrite = writes[0] === 'comment' ? { method: 'POST', path: '/comments' } : { method: 'DELETE' };
    world.github.faults.add({ ...firstWrite, holdRequest: tracker.opened });

    await end(work, id);
    const next = await stage.agent.run(2);
    expect(await writesOf(id)).toEqual(['marker', ...writes]);
    expect(issue).toMatchObject({ labels: ['go', 'parallax:in-progress'], comments: [] });
    expect(await metric(`runs_total{status="${status}"}`)).toBe(counted + 1);

    tracker.open();
    await hasLabels(issue, labels);
    expect(issue.comments).toHaveLength(writes.includes('comment') ? 1 : 0);
    await stage.settle();
    expect(await stage.runs()).toMatchObject([{ status }]);
    next.complete('Done.');
    await eventually(async () => expect((await runsOf(stage.agent))[1].status).toBe('completed'));
  });

  it('its item is read again, though no webhook or poll asks for that', async () => {
    const stage = await world.stage({ webhook: false });
    await stage.route({ match: labelled('go'), guard: { refire: 'once', markers: false } });
    const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'] });
    await stage.poll();
    const work = await stage.agent.run();
    const { id } = await stage.runLike({ status: 'running' });
    issue.addLabel('unseen');
    await end(work, id);
    await eventually(async () => {
      const { items } = await world.api.listProjectItems({ path: { id: stage.id }, query: { search: 'unseen' } });
      expect(items).toHaveLength(1);
    });
  });

  it('its card gets the result, after the event of the end', async () => {
    const agent = world.agent();
    const card = await board.add('A card', to(agent));
    const work = await agent.run();
    const { runId } = await board.becomes(card, { column: 'doing' });
    await end(work, runId);
    await board.becomes(card, { column, lastResult: status });
    const ending = [`run.${status}`, 'card.finished'];
    expect((await eventsOf(runId)).filter((type) => ending.includes(type))).toEqual(ending);
  });

  it('the channel that asked for it is answered', async () => {
    const agent = world.agent();
    const values = { PROJECT_ID: 'board', AGENT_PROFILE: agent.profile };
    const { route } = await world.api.fillRouteTemplate({ path: { id: 'channel-mention' }, body: { values } });
    await world.api.saveRoute({ body: route });
    const path = { name: status };
    await world.api.sendMessage({ path, body: { body: `@${agent.profile} hello` } });
    const work = await agent.run();
    await end(work, (await runsOf(agent))[0].id);
    await eventually(async () => expect(await runsOf(agent)).toMatchObject([{ status }]));
    expect((await world.api.listMessages({ path })).messages[1].body).toMatch(answer);
  });

  it('the workflow that it is a step of follows, and one that listens for its end starts', async () => {
    const [agent, flows] = [world.agent(), new Workflows(world.api)];
    const listener = await flows.save({
      trigger: { type: 'event', event: `run.${status}` },
      steps: [noteStep('heard', 'Heard')],
    });
    const workflowRunId = await flows.run({ steps: [agentStep('work', agent)] });
    const work = await agent.run();
    const [{ id }] = await runsOf(agent);
    await end(work, id);
    await flows.like(workflowRunId, { status });
    await eventually(async () => expect(await eventsOf(id)).toContain(`run.${status}`));
    await eventually(async () => {
      const { events } = await world.api.listEvents({ query: { type: `run.${status}`, limit: 1 } });
      expect(await flows.runsOf(listener)).toContainEqual(
        expect.objectContaining({ startedBy: `event ${events[0].id}` }),
      );
    });
    await flows.removeAll();
  });
});

it('rests an agent in the transaction that fails its run, so that its line starts nothing', async () => {
  const agent = world.agent();
  for (const prompt of ['First', 'Second'])
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt } });
  (await agent.run()).fail('You exceeded your current quota');
  await eventually(async () => expect(await runsOf(agent)).toMatchObject([{ status: 'failed' }]));
  await world.product.drain();
  const runs = await runsOf(agent);
  expect(runs).toHaveLength(1);
  expect((await eventsOf(runs[0].id)).slice(-2)).toEqual(['run.failed', 'agent.resting']);
});

it('gives every hook its subscribers', () => {
  const hooks = world.product
    .get(DiscoveryService)
    .getProviders()
    .flatMap(({ name, instance }) =>
      Object.entries(instance ?? {}).map(([key, hook]) => [`${String(name)}.${key}`, hook]),
    )
    .filter(([, hook]) => hook instanceof Hook);
  expect(hooks.map(([name]) => name)).toContain('RunLifecycle.ended');
  expect(hooks.filter(([, hook]) => !hook.hasSubscribers)).toEqual([]);
});
