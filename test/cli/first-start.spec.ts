import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseRunnerConfig } from '#apps/runner';
import { parseServerConfig } from '#domain/server-config';
import { ConfigFile, readLogin } from '#platform/config';
import { routeWarnings } from '#rules';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { freePort, launch, runCli } from '../support/product.js';
import { freshStorage, scratchFolder } from '../support/storage.js';
import { paste, printedCommand } from './terminal.js';

let dataDir, env, up;

async function start(extra) {
  up = launch(['up'], { ...env, ...extra });
  await eventually(() => expect(up.stdout).toContain('Next:'));
}

async function stop() {
  up.child.kill('SIGTERM');
  return up.exited;
}

beforeAll(async () => {
  dataDir = join(scratchFolder(), "Ann's data");
  const storage = await freshStorage(dataDir);
  env = { HOME: scratchFolder(), PARALLAX_DATA_DIR: dataDir, PARALLAX_PORT: String(await freePort()), ...storage };
  await start({ npm_package_name: 'parallax' });
});

afterAll(stop);

it('says what it watches, where the UI is, and the admin key', async () => {
  expect(up.stdout).toMatch(/Projects +none yet\n +Agents +none yet\n +Routes +0\n +Database +\S.*\n +Queue +BullMQ/);
  expect(up.stdout).toContain(readLogin(dataDir).apiKey);
  expect(up.stdout).toContain(join(dataDir, 'parallax.yaml'));
  expect((await fetch(/http\S+\/docs/.exec(up.stdout)[0])).status).toBe(200);
});

it('prints a next step that works as typed, in a terminal that lacks its variables', async () => {
  const command = printedCommand(up.stdout, 'npm run -s parallax -- status');
  const { code, stdout } = await paste(command);
  expect(code).toBe(0);
  expect(stdout).toMatch(/healthy[^]*No projects yet[^]*No agents yet/);
});

it('writes a config whose examples are valid once uncommented', () => {
  const text = readFileSync(join(dataDir, 'parallax.yaml'), 'utf8').replace(/^# /gm, '');
  const file = new ConfigFile('parallax.yaml', text, { HERMES_API_KEY: 'hermes-key', GITHUB_TOKEN: 'github-token' });
  const { server, runner } = file.check({ server: parseServerConfig(file), runner: parseRunnerConfig(file) });
  const { agents } = runner;
  expect([agents.length, server.projects.length, server.routes.length]).toEqual([2, 1, 1]);
  expect(routeWarnings(server.routes[0], { agents, projects: server.projects })).toEqual([]);
});

it('refuses a second `up` on the folder, which changes nothing', async () => {
  const login = readLogin(dataDir);
  const config = join(scratchFolder(), 'other.yaml');
  const route = {
    name: 'Intruder',
    trigger: { type: 'manual', projectId: 'shop' },
    target: { agentRef: { profile: 'echo' } },
    execution: { prompt: 'Hello' },
  };
  writeFileSync(config, JSON.stringify({ routes: [route] }));
  const second = await runCli(['up', '--config', config], { ...env, PARALLAX_PORT: String(await freePort()) });
  expect(second).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining('already in use') });
  expect(readLogin(dataDir)).toEqual(login);
  expect((await callCli(['routes'], env)).stdout).toContain('No routes yet');
});

it('recovers a lost key offline, and logs only JSON when asked to', async () => {
  const lostKey = readLogin(dataDir).apiKey;
  expect((await stop()).code).toBe(0);
  rmSync(join(dataDir, 'client.json'));
  const recovered = JSON.parse((await callCli(['org', 'recover', '--json'], env)).stdout);
  expect(recovered).toMatchObject({ savedAsLogin: true, key: expect.not.stringContaining(lostKey) });

  await start({ PARALLAX_LOG_FORMAT: 'json' });
  expect(JSON.parse((await callCli(['org', '--json'], env)).stdout).key.id).toBe(recovered.id);
  const { stdout, stderr } = await stop();
  const entries = (stdout + stderr)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const announcement = entries.find(({ url }) => url);
  expect(announcement).toMatchObject({ routeCount: 0, agents: [], msg: expect.stringContaining(' parallax status') });
});
