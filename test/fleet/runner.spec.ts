import { createParallax, followRun } from '#sdk';
import { HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { InProcessProduct } from '../support/in-process.js';
import { HERMES_KEY, hermesAgent } from '../support/world.js';
import { fleetOf } from './fleet-driver.js';

// The runner has an agent of each dialect, named after it.
const DIALECTS = ['A', 'B-early', 'B', 'C'];
const gateways = {};
let server, api;
const { like, runLike, runnerLike, eventsOf, request, begin } = fleetOf(() => api, gateways);
const refusal = (code, message = /./) => ({ status: 409, code, message: expect.stringMatching(message) });

beforeAll(async () => {
  for (const dialect of DIALECTS) gateways[dialect] = await HermesSimulator.start({ dialect, soleProfile: dialect });
  const agents = DIALECTS.map((dialect) =>
    hermesAgent(gateways[dialect], dialect, { avatarUrl: 'https://example.com/a.png' }),
  );
  gateways.C.addProfile('C', { apiKey: HERMES_KEY, model: 'real/model', provider: 'nous', skills: ['review'] });
  server = await InProcessProduct.start({
    config: { agents: [...agents, { profile: 'script', executor: 'command', command: ['sleep', '600'] }] },
    env: { PARALLAX_RUNNER_NAME: 'mini', PARALLAX_RUNNER_STALE_SECONDS: '6' },
  });
  api = server.api;
});

afterAll(async () => {
  await server?.close();
  await Promise.all(Object.values(gateways).map((hermes) => hermes.close()));
});

const cli = (...args) => server.cli(...args);

it("lists each agent's real model, toolsets, skills and avatar", async () => {
  await like(async () => (await api.listAgents()).agents.find(({ profile }) => profile === 'C'), {
    model: 'real/model',
    provider: 'nous',
    toolsets: ['terminal', 'file', 'web'],
    skills: ['review'],
    avatarUrl: 'https://example.com/a.png',
    runner: 'mini',
    runnerStale: false,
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

it('serves a runner that sends only the required calls, and forgets it once it is gone', async () => {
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
    refusal('cannot_steer', /has not said that it can be steered/),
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
