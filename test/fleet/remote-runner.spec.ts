import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createParallax, followRun } from '#sdk';
import { HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { launch, Product } from '../support/product.js';
import { prepareRunner } from '../support/remote-runner.js';
import { HERMES_KEY, hermesAgent } from '../support/world.js';

// One server and one runner, as separate processes. The runner has an agent of each dialect, named after it.
const DIALECTS = ['A', 'B-early', 'B', 'C'];
const gateways = {};
let server, runner, api;

beforeAll(async () => {
  for (const dialect of DIALECTS) gateways[dialect] = await HermesSimulator.start({ dialect, soleProfile: dialect });
  const agents = DIALECTS.map((dialect) =>
    hermesAgent(gateways[dialect], dialect, { avatarUrl: 'https://example.com/a.png' }),
  );
  gateways.C.addProfile('C', { apiKey: HERMES_KEY, model: 'real/model', provider: 'nous', skills: ['review'] });
  server = await Product.start({ verb: 'server', env: { PARALLAX_RUNNER_STALE_SECONDS: '6' } });
  api = server.api;
  runner = await prepareRunner(server, 'mini', [
    ...agents,
    { profile: 'script', executor: 'command', command: ['sleep', '600'] },
  ]);
  await runner.start();
});

afterAll(async () => {
  await Promise.all([runner?.stop(), server?.kill()]);
  await Promise.all(Object.values(gateways).map((hermes) => hermes.close()));
});

const like = (read, shape) =>
  eventually(async () => {
    const value = await read();
    expect(value).toMatchObject(shape);
    return value;
  });
const runLike = (id, shape) => like(async () => (await api.getRun({ path: { id } })).run, shape);
const runnerLike = (name, shape) =>
  like(async () => (await api.listRunners()).runners.find((candidate) => candidate.name === name), shape);
const transcriptOf = async (id) => (await api.listRunEvents({ path: { id } })).events.map(({ message }) => message);
const eventsOf = async (id, type) =>
  (await api.listEvents({ query: { type } })).events.filter(({ runId }) => runId === id);
const refusal = (code, message = /./) => ({ status: 409, code, message: expect.stringMatching(message) });

async function request(agentProfile, fields = {}) {
  const { queued } = await api.createRun({ body: { agentProfile, prompt: 'Go.', ...fields } });
  return (shape) => like(async () => (await api.getRequest({ path: { id: queued } })).request, shape);
}

async function begin(profile) {
  const { runId: id } = await (await request(profile))({ status: 'started' });
  await runLike(id, { status: 'running' });
  const agent = gateways[profile]?.runs.at(-1);
  if (agent) await eventually(() => expect(agent.readers).toBe(1));
  return { id, path: { id }, agent };
}

const env = () => ({ PARALLAX_API_URL: server.url, PARALLAX_API_KEY: server.adminKey, HOME: server.dataDir });
const cli = (...args) => launch(args, env()).exited;

it("lists each agent's real model, toolsets, skills and avatar", async () => {
  await like(async () => (await api.listAgents()).agents.find(({ profile }) => profile === 'C'), {
    ...{ model: 'real/model', provider: 'nous', toolsets: ['terminal', 'file', 'web'], skills: ['review'] },
    ...{ avatarUrl: 'https://example.com/a.png', runner: 'mini', runnerStale: false },
  });
  expect((await cli('agents', 'C')).stdout).toMatch(/Model +real\/model\n[^]*Skills +review/);
});

it('shows a Hermes that is down, and its recovery', async () => {
  await runnerLike('mini', { hermesOk: true, hermesDetail: null, activeRuns: 0, lastError: null });
  await gateways.B.goDown();
  await runnerLike('mini', { hermesOk: false, lastError: expect.stringContaining('ECONNREFUSED') });
  expect((await cli('runners')).stdout).toMatch(
    /mini .* connected +down .*\n.*cannot be reached \(ECONNREFUSED\): B\./,
  );
  await gateways.B.comeUp();
  await runnerLike('mini', { hermesOk: true, hermesDetail: null });
});

it.each(DIALECTS)('has an approval answered in dialect %s, and no stale answer taken for the next', async (dialect) => {
  const { id, path, agent } = await begin(dialect);
  const first = agent.requestApproval({ command: 'rm -rf build' });
  const asked = await runLike(id, { approvalDetail: { kind: 'approval', command: 'rm -rf build', answered: false } });
  const stale = { choice: 'once', approvalId: asked.approvalDetail.id };
  await api.answerApproval({ path, body: stale });
  expect(await first).toBe('once');

  const second = agent.requestApproval({ command: 'rm -rf src' });
  await runLike(id, { status: 'awaiting_approval', approvalDetail: { command: 'rm -rf src' } });
  await expect(api.answerApproval({ path, body: stale })).rejects.toMatchObject(refusal('approval_changed'));
  await api.answerApproval({ path, body: { choice: 'deny' } });
  expect(await second).toBe('deny');
  agent.complete('Done.');
  await runLike(id, { status: 'completed' });
});

it('shows a clarifying question with the time left, and takes its answer from the CLI', async () => {
  const { id, path, agent } = await begin('C');
  const answer = agent.clarify({ question: 'Which branch?', choices: ['main', 'next'] });
  const { approvalDetail } = await runLike(id, { status: 'awaiting_approval', approvalDetail: { kind: 'clarify' } });
  expect(await eventsOf(id, 'run.needs_approval')).toHaveLength(1);
  await expect(api.answerApproval({ path, body: { choice: 'once' } })).rejects.toMatchObject(
    refusal('wrong_kind_of_answer'),
  );
  await expect(api.answerQuestion({ path, body: { answer: ' ' } })).rejects.toMatchObject({ status: 400 });

  const { stdout } = await cli('runs', id);
  expect(stdout).toMatch(/Which branch\? \[main \| next\] \(\dm( \d+s)? left\)/);
  expect(stdout).toContain(`answer ${id} --id ${approvalDetail.id} TEXT`);
  expect(await cli('answer', id, '--id', approvalDetail.id, 'next,', 'please')).toMatchObject({ code: 0 });
  expect(await answer).toBe('next, please');
  agent.complete('Done.');
  await runLike(id, { status: 'completed' });
});

it('steers a running agent, and says when the text was never read', async () => {
  const { id, path, agent } = await begin('C');
  expect(await cli('steer', id, 'Be brief.')).toMatchObject({ code: 0, stdout: expect.stringContaining('Accepted') });
  agent.useTool('terminal');
  await runLike(id, { steers: [{ text: 'Be brief.', status: 'delivered' }] });

  const late = cli('steer', id, 'Too late.', '--wait');
  await eventually(() => expect(agent.steers).toEqual(['Be brief.', 'Too late.']));
  agent.complete('Done.');
  expect(await late).toMatchObject({ code: 1, stdout: expect.stringMatching(/Not delivered.*never read/) });
  await runLike(id, { status: 'completed', canSteer: false });
  expect(await eventsOf(id, 'run.steer_undelivered')).toHaveLength(1);
  await expect(api.steerRun({ path, body: { text: 'Hello?' } })).rejects.toMatchObject(refusal('run_ended'));
});

it.each([
  { profile: 'A', why: /Hermes cannot steer/ },
  { profile: 'script', why: /"command" executor cannot be steered/ },
])('says why $profile cannot be steered', async ({ profile, why }) => {
  const { id, path } = await begin(profile);
  await expect(api.steerRun({ path, body: { text: 'Stop.' } })).rejects.toMatchObject(refusal('cannot_steer', why));
  await api.cancelRun({ path });
  await runLike(id, { status: 'canceled' });
});

it('streams a transcript as it grows, resumes after an id, and ends', async () => {
  const { id, agent } = await begin('C');
  const stream = followRun(api, id);
  const { run } = (await stream.next()).value;
  agent.useTool('terminal', 'ls\n\nevent: end');
  const events = [];
  for await (const event of stream) {
    events.push(event);
    if (event.entry?.message === 'Done.') agent.complete('All done.');
  }
  const entries = events.flatMap(({ entry }) => entry ?? []);
  expect(entries.map(({ message }) => message)).toEqual(['ls\n\nevent: end', 'Done.']);
  expect(events.at(-1)).toMatchObject({ type: 'end', run: { status: 'completed' } });
  expect(events.at(-1).run.progressedAt > run.progressedAt).toBe(true);

  const resume = (from) => server.http('GET', `/v1/runs/${id}/stream`, { headers: { 'last-event-id': from } });
  const { body } = await resume(String(entries[0].position));
  expect(body.match(/^(id|event): .*/gm)).toEqual([`id: ${entries[1].position}`, 'event: entry', 'event: end']);
  expect((await resume('yesterday')).status).toBe(400);
  await expect(followRun(api, 'pxr_none').next()).rejects.toMatchObject({ status: 404, code: 'run_not_found' });
});

it('re-attaches to a run after the runner is killed, which meanwhile is out of contact and keeps its agent', async () => {
  const before = gateways.B.runs.length;
  const { id, agent } = await begin('B');
  agent.useTool('terminal', 'before');
  await like(() => transcriptOf(id), ['before', 'ok']);
  const { startedAt } = await runnerLike('mini', { activeRuns: 1 });
  await runner.kill();
  agent.useTool('terminal', 'meanwhile');
  const next = await request('B');
  await api.steerRun({ path: { id }, body: { text: 'Carry on.' } });
  await runLike(id, { status: 'running', statusReason: expect.stringContaining('out of contact') });
  await next({ status: 'waiting' });

  await runner.start();
  await runLike(id, { statusReason: null, steers: [{ status: 'accepted' }] });
  expect((await runnerLike('mini', { stale: false })).startedAt > startedAt).toBe(true);
  expect(gateways.B.runs).toHaveLength(before + 1);
  gateways.B.behaviour = (run) => run.complete('Next.');
  agent.useTool('terminal', 'after');
  agent.complete('Done.');
  await runLike(id, { status: 'completed', output: 'Done.' });
  expect((await transcriptOf(id)).filter((line) => line !== 'ok').sort()).toEqual([
    'Carry on.',
    'after',
    'before',
    'meanwhile',
  ]);
  await runLike((await next({ status: 'started' })).runId, { status: 'completed' });
  expect(gateways.B.overlaps).toBe(0);
});

it('does a whole run while the server is down, and its result and transcript arrive once afterwards', async () => {
  const hermes = gateways.C;
  const before = hermes.runs.length;
  hermes.draining = true;
  const { runId: id } = await (await request('C'))({ status: 'started' });
  await runLike(id, { status: 'queued', statusReason: expect.stringContaining('503') });
  const follower = launch(['logs', '--run', id, '--follow', '--json'], env());
  await eventually(() => expect(follower.stderr).toContain('Waiting: '));
  await server.kill();

  hermes.behaviour = (run) => (run.useTool('terminal', 'ls'), run.complete('Done alone.'));
  hermes.draining = false;
  const journal = join(runner.dataDir, 'runner/runs');
  await eventually(() => expect(readFileSync(join(journal, `${id}.json`), 'utf8')).toContain('Done alone.'));
  // The runner also boots without the server.
  await runner.kill();
  const restarted = runner.start();
  await eventually(() => expect(runner.log).toContain('unavailable'));
  await server.start();
  await restarted;

  await runLike(id, { status: 'completed', output: 'Done alone.', startedAt: expect.any(String) });
  await eventually(() => expect(readdirSync(journal)).toEqual([]));
  expect([(await eventsOf(id, 'run.started')).length, (await eventsOf(id, 'run.completed')).length]).toEqual([1, 1]);
  expect(hermes.runs).toHaveLength(before + 1);
  const { code, stdout, stderr } = await follower.exited;
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).message),
  ).toEqual(['ls', 'Done.']);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/is away[^]*is back[^]*completed/)]);
});

it('serves a runner of the first protocol, and forgets it once it is gone', async () => {
  const { key } = await api.createKey({ body: { scope: 'runner' } });
  const old = createParallax({ baseUrl: server.url, apiKey: key });
  const runnerId = `rnr_${'0'.repeat(20)}`;
  const agents = [{ profile: 'elder', executor: 'hermes', concurrency: 1, enabled: true }];
  await old.runnerHello({ body: { runnerId, name: 'old', agents, holding: [] } });
  const forget = () => api.forgetRunner({ path: { id: runnerId } });
  await expect(forget()).rejects.toMatchObject(refusal('runner_in_contact'));
  // It sends no heartbeat, so its poll must end before it could look stale.
  await old.runnerPoll({ body: { runnerId, holding: [], waitSeconds: 25 } });
  expect((await api.listRunners()).runners[1]).toMatchObject({
    name: 'old',
    stale: false,
    hermesOk: null,
    activeRuns: null,
  });

  const { runId: id } = await (await request('elder'))({ status: 'started' });
  await old.runnerPoll({ body: { runnerId, holding: [] } });
  const report = (news) => old.runnerReport({ path: { id }, body: { runnerId, ...news } });
  await report({ progress: { status: 'running' } });
  const { progressedAt } = await runLike(id, { status: 'running' });
  await report({ progress: { status: 'running', reason: 'Hermes cannot be reached.' } });
  await runLike(id, { progressedAt });
  await expect(api.steerRun({ path: { id }, body: { text: 'Hi' } })).rejects.toMatchObject(
    refusal('cannot_steer', /too old/),
  );

  const pinned = await request('elder', { runnerId });
  await runnerLike('old', { stale: true });
  await expect(forget()).rejects.toMatchObject(refusal('runner_has_runs', id));
  expect(await cli('runners', 'forget', 'old', '--force')).toMatchObject({ code: 0 });
  await runLike(id, { status: 'canceled' });
  await pinned({ status: 'dropped' });
  expect((await api.listAgents()).agents.map(({ profile }) => profile)).not.toContain('elder');
  await expect(report({})).rejects.toMatchObject(refusal('hello_required'));
  expect(server.loggedErrors).toEqual([]);
});
