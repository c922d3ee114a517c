import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HermesSimulator } from '#simulators';
import { fleetOf } from '../fleet/fleet-driver.js';
import { eventually } from '../support/eventually.js';
import { launch, Product } from '../support/product.js';
import { prepareRunner } from '../support/remote-runner.js';
import { hermesAgent } from '../support/world.js';

// One server and one runner, as separate processes. Each agent is named after its Hermes' dialect.
const gateways = {};
let server, runner, api;
const { like, runLike, runnerLike, transcriptOf, eventsOf, request, begin } = fleetOf(() => api, gateways);
const env = () => ({ PARALLAX_API_URL: server.url, PARALLAX_API_KEY: server.adminKey, HOME: server.dataDir });

beforeAll(async () => {
  for (const dialect of ['B', 'C']) gateways[dialect] = await HermesSimulator.start({ dialect, soleProfile: dialect });
  server = await Product.start({ verb: 'server', env: { PARALLAX_RUNNER_STALE_SECONDS: '6' } });
  api = server.api;
  const agents = Object.entries(gateways).map(([dialect, hermes]) => hermesAgent(hermes, dialect));
  runner = await prepareRunner(server, 'mini', agents);
  await runner.start();
});

afterEach(() => expect(server.loggedErrors).toEqual([]));

afterAll(async () => {
  await Promise.all([runner?.stop(), server?.kill()]);
  await Promise.all(Object.values(gateways).map((hermes) => hermes.close()));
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
