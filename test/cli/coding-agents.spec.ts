import { execFileSync } from 'node:child_process';
import { readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { parse } from 'plist';
import which from 'which';
import { writeFiles } from '../support/files.js';
import { freePort } from '../support/product.js';
import { aRoute } from '../support/world.js';
import { InProcessMachine } from './machine.js';
import { describeInTerminal, Terminal } from './terminal.js';

const KEY = 'sk-ant-0123456789';
const machine = new InProcessMachine();

beforeAll(() => {
  const fake = (name) => `#!/bin/sh\nexec node '${resolve('test/support/fake-agents/cli.js')}' ${name} "$@"\n`;
  writeFiles(machine.home, {
    'bin/claude': fake('claude'),
    'bin/codex': fake('codex'),
    'my shop/src/a': '',
    'my shop/package-lock.json': '{}',
  });
  symlinkSync(which.sync('git'), join(machine.home, 'bin/git'));
  execFileSync('git', ['init', '-q', 'my shop'], { cwd: machine.home });
  execFileSync('git', ['add', 'package-lock.json'], { cwd: join(machine.home, 'my shop') });
});

it.each([
  ['--cli opencode', /npm install --global opencode-ai/],
  ['--checkout bin', /not in a git repository/],
])('init refuses %s, and writes nothing', async (flags, says) => {
  expect(await machine.cli(`init ${flags}`)).toMatchObject({ code: 1, stderr: expect.stringMatching(says) });
  expect(readdirSync(machine.dataDir).filter((name) => !['audit.jsonl', 'node-path'].includes(name))).toEqual([]);
});

it('init adds the installed CLIs with their keys and a repository, and then only what is new', async () => {
  const flags = ['init', '--checkout', 'my shop/src', '--gate'];
  await machine.ok([...flags, 'test=make ${TARGET}', '--use-api-key'], { ANTHROPIC_API_KEY: KEY });
  await machine.ok([...flags, 'lint=make lint', '--cli', 'Codex']);
  const repositories = ['my-shop'];
  expect(machine.config).toEqual({
    agents: [
      { profile: 'claude', executor: 'claude', env: { ANTHROPIC_API_KEY: '${ANTHROPIC_API_KEY}' }, repositories },
      { profile: 'codex', executor: 'codex', repositories },
    ],
    repositories: [
      {
        name: 'my-shop',
        path: realpathSync(join(machine.home, 'my shop')),
        setup: 'npm ci',
        gates: { test: 'make $${TARGET}', lint: 'make lint' },
      },
    ],
  });
  expect(machine.read('parallax.env')).toContain(KEY);
});

function machineWithClis() {
  const fresh = new InProcessMachine();
  const signedOut = '#!/bin/sh\n[ "$1" = --version ] && echo 1.2.3\n';
  writeFiles(fresh.home, { 'bin/claude': signedOut, 'bin/codex': signedOut });
  return fresh;
}

it('init --yes leaves paying keys out and says so, but keeps a subscription token and a cloud', async () => {
  const fresh = machineWithClis();
  const kept = { CLAUDE_CODE_OAUTH_TOKEN: 'token-0123456789', CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1' };
  const shell = { ...kept, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY };
  const { code, stderr } = await fresh.cli('init --yes --codex-network', shell);
  expect(code).toBe(0);
  expect(stderr).toMatch(/not ANTHROPIC_API_KEY, which is billed[^]*OPENAI_API_KEY does not sign Codex in/);
  expect(fresh.config.agents).toEqual([
    {
      profile: 'claude',
      executor: 'claude',
      env: Object.fromEntries(Object.keys(kept).map((name) => [name, `\${${name}}`])),
    },
    { profile: 'codex', executor: 'codex', network: true },
  ]);
  expect(fresh.read('parallax.env')).not.toContain(KEY);
});

describeInTerminal('init, in a terminal', () => {
  it("asks how Claude Code pays, which is its sign-in unless the key is chosen, and about an unconfined Codex's network", async () => {
    const fresh = machineWithClis();
    const PATH = `${join(fresh.home, 'bin')}:/usr/bin:/bin`;
    const env = {
      HOME: fresh.home,
      PATH,
      PARALLAX_DATA_DIR: fresh.dataDir,
      ANTHROPIC_API_KEY: KEY,
      CODEX_API_KEY: KEY,
      PARALLAX_ISOLATION: 'none',
    };
    const terminal = new Terminal('init --mode all-in-one --no-hermes --cli claude --cli codex', env, {
      cols: 160,
      rows: 60,
    });
    await terminal.shows('How should Claude Code pay?');
    terminal.type('\r');
    await terminal.shows('Added the agent claude, with its own sign-in.', 'How should Codex pay?');
    terminal.type('\u001b[B\r');
    await terminal.shows("May Codex's commands use the network?");
    terminal.type('\r');
    await terminal.shows('Added the agent codex, with CODEX_API_KEY, which is billed for each call.');
    terminal.type('\u0003');
    await terminal.exited;
  });
});

it('preflight names a key that a signed-out agent does not get, and a route that Codex has no network for', async () => {
  const fresh = machineWithClis();
  const agents = [
    { profile: 'claude', executor: 'claude' },
    { profile: 'offline', executor: 'codex' },
    { profile: 'online', executor: 'codex', network: true },
  ];
  const routes = ['offline', 'online'].map((name) => aRoute('board', name, { name, prompt: 'Run `gh pr diff 1`.' }));
  fresh.write({ 'parallax.yaml': JSON.stringify({ agents, routes }) });
  expect(await fresh.preflight({ PARALLAX_PORT: String(await freePort()), ANTHROPIC_API_KEY: KEY })).toMatchObject({
    'agent claude': {
      status: 'warning',
      fix: expect.stringContaining("env: { ANTHROPIC_API_KEY: '${ANTHROPIC_API_KEY}' }"),
    },
    'route offline': { status: 'warning', fix: 'Set network: true on the agent.' },
    'route online': { status: 'ok' },
  });
});

it('a launch agent gets USER, and a warning about a clone in a folder that macOS protects', async () => {
  const fresh = new InProcessMachine();
  const install = (path) => {
    writeFiles(fresh.home, { [`${path}/a`]: '' });
    const repositories = [{ name: 'shop', path: `~/${path}` }];
    fresh.write({ 'parallax.yaml': JSON.stringify({ agents: [], repositories }) });
    return fresh.cli('runner install --manager launchd --print');
  };
  const { stdout, stderr } = await install('Documents/shop');
  expect(parse(stdout)).toMatchObject({ EnvironmentVariables: { USER: userInfo().username } });
  expect(stderr).toMatch(/denied \S*Documents\/shop.*Full Disk Access/);
  expect(await install('Documents-old/shop')).toMatchObject({ code: 0, stderr: '' });
});

it('preflight checks each, and with --smoke gives it a run under its contract', async () => {
  const agents = [
    { profile: 'claude', executor: 'claude' },
    { profile: 'codex', executor: 'codex', contract: { expectedModel: 'small' } },
    { profile: 'opencode', executor: 'opencode' },
    { profile: 'script', executor: 'command', command: ['node'] },
  ];
  machine.write({ 'parallax.yaml': JSON.stringify({ agents }) });
  expect(await machine.preflight({ PARALLAX_PORT: String(await freePort()) }, '--smoke')).toMatchObject({
    code: 1,
    'agent claude': { status: 'ok', detail: expect.stringContaining('Claude Code 1.2.3') },
    'smoke claude': { status: 'ok', detail: 'It answered, on big, for $0.01.' },
    'agent codex': { status: 'ok' },
    'smoke codex': { status: 'failed', detail: expect.stringContaining('expectedModel is "small"') },
    'agent opencode': { status: 'failed', fix: expect.stringContaining('opencode-ai') },
    'smoke script': { status: 'skipped' },
  });
});
