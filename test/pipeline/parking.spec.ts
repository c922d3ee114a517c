import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';
import { agentStep, Workflows } from '../workflows/workflow-driver.js';

const world = useWorld({ idleAgents: 12 });
const TITLE = '{{ticket.title}}';
const finishAtOnce = () => (world.hermes.behaviour = (run) => run.complete('Done.'));
const titles = ({ agent }) => agent.runs().map(({ prompt }) => prompt.split('\n')[0]);
const ran = (stage, expected) => eventually(() => expect(titles(stage).sort()).toEqual(expected));
const pause = ({ agent }) => world.api.pause({ body: { agentProfile: agent.profile } });
const resume = ({ agent }) => world.api.resume({ body: { agentProfile: agent.profile } });
const save = (route) => world.api.saveRoute({ body: route });
const parked = (reason) => ({ status: 'parked', waitingFor: 'parked', reason: expect.stringContaining(reason) });

describe('parked work', () => {
  it('keeps its place and its hold while its route is switched off and on', async () => {
    const stage = await world.stage({
      seed: (repo) => Array.from({ length: 11 }, () => repo.openIssue({ title: 'Old', labels: ['old'] })),
    });
    finishAtOnce();
    const backlog = await stage.route({ match: labelled('old') });
    const fresh = await stage.route({ match: labelAdded('go'), prompt: TITLE });
    const held = await stage.queueLike(Array(11).fill({ status: 'held' }));
    await world.api.dropRequest({ path: { id: held[0].id } });
    await pause(stage);
    const issue = stage.repo.openIssue({ title: 'Fresh', labels: ['go'] });
    const before = await stage.queueLike([...Array(10).fill({ status: 'held' }), { status: 'waiting' }]);

    for (const route of [backlog, fresh]) await save({ ...route, enabled: false });
    await resume(stage);
    await stage.settle();
    expect(await stage.queue()).toMatchObject(before.map(({ id }) => ({ id, ...parked('switched off') })));
    expect(await world.api.listQueue({ query: { status: 'held' } })).toMatchObject({
      requests: [],
      held: 0,
      parked: 11,
    });
    expect(await world.api.releaseRequests()).toEqual({ released: 0 });
    const { items } = await world.api.explain({ query: { ref: `acme/${stage.id}#${issue.number}` } });
    expect(items[0].routes.find(({ routeId }) => routeId === fresh.id).obstacles[0].code).toBe('parked');

    for (const route of [backlog, fresh]) await save(route);
    await ran(stage, ['Fresh']);
    await stage.settle();
    expect(await stage.queue()).toMatchObject(held.slice(1).map(({ id }) => ({ id, status: 'held' })));
  });

  it('goes on when its project is put back, with what happened meanwhile, and repeats nothing', async () => {
    const stage = await world.stage({ webhook: false });
    await stage.route({ match: labelAdded('go'), prompt: TITLE, outcome: COMMENT });
    await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: '{{comment.args}}' });
    const [running, , closing] = ['Running', 'Waiting', 'Closing'].map((title) =>
      stage.repo.openIssue({ title, labels: ['go'] }),
    );
    const quiet = stage.repo.openIssue({ title: 'Labelled meanwhile' });
    await stage.settle();
    const run = await stage.agent.run();

    await world.api.deleteProject({ path: { id: stage.id } });
    finishAtOnce();
    run.complete('Done.');
    await stage.runLike({ status: 'completed' });
    quiet.addLabel('go');
    quiet.comment('/fix Asked meanwhile');
    closing.close();
    expect(await stage.queue()).toMatchObject(Array(2).fill(parked('project was removed')));

    await stage.save();
    await ran(stage, ['Asked meanwhile', 'Labelled meanwhile', 'Running', 'Waiting']);
    await hasLabels(running, ['go', 'parallax:done']);
    await stage.settle();
    expect([running.comments.length, titles(stage).length, await stage.queue()]).toEqual([1, 4, []]);
  });

  it('goes on when its route is put back, with the labels and comments that the route missed', async () => {
    const stage = await world.stage({ webhook: false });
    finishAtOnce();
    const routes = [
      await stage.route({ match: labelAdded('go'), prompt: TITLE }),
      await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: '{{comment.args}}' }),
    ];
    const done = stage.repo.openIssue({ title: 'Answered' });
    done.comment('/fix Before');
    await stage.settle();
    await ran(stage, ['Before']);
    await pause(stage);
    world.github.addUser('passer-by', { role: 'read' });
    stage.repo.openIssue({ title: 'Waiting', labels: ['go'] });
    const strangers = stage.repo.openIssue({ title: "A stranger's", labels: ['go'], by: 'passer-by' });
    await stage.settle();

    for (const { id } of routes) await world.api.deleteRoute({ path: { id } });
    await resume(stage);
    stage.repo.openIssue({ title: 'Missed', labels: ['go'] });
    const undone = stage.repo.openIssue({ title: 'Undone', labels: ['go'] });
    stage.repo.openIssue({ title: 'Commented on' }).comment('/fix Meanwhile');
    strangers.edit({ body: 'Edited' }, 'passer-by');
    await stage.settle();
    undone.removeLabel('go');
    await stage.settle();
    expect(await stage.queue()).toMatchObject(Array(2).fill(parked('route was removed')));

    for (const route of routes) await save(route);
    await ran(stage, ['Before', 'Meanwhile', 'Missed', 'Waiting']);
    await stage.settle();
    expect([titles(stage).length, await stage.queue()]).toMatchObject([4, [{ heldFor: 'untrusted', status: 'held' }]]);
  });

  it('includes the first step of a workflow that a route has started', async () => {
    const stage = await world.stage();
    finishAtOnce();
    const flows = new Workflows(world.api);
    const workflowId = await flows.save({ steps: [agentStep('work', stage.agent)] });
    const route = await stage.route({ match: labelAdded('go'), target: { workflowId } });
    await pause(stage);
    stage.repo.openIssue({ title: 'Staged', labels: ['go'] });
    await stage.queueLike([{ waitingFor: 'agent-paused' }]);

    await save({ ...route, enabled: false });
    await resume(stage);
    await stage.queueLike([parked('switched off')]);
    await save(route);
    await flows.runsLike(workflowId, [{ status: 'completed' }]);
    await flows.removeAll();
  });

  it('is checked only once its project is back', async () => {
    const stage = await world.stage();
    await stage.route({ match: labelled('go'), execution: { verify: ['pull-request'] } });
    stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
    const run = await stage.agent.run();
    await world.api.deleteProject({ path: { id: stage.id } });
    run.complete(`See PR #${stage.repo.openPull({ title: 'Cart', by: stage.agent.login }).number}.`);
    await stage.runLike({ endedAt: null, statusReason: expect.stringContaining('to be put back') });

    await stage.save();
    await stage.runLike({ status: 'completed', verdict: 'verified' });
  });

  it.each([
    ['a new name and no id', {}, {}, { markers: false, refire: 'once' }],
    ['a new name and its id', { id: 'same' }, { id: 'same' }, { refire: 'per-change' }],
    ['a new id and a new prompt', { id: 'old' }, { id: 'new', prompt: `${TITLE}\nPlease.` }, { refire: 'per-change' }],
  ])('follows a route that gets %s, as do its claims, drops, pause and cap', async (_, was, now, guard) => {
    const stage = await world.stage();
    finishAtOnce();
    const routeOf = (name, fields) =>
      aRoute(stage.id, stage.agent.profile, { name, match: labelled('go'), prompt: TITLE, guard, ...fields });
    const [{ id }] = (await world.api.applyConfig({ body: { routes: [routeOf('First', was)] } })).added;
    stage.repo.openIssue({ title: 'Done', labels: ['go'] });
    await stage.runLike({ status: 'completed' });
    await stage.settle();
    await world.api.pause({ body: { routeId: id } });
    await world.api.saveBudgets({ body: { routes: { [id]: { runsPerDay: 2 } } } });
    // One at a time, because webhooks that are sent together may arrive in any order.
    const queued = [];
    for (const title of ['Dropped', 'Waiting', 'Over the cap']) {
      stage.repo.openIssue({ title, labels: ['go'] });
      queued.push({ title });
      await stage.queueLike(queued);
    }
    const [dropped] = await stage.queue();
    await world.api.dropRequest({ path: { id: dropped.id } });

    await world.api.applyConfig({ body: { routes: [routeOf('Second', now)], prune: true } });
    await stage.settle();
    const [{ routeId }] = await stage.queueLike(Array(2).fill({ waitingFor: 'route-paused' }));
    await world.api.resume({ body: { routeId } });
    await stage.queueLike([{ title: 'Over the cap', heldFor: 'budget' }]);
    await ran(stage, ['Done', 'Waiting']);
    await world.api.saveBudgets({ body: {} });
    await world.api.deleteRoute({ path: { id: routeId } });
  });
});
