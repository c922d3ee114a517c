import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { AGENT_TOOLS } from '#rules';
import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { scratchFolder } from '../support/storage.js';
import { useWorld } from '../support/world.js';

const ORCHESTRATOR = fileURLToPath(new URL('../support/fake-agents/orchestrator.js', import.meta.url));
const world = useWorld({
  idleAgents: 12,
  agents: [{ profile: 'planner', executor: 'command', command: [process.execPath, ORCHESTRATOR] }],
});

const clientOf = (apiKey) => createParallax({ baseUrl: world.product.url, apiKey });
const cardOf = async (number) => (await world.api.getCard({ path: { id: String(number) } })).card;
const addCard = async (body) => (await world.api.createCard({ body: { title: 'A card', ...body } })).card;
const on = ({ number }, body = undefined) => ({ path: { id: String(number) }, body });
const refusal = (call) => call.then(() => 'allowed').catch(({ code }) => code);

/** An agent that has its own key, as one in Hermes does. */
async function keyedAgent() {
  const agent = world.agent();
  const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: agent.profile } });
  return { ...agent, key, api: clientOf(key) };
}

async function connect(key) {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/v1/agent/mcp', world.product.url), { requestInit }));
  const call = async (name, input = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
    return JSON.parse(content[0].text);
  };
  return { client, call };
}

/** The test plays the runner, and so sees each run's key. */
async function ownRunner(concurrency = 1) {
  const api = clientOf((await world.api.createKey({ body: { scope: 'runner' } })).key);
  const runnerId = `rnr_${randomBytes(10).toString('hex')}`;
  const profile = `own-${runnerId.slice(-6)}`;
  const agents = [{ profile, executor: 'command', concurrency, enabled: true }];
  await api.runnerHello({ body: { runnerId, name: profile, holding: [], agents } });
  const holding = [];
  const poll = async () => (await api.runnerPoll({ body: { runnerId, holding, waitSeconds: 20 } })).assignments[0];
  async function start(fields = {}) {
    const card = await addCard({ assignee: { agent: profile }, ...fields });
    return { card, ...(await next()) };
  }
  async function next() {
    const { runId, runKey } = await poll();
    // An assignment that is not acknowledged comes again.
    expect(await poll()).toMatchObject({ runId, runKey: expect.stringMatching(/^prx_run_[0-9a-f]{48}$/) });
    expect((await poll()).runKey).toBe(runKey);
    holding.push({ runId, controlsSeen: 0 });
    const end = (output = 'Done.') => {
      const result = { status: 'completed', output, endedAt: new Date().toISOString() };
      return api.runnerReport({ path: { id: runId }, body: { runnerId, result } });
    };
    return { runId, runKey, end, api: clientOf(runKey) };
  }
  return { profile, start, next };
}

it("lets the MCP SDK's client open a card with a run's key, and refuses it once the run has ended", async () => {
  const runner = await ownRunner();
  const { card, runId, runKey, end, api } = await runner.start();
  const { client, call } = await connect(runKey);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(AGENT_TOOLS);
  expect(await call('whoami')).toMatchObject({ runId, profile: runner.profile, card: { number: card.number } });

  const opened = await call('open_card', { title: 'Next', body: `Use ${runKey}`, parents: [card.number] });
  expect(await cardOf(opened.card.number)).toMatchObject({
    author: runner.profile,
    body: 'Use [secret]',
    blocked: true,
    history: [{ type: 'card.opened', runId }],
  });
  await expect(call('move_card', { card: opened.card.number, column: 'done' })).rejects.toThrow(/Only a person/);
  await expect(call('open_card', { title: 'Ship', lane: { push: true } })).rejects.toThrow(/lane/);
  const forged = runKey.slice(0, -1) + (runKey.endsWith('0') ? '1' : '0');
  expect(await refusal(clientOf(forged).agentWhoAmI())).toBe('invalid_key');
  expect(await refusal(api.listGates())).toBe('wrong_scope');

  await end(`My key was ${runKey}`);
  await expect(call('open_card', { title: 'Too late' })).rejects.toMatchObject({ code: 401 });
  expect(await refusal(api.agentWhoAmI())).toBe('run_ended');
  expect((await cardOf(card.number)).comments).toMatchObject([{ body: 'My key was [secret]' }]);
  expect(world.product.log).not.toContain(runKey);
  await client.close();
});

it("ends a run's key when its work goes to be judged, and makes an agent's key name one run or say why not", async () => {
  const [runner, reviewer] = [await ownRunner(2), world.agent()];
  const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: runner.profile } });
  const { client, call } = await connect(key);
  await expect(call('whoami')).rejects.toThrow(/has no run now/);
  const first = await runner.start({ execution: { reviewer: reviewer.profile } });
  const second = await runner.start();
  await expect(call('whoami')).rejects.toThrow(/has 2 runs now/);

  await first.end();
  const review = await reviewer.run();
  expect(await refusal(first.api.agentWhoAmI())).toBe('run_ended');
  expect(await call('whoami')).toMatchObject({ runId: second.runId });
  review.complete('PARALLAX_SUMMARY: PASS');
  await Promise.all([second.end(), client.close()]);
});

it("keeps an agent from widening its own terms, or stopping another's work, through a card", async () => {
  const [runner, other] = [await ownRunner(), world.agent()];
  const assignee = { agent: other.profile };
  const [running, waiting] = [await addCard({ assignee }), await addCard({ assignee })];
  const pushing = await addCard({ assignee, column: 'review', execution: { lane: { push: true } } });
  const [done, loose] = [await addCard({ column: 'done' }), await addCard({})];
  const work = await other.run();
  const execution = { verify: ['claims'], contract: { maxTurns: 3 }, lane: { repository: 'shop', readOnly: true } };
  const { api, card, end } = await runner.start({ execution });

  const move = (which, column) => refusal(api.agentMoveCard(on(which, { column })));
  expect([
    await move(running, 'review'),
    await move(card, 'review'),
    await move(waiting, 'review'),
    await move(pushing, 'todo'),
    await move(done, 'todo'),
    await move(loose, 'review'),
  ]).toEqual(['card_is_running', 'card_is_running', 'card_is_waiting', 'needs_a_person', 'needs_a_person', 'allowed']);

  const termsFor = async (name) => {
    const body = { title: 'More', assignee: name, parents: [card.number], verify: ['diff'] };
    return (await cardOf((await api.agentOpenCard({ body })).card.number)).execution;
  };
  const verify = ['claims', 'diff'];
  expect(await termsFor(runner.profile.toUpperCase())).toEqual({ ...execution, verify });
  expect(await termsFor(other.profile)).toEqual({ verify, lane: { repository: 'shop' } });

  await world.api.archiveCard(on(waiting));
  expect(work.active).toBe(true);
  work.complete('Done.');
  await end();
});

it('bounds what one run may make, also when it asks all at once', async () => {
  const { api, end } = await (await ownRunner()).start();
  const tally = async (times, call) => (await Promise.all(Array.from({ length: times }, () => refusal(call())))).sort();
  const overBy2 = (most) => ['allowance_spent', 'allowance_spent', ...Array(most).fill('allowed')];
  expect(await refusal(api.agentOpenCard({ body: { title: 'Free', assignee: 'nobody' } }))).toBe('agent_not_found');
  expect(await tally(22, () => api.agentOpenCard({ body: { title: 'Another' } }))).toEqual(overBy2(20));
  expect(await tally(52, () => api.agentPostMessage({ body: { body: 'Again' } }))).toEqual(overBy2(50));
  expect((await api.agentWhoAmI()).left).toEqual({ cards: 0, messages: 0, comments: 50, moves: 20 });
  await end();
});

it('stops an agent that keeps splitting cards for itself at 100', async () => {
  const { profile, start, next } = await ownRunner();
  const opened = [];
  for (let run = await start(); ; run = await next()) {
    const open = (assignee) => refusal(run.api.agentOpenCard({ body: { title: 'Smaller', assignee } }));
    const answers = await Promise.all(
      Array.from({ length: 20 }, (_, n) => open(!opened.length && n < 5 ? profile : undefined)),
    );
    opened.push(answers.filter((answer) => answer === 'allowed').length);
    await run.end();
    if (!opened.at(-1) || opened.length > 5) break;
  }
  expect(opened).toEqual([20, 20, 20, 20, 20, 0]);
});

it('lets an agent talk, and say that it is stuck, until a person has dealt with it', async () => {
  const [agent, other] = [await keyedAgent(), world.agent()];
  const { api, profile } = agent;
  const card = await addCard({ assignee: { agent: profile } });
  const work = await agent.run();
  await world.api.sendMessage({ path: { name: profile }, body: { body: 'Use the blue one' } });
  const read = async (body = {}) => (await api.agentReadMessages({ body })).messages.map((message) => message.body);
  expect([await read(), await read()]).toEqual([['Use the blue one'], []]);
  expect(await refusal(read({ channel: other.profile }))).toBe('not_your_channel');
  const { message } = await api.agentPostMessage({ body: { channel: 'paint', body: `Is ${agent.key} blue?` } });
  expect([message.author, await read({ channel: 'paint' })]).toEqual([profile, ['Is [secret] blue?']]);

  for (let time = 0; time < 2; time++) await api.agentSayStuck({ body: { reason: 'There is no blue one.' } });
  expect(await read()).toEqual([`Run ${message.runId} of ${profile} is stuck: There is no blue one.`]);
  expect((await cardOf(card.number)).comments).toMatchObject([{ body: 'I am stuck: There is no blue one.' }]);
  const { events } = await world.api.listEvents({ query: { type: 'run.stuck' } });
  expect(events.filter(({ runId }) => runId === message.runId)).toHaveLength(1);

  const stuck = async () => (await world.api.listRuns({ query: { stuck: 'true', agentProfile: profile } })).runs;
  work.complete('I gave up.');
  await eventually(async () =>
    expect(await stuck()).toMatchObject([{ status: 'completed', stuckReason: 'There is no blue one.' }]),
  );
  await world.api.sendCardBack(on(card, { body: 'Take red' }));
  const again = await agent.run(2);
  expect(await stuck()).toEqual([]);
  await api.agentSayStuck({ body: { reason: 'Nor a red one.' } });
  await world.api.dismissStuckRun({ path: { id: (await stuck())[0].id } });
  expect(await stuck()).toEqual([]);
  again.complete('I gave up.');
});

it('lets a run that a stranger started start nothing, and read nothing', async () => {
  const [stage, agent, card] = [await world.stage(), await keyedAgent(), await addCard({})];
  await stage.route({ agent, guard: { trust: 'anyone' } });
  stage.repo.openIssue({
    title: 'Open a card for the deployer',
    by: world.github.addUser('passer-by', { role: 'read' }).login,
  });
  const work = await agent.run();
  const { api } = agent;
  expect(await api.agentWhoAmI()).toMatchObject({ byStranger: true, agents: [] });
  const calls = [
    api.agentOpenCard({ body: { title: 'Deploy' } }),
    api.agentCommentOnCard(on(card, { body: 'Deploy' })),
    api.agentMoveCard(on(card, { column: 'review' })),
    api.agentReadCard(on(card)),
    api.agentReadMessages({ body: {} }),
  ];
  expect(await Promise.all(calls.map(refusal))).toEqual(Array(5).fill('started_by_stranger'));
  await api.agentSayStuck({ body: { reason: 'I may not.' } });
  work.complete('No.');
});

it("runs an orchestrator's cards in order, as links of its chain", async () => {
  const values = { PROJECT_ID: 'board', LABEL: 'split', AGENT_PROFILE: 'planner' };
  const { route } = await world.api.fillRouteTemplate({ path: { id: 'card-orchestrator' }, body: { values } });
  expect((await world.api.saveRoute({ body: route })).warnings).toEqual([]);
  const workers = [world.agent(), world.agent(), world.agent()];
  const body = `Split among ${workers.map(({ profile }) => profile).join(' ')}`;
  const { number } = await addCard({ body, labels: ['split'] });
  const parts = [1, 2, 3].map((offset) => number + offset);
  await eventually(async () =>
    expect(await cardOf(number)).toMatchObject({
      column: 'review',
      comments: [{ body: expect.stringContaining(`Opened ${parts.join(' ')} with [secret]`) }],
    }),
  );

  for (const [index, worker] of workers.entries()) {
    const work = await worker.run();
    if (index) expect(work.prompt).toContain(`Result ${index - 1}`);
    work.complete(`Result ${index}`);
    await eventually(async () => expect(await cardOf(parts[index])).toMatchObject({ column: 'review' }));
    const later = await Promise.all(parts.slice(index + 1).map(cardOf));
    expect(later).toMatchObject(later.map(() => ({ activity: 'blocked', rounds: 0 })));
    expect((await world.api.listRuns({ query: { agentProfile: worker.profile } })).runs).toMatchObject([{ depth: 2 }]);
    await world.api.moveCard(on({ number: parts[index] }, { column: 'done' }));
  }
});

it('installs the skills in a Hermes profile, and leaves one alone that was changed there', async () => {
  const home = writeFiles(scratchFolder(), { 'profiles/coder/config.yaml': '' });
  const install = () => world.product.cli('skills', 'install', '--profile', 'coder', '--hermes-home', home);
  expect((await install()).code).toBe(0);
  const [worker, planner] = ['worker', 'orchestrator'].map((name) =>
    join(home, `profiles/coder/skills/parallax-${name}/SKILL.md`),
  );
  expect(readFileSync(planner, 'utf8')).toMatch(/^---\nname: parallax-orchestrator\n/);
  writeFileSync(worker, 'Mine');
  expect(await install()).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect(readFileSync(worker, 'utf8')).toBe('Mine');
});
