import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readLogin } from '#platform/config';
import { createParallax } from '#sdk';
import { HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { freePort } from '../support/product.js';
import { freshStorage } from '../support/storage.js';
import { aRoute, hermesAgent } from '../support/world.js';
import { InProcessMachine, Machine } from './machine.js';

const [home, remote] = [new InProcessMachine(), new InProcessMachine()];
let hermes, api, url, agent, started;

const configure = (config) => home.write({ 'parallax.yaml': JSON.stringify(config, null, 1) });
const route = (id) => ({ id, ...aRoute('shop', 'product', { type: 'manual' }) });
const routeIds = async () => (await api.listRoutes()).routes.map(({ id }) => id).sort();
const offered = async () =>
  (await api.listAgents()).agents.filter(({ status }) => status !== 'offline').map(({ profile }) => profile);
const statusOf = async (machine) => JSON.parse((await machine.cli('runner status --json')).stdout);

beforeAll(async () => {
  hermes = await HermesSimulator.start();
  agent = hermesAgent(hermes, 'product');
  const port = String(await freePort());
  url = `http://127.0.0.1:${port}`;
  configure({ agents: [agent] });
  const storage = Object.entries(await freshStorage(home.dataDir));
  home.write({ 'parallax.env': storage.map(([name, value]) => `${name}=${value}\n`).join('') });
  started = await home.ok('start', { PARALLAX_PORT: port });
  api = createParallax({ baseUrl: url, apiKey: readLogin(home.dataDir).apiKey });
});

afterAll(async () => {
  for (const machine of [remote, home]) await machine.cli('stop');
  await hermes.close();
});

describe('an all-in-one in the background', () => {
  it('is healthy when start returns, with its admin key shown and not logged', async () => {
    expect((await fetch(`${url}/health`)).status).toBe(200);
    expect(started).toContain(readLogin(home.dataDir).apiKey);
    expect(home.read('parallax.log')).toContain(`is up at ${url}`);
    expect(home.read('parallax.log')).not.toMatch(/prx_|signs you in once/);
    expect(await home.ok('start')).toContain('already running');
  });

  it("reloads the server's and the runner's sections, with a variable saved since the start", async () => {
    home.write({ 'parallax.env': `${home.read('parallax.env')}NAME=script\n` });
    configure({
      agents: [agent, { profile: '${NAME}', executor: 'command', command: ['node'] }],
      routes: [route('first')],
    });
    expect(await home.cli('reload')).toEqual({
      code: 0,
      stdout: expect.stringContaining('2 agents, 0 projects, 1 route.'),
      stderr: expect.stringMatching(/^Warning: .*no project "shop"/),
    });
    expect([await offered(), await routeIds()]).toEqual([['product', 'script'], ['first']]);
  });

  it('keeps the last valid config, whether the file is invalid or the server refuses it', async () => {
    await api.saveRoute({ body: route('taken') });
    for (const [config, problem] of [
      [{ agents: [{ ...agent, baseUrl: 'nowhere' }], routes: [] }, /line \d+: agents\[0\]\.baseUrl/],
      [{ agents: [], routes: [route('taken')] }, /taken/],
    ]) {
      configure(config);
      expect(await home.cli('reload')).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(problem) });
      expect([await offered(), await routeIds()]).toEqual([
        ['product', 'script'],
        ['first', 'taken'],
      ]);
    }
  });

  it('is not stopped for a restart that would fail', async () => {
    home.write({ 'parallax.yaml': 'agents: [' });
    expect(await home.cli('restart')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/line 1[^]*left running/),
    });
    expect((await fetch(`${url}/health`)).status).toBe(200);
  });

  it('restarts on the port that it had, and sees a run in flight home once', async () => {
    configure({ agents: [agent] });
    await api.createRun({ body: { agentProfile: 'product', prompt: 'Work' } });
    await eventually(async () => expect((await api.listRuns()).runs).toMatchObject([{ status: 'running' }]));
    expect(await home.ok('restart')).toMatch(new RegExp(`^Stopped .*\nStarted .* at ${url}`));
    hermes.runs[0].complete('Done');
    await eventually(async () => expect((await api.listRuns()).runs).toMatchObject([{ status: 'completed' }]));
    expect(hermes.runs).toHaveLength(1);
  });
});

describe('a remote runner', () => {
  const calls = () => readFileSync(join(remote.home, 'service.calls'), 'utf8');
  let key;

  it('is set up by init, which refuses a key that the server does not know', async () => {
    remote.installHermes(hermes, ['far']);
    const unknown = await remote.cli(`init --server ${url} --runner-key prx_rnr_${'0'.repeat(48)}`);
    expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('does not know the runner key') });

    key = await api.createKey({ body: { scope: 'runner', name: 'far' } });
    await remote.ok(`init --server ${url}/`, { PARALLAX_API_KEY: key.key });
    expect(statSync(join(remote.dataDir, 'runner.json')).mode & 0o777).toBe(0o600);
    expect(await remote.preflight()).toMatchObject({
      code: 0,
      'runner key': { status: 'ok' },
      'agent far': { status: 'ok' },
    });
    expect((await api.listRunners()).runners).toHaveLength(1);
  });

  it("has preflight judge the server's routes with a user key, and name a key of the wrong scope", async () => {
    const { apiKey } = readLogin(home.dataDir);
    expect(await remote.preflight({ PARALLAX_API_KEY: apiKey })).toMatchObject({
      code: 1,
      'runner key': { status: 'ok' },
      'route A route': { status: 'failed', detail: expect.stringContaining('no project "shop"') },
    });
    const saved = remote.read('runner.json');
    remote.write({ 'runner.json': JSON.stringify({ apiUrl: url, apiKey }) });
    expect((await remote.preflight())['runner key']).toMatchObject({
      status: 'failed',
      detail: expect.stringContaining('not a user key'),
    });
    remote.write({ 'runner.json': saved });
  });

  it("has preflight find a route's workflow on the server, and warn while it is paused", async () => {
    const path = { id: 'ship' };
    await api.saveWorkflow({ body: { ...path, name: 'Ship', steps: [{ name: 'ask', type: 'gate', message: 'Go?' }] } });
    const trigger = { type: 'ticket', projectId: 'board' };
    const execution = { prompt: 'Ship it' };
    await api.saveRoute({ body: { ...path, name: 'Ship', trigger, target: { workflowId: 'ship' }, execution } });
    const judged = async () =>
      (await remote.preflight({ PARALLAX_API_KEY: readLogin(home.dataDir).apiKey }))['route Ship'];
    expect(await judged()).toMatchObject({ status: 'ok', detail: 'Starts the workflow ship' });
    await api.pauseWorkflow({ path });
    expect(await judged()).toMatchObject({ status: 'warning', detail: 'Its workflow, ship, is paused.' });
    await api.deleteRoute({ path });
    await api.deleteWorkflow({ path });
  });

  it('shows why it died at the start', async () => {
    const died = await remote.cli('start --config missing.yaml');
    expect(died).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/did not start \(exit code 1\)[^]*missing\.yaml/),
    });
  });

  it('never signals the pid of a record that a killed process left', async () => {
    await remote.ok('start');
    const folder = join(remote.dataDir, 'processes');
    const file = join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.json')),
    );
    const record = JSON.parse(readFileSync(file, 'utf8'));
    const bystander = spawn('cat');
    process.kill(record.pid, 'SIGKILL');
    await eventually(() => expect(() => process.kill(record.pid, 0)).toThrow('ESRCH'));
    writeFileSync(file, JSON.stringify({ ...record, pid: bystander.pid }));
    expect(await remote.ok('stop')).toContain('Nothing is running');
    expect(bystander.signalCode).toBeNull();
    bystander.kill();
  });

  it('leaves no unit behind when the manager does not work', async () => {
    writeFiles(remote.home, { 'no-session': '' });
    expect(await remote.cli('runner install --manager systemd')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Failed to connect to bus'),
    });
    expect(readdirSync(join(remote.home, '.config/systemd/user'))).toEqual([]);
    rmSync(join(remote.home, 'no-session'));
  });

  it.each([
    { manager: 'systemd', stops: 'stop' },
    { manager: 'launchd', stops: 'bootout' },
  ])('is installed, stopped and removed through $manager', async ({ manager, stops }) => {
    remote.write({
      'parallax.yaml': JSON.stringify({ agents: [hermesAgent(hermes, manager, { apiKey: `\${${manager}_KEY}` })] }),
    });
    await remote.ok(`runner install --manager ${manager}`, { [`${manager}_KEY`]: agent.apiKey });
    expect(await offered()).toContain(manager);
    const { service, ...status } = await statusOf(remote);
    expect(status).toMatchObject({ processes: [{ mode: 'runner', owner: 'service', phase: 'ready' }], problems: [] });
    const text = readFileSync(service.file, 'utf8');
    for (const secret of [key.key, agent.apiKey]) expect(text).not.toContain(secret);

    writeFileSync(service.file, text.replaceAll(service.node, join(remote.home, 'old/node')));
    expect(await remote.cli('runner status')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/old\/node, is gone.*runner install/),
    });
    writeFileSync(service.file, text);

    rmSync(join(remote.home, 'service.calls'));
    await remote.ok('stop');
    expect(calls()).toContain(stops);
    expect(remote.read('parallax.log')).toMatch(/Stopping\S*\n$/);

    remote.write({ 'parallax.yaml': 'agnets: []' });
    expect(await remote.cli('start')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(new RegExp(`${manager} says[^]*agnets`)),
    });
    await remote.ok('runner uninstall');
    expect(existsSync(service.file)).toBe(false);
  });
});

describe('under too old a Node', () => {
  const machine = new Machine();
  // Only the first process is made to look old.
  const preload = `Object.defineProperty(process.versions, 'node', { value: '18.20.4' }); delete process.env.NODE_OPTIONS;`;
  const old = { NODE_OPTIONS: `--require ${join(writeFiles(machine.home, { 'old.cjs': preload }), 'old.cjs')}` };

  it('says in one sentence what to install', async () => {
    machine.write({ 'node-path': join(machine.home, 'gone') });
    expect(await machine.cli('--version', old)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/^[^\n]*18\.20\.4: install Node 20\.19 or later[^\n]*\n$/),
    });
  });

  it('starts again under the one that it last ran on, and exits as that does', async () => {
    const version = await machine.ok('--version');
    expect(await machine.ok('--version', old)).toBe(version);
    expect(await machine.cli('--nonsense', old)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('unknown option'),
    });
  });
});
