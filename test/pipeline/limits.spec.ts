import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { aRoute, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld();

const setBudgets = (body) => world.api.saveBudgets({ body });
const pause = (body) => world.api.pause({ body });
const resume = (body) => world.api.resume({ body });
const release = ({ id }) => world.api.releaseRequest({ path: { id } });
const eventsOf = async (type, { profile }) =>
  (await world.api.listEvents({ query: { type } })).events.filter(({ decision }) =>
    new RegExp(`\\b${profile}\\b`).test(decision.detail),
  );
const shown = async ({ profile }) => (await world.api.listAgents()).agents.find((agent) => agent.profile === profile);

async function ask({ profile }, times = 1) {
  for (let count = 0; count < times; count++)
    await world.api.createRun({ body: { agentProfile: profile, prompt: 'Work' } });
}

const lineLike = ({ profile }, shapes) =>
  eventually(async () => {
    const { requests } = await world.api.listQueue({ query: { agentProfile: profile } });
    expect(requests).toMatchObject(shapes);
    return requests;
  });

afterEach(async () => {
  for (const { id } of (await world.api.listQueue()).requests) await world.api.dropRequest({ path: { id } });
  await setBudgets({});
  for (const { agentProfile, routeId } of (await world.api.listPauses()).pauses)
    await resume(agentProfile ? { agentProfile } : routeId ? { routeId } : { all: true });
});

describe('budgets', () => {
  it('has defaults, refuses a wrong document by path, and warns of a name that it does not know', async () => {
    expect((await world.api.getBudgets()).budgets).toEqual({ chainDepth: 5, itemRunsPerHour: 10 });
    await expect(setBudgets({ chainDepth: 0, agents: { a: { runsPerday: 1 } } })).rejects.toThrow(
      /chainDepth: must be at least 1.*agents\.a\.runsPerday: .*"runsPerDay"/,
    );
    const { warnings } = await setBudgets({ agents: { nobody: {}, 'agent-1': {} }, routes: { nothing: {} } });
    expect(warnings).toMatchObject([{ path: 'agents.nobody' }, { path: 'routes.nothing' }]);
  });

  it('stops two routes that relabel each other at the depth, and a release begins a new chain', async () => {
    await setBudgets({ chainDepth: 2 });
    const stage = await world.stage();
    for (const [from, to] of [
      ['ping', 'pong'],
      ['pong', 'ping'],
    ]) {
      const outcome = { labels: { add: [to], remove: [from] } };
      await stage.route({ match: labelAdded(from), guard: { refire: 'per-change' }, outcome });
    }
    world.hermes.behaviour = (run) => run.complete('Done.');
    stage.repo.openIssue({ title: 'Rally', labels: ['ping'] });
    const [held] = await stage.queueLike([
      { heldFor: 'chain-depth', reason: expect.stringMatching(/loop.* 3 .* is 2/) },
    ]);
    expect(stage.agent.runs()).toHaveLength(2);

    await release(held);
    await stage.agent.run(4);
    await stage.queueLike([{ heldFor: 'chain-depth' }]);
    expect(stage.agent.runs()).toHaveLength(4);
  });

  it("holds an item's runs past its hourly cap, unclaimed, and no other item's", async () => {
    await setBudgets({ itemRunsPerHour: 1 });
    const stage = await world.stage();
    await stage.route({ match: labelled('go'), guard: { refire: 'per-change' } });
    world.hermes.behaviour = (run) => run.complete('Done.');
    const issue = stage.repo.openIssue({ title: 'Busy', labels: ['go'] });
    await stage.runLike({ status: 'completed' });
    await stage.settle();
    issue.edit({ title: 'Busier' });
    const reason = 'the item has had 1 run in the last hour, and itemRunsPerHour is 1';
    const [held] = await stage.queueLike([{ heldFor: 'item-rate', reason }]);
    expect(await stage.events({ type: 'request.held' })).toMatchObject([{ decision: { detail: reason } }]);

    stage.repo.openIssue({ title: 'Quiet', labels: ['go'] });
    await stage.runLike({ title: 'Quiet' }, 2);
    await release(held);
    await stage.runLike({ title: 'Busier', status: 'completed' }, 3);
  });

  it.each([
    [{ runsPerDay: 2 }, '2 runs in 24 hours, and its runsPerDay is 2'],
    [{ tokensPerDay: 1500 }, '2,000 tokens in 24 hours, and its tokensPerDay is 1,500'],
    [{ dollarsPerDay: 0.5 }, '$0.50 in 24 hours, and its dollarsPerDay is $0.50'],
  ])('holds an agent at %j, and a release lets one request through', async (caps, figures) => {
    const agent = world.agent();
    await setBudgets({ agents: { [agent.profile]: caps } });
    const spend = { usage: { input_tokens: 900, output_tokens: 100 }, costUsd: 0.25 };
    world.hermes.behaviour = (run) => run.complete('Done.', spend);
    await ask(agent, 4);
    const held = { heldFor: 'budget', reason: `the agent "${agent.profile}" has used ${figures}` };
    const [first, second] = await lineLike(agent, [held, held]);
    const used = { scope: 'agent', name: agent.profile, runs: 2, tokens: 2000, dollars: 0.5 };
    expect((await world.api.getBudgets()).used).toContainEqual(used);

    await release(first);
    await agent.run(3);
    await lineLike(agent, [{ id: second.id, status: 'held' }]);
  });

  it("holds a route at its cap, and not its agent's other work", async () => {
    const stage = await world.stage();
    const { id } = await stage.route({ match: labelled('go') });
    await setBudgets({ routes: { [id]: { runsPerDay: 1 } } });
    world.hermes.behaviour = (run) => run.complete('Done.');
    for (const title of ['One', 'Two']) stage.repo.openIssue({ title, labels: ['go'] });
    await stage.queueLike([{ heldFor: 'budget', reason: expect.stringContaining(`the route "${id}" has used 1 run`) }]);
    await ask(stage.agent);
    await stage.agent.run(2);
  });

  itWithClock('forgets what is older than 24 hours', async () => {
    const agent = world.agent();
    await setBudgets({ agents: { [agent.profile]: { runsPerDay: 1, tokensPerDay: 1 } } });
    await ask(agent);
    (await agent.run()).complete('Done.', { usage: { input_tokens: 5 } });
    await eventually(async () => expect((await shown(agent)).status).toBe('idle'));
    await world.product.advance(25 * 3_600_000);
    await ask(agent);
    await agent.run(2);
  });
});

describe('pauses', () => {
  it("lets a paused agent's run finish, and keeps its line until it is resumed", async () => {
    const agent = world.agent();
    await ask(agent, 2);
    const run = await agent.run();
    const target = { agentProfile: agent.profile };
    const { pauses } = await pause({ ...target, reason: 'upgrading' });
    expect(await pause(target)).toEqual({ changed: false, pauses });
    expect(await shown(agent)).toMatchObject({ status: 'busy', pause: { scope: 'agent', reason: 'upgrading' } });
    run.complete('Done.');
    await eventually(async () => expect((await shown(agent)).status).toBe('paused'));
    const reason = `PARALLAX_ADMIN_KEY paused the agent "${agent.profile}": upgrading`;
    await lineLike(agent, [{ status: 'waiting', waitingFor: 'agent-paused', reason }]);
    expect(await eventsOf('agent.paused', agent)).toMatchObject([{ decision: { detail: reason } }]);

    // Lifting the wider pause leaves the agent's own.
    await pause({ all: true });
    await lineLike(agent, [{ waitingFor: 'all-paused' }]);
    expect(await resume({ all: true })).toEqual({ changed: true, pauses });
    expect(agent.runs()).toHaveLength(1);
    await resume(target);
    await agent.run(2);
    expect(await eventsOf('agent.resumed', agent)).toHaveLength(1);
  });

  it("passes over a paused route's requests, and loses none", async () => {
    const stage = await world.stage();
    const { id: routeId } = await stage.route({ match: labelAdded('first'), priority: 9 });
    await stage.route({ match: labelAdded('second') });
    world.hermes.behaviour = (run) => run.complete('Done.');
    await pause({ routeId });
    for (const title of ['first', 'second']) stage.repo.openIssue({ title, labels: [title] });
    await stage.runLike({ title: 'second', status: 'completed' });
    const { name } = (await world.api.getRoute({ path: { id: routeId } })).route;
    const reason = `PARALLAX_ADMIN_KEY paused the route "${name}"`;
    await stage.queueLike([{ title: 'first', waitingFor: 'route-paused', reason: expect.stringContaining(reason) }]);
    await resume({ routeId });
    await stage.runLike({ title: 'first', status: 'completed' }, 2);
  });

  it.each([
    [{ agentProfile: 'nobody' }, 404],
    [{ routeId: 'nothing' }, 404],
    [undefined, 400],
    [{ all: false }, 400],
    [{ all: true, agentProfile: 'agent-1' }, 400],
  ])('answers %j with %i', async (body, status) => {
    for (const path of ['/v1/pause', '/v1/resume']) {
      expect((await world.product.http('POST', path, { body })).status).toBe(status);
    }
  });
});

describe('rests', () => {
  const secondsLeft = async (agent) => (new Date((await shown(agent)).rest.until) - Date.now()) / 1000;

  it('rests after three failures in a row, which a success resets and a cancel does not', async () => {
    const agent = world.agent();
    await ask(agent, 8);
    for (const [index, ending] of ['fail', 'fail', 'complete', 'fail', 'fail', 'cancel', 'fail'].entries()) {
      const run = await agent.run(index + 1);
      if (ending === 'cancel') await world.api.cancelRun({ path: { id: (await shown(agent)).currentRunId } });
      else run[ending]('Boom');
    }
    const reason = expect.stringMatching(/rests until .* 3 failures in a row .*Boom/);
    await lineLike(agent, [{ waitingFor: 'agent-resting', reason }]);
    expect((await shown(agent)).status).toBe('resting');
    expect(await secondsLeft(agent)).toBeCloseTo(60, -1.5);
    expect(await eventsOf('agent.resting', agent)).toMatchObject([{ decision: { detail: reason } }]);
    await eventually(() => expect(world.product.log).toContain(`${agent.profile} rests until`));

    expect(await resume({ agentProfile: agent.profile })).toMatchObject({ changed: true });
    await agent.run(8);
  });

  itWithClock('rests at once on a quota error, then tries one run, and doubles the rest if that fails', async () => {
    const agent = world.agent();
    await ask(agent);
    for (const [index, seconds] of [900, 1800].entries()) {
      (await agent.run(index + 1)).fail('You exceeded your current quota');
      await eventually(async () => expect(await secondsLeft(agent)).toBeCloseTo(seconds, -2));
      await world.product.advance(seconds * 1000);
      await ask(agent);
    }
    const trial = await agent.run(3);
    await ask(agent);
    await lineLike(agent, [{ waitingFor: 'agent-resting', reason: expect.stringContaining('one run at a time') }]);
    trial.complete('Done.');
    await agent.run(4);
    expect((await shown(agent)).rest).toBeNull();
  });
});

it('keeps pauses and rests over a restart, and the caps of a config file that has lost its budgets', async () => {
  const { api, product } = world;
  const [away, broke] = [world.agent(), world.agent()];
  const routes = [aRoute('shop', away.profile, { id: 'filed' })];
  await world.configure({ routes, budgets: { chainDepth: 3 } });
  expect(await api.getBudgets()).toMatchObject({ budgets: { chainDepth: 3 }, managedBy: 'config' });
  await expect(api.saveBudgets({ body: { chainDepth: 3 } })).rejects.toMatchObject({ status: 409 });
  await api.pause({ body: { routeId: 'filed' } });
  const { pauses } = await api.pause({ body: { agentProfile: away.profile } });
  world.hermes.behaviour = (run) => run.fail('Insufficient credits');
  await ask(away);
  await ask(broke, 2);
  await lineLike(broke, [{ waitingFor: 'agent-resting' }]);

  await product.stop();
  product.writeConfig({ agents: world.agents.filter(({ profile }) => profile !== away.profile), routes });
  await product.start();
  expect((await api.listPauses()).pauses).toEqual(pauses);
  await lineLike(away, [{ waitingFor: 'agent-paused' }]);
  await lineLike(broke, [{ waitingFor: 'agent-resting' }]);
  expect(await api.getBudgets()).toMatchObject({ budgets: { chainDepth: 3 }, managedBy: 'api' });
});
