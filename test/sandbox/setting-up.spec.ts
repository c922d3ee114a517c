import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { Isolation } from '#runner/processes';
import { Machine } from '../cli/machine.js';
import { describeInTerminal, Terminal } from '../cli/terminal.js';
import { callCli } from '../support/call-cli.js';
import { writeFiles } from '../support/files.js';
import { BIN, freePort } from '../support/product.js';
import { CONFINED, describeInSandbox, hasSandbox } from '../support/sandbox.js';

const TOKEN = 'sk-ant-oat01-dummy_0123456789';
const [ENTER, UP, DOWN] = ['\r', '\u001b[A', '\u001b[B'];
const describeOnLinux = process.platform === 'linux' ? describe : describe.skip;

const CODEX = `#!/bin/sh
PATH=/usr/bin:/bin
case "$*" in
  --version) echo 1.2.3 ;;
  'login status') test -s "$HOME/.codex/auth.json" ;;
  'login --give-up') exit 3 ;;
  'login --help') ;;
  login*) mkdir -p "\${CODEX_HOME:-$HOME/.codex}" && cd "\${CODEX_HOME:-$HOME/.codex}"
    echo "$*" > auth.json; : > config.toml ;;
esac
`;
const CLAUDE = `#!/bin/sh
case "$*" in
  --version) echo 1.2.3 ;;
  'auth status') test -s "$HOME/.claude/.credentials.json" ;;
  setup-token) echo 'Your token is ready' ;;
esac
`;

/** The user is signed in to both CLIs. */
function machineWith(agents, more = {}) {
  const machine = new Machine();
  const logins = { '.codex/auth.json': 'the user', '.claude/.credentials.json': 'the user' };
  writeFiles(machine.home, { 'bin/codex': CODEX, 'bin/claude': CLAUDE, ...logins });
  machine.write({ 'parallax.yaml': JSON.stringify({ agents, ...more }) });
  return machine;
}

const loginOf = ({ dataDir }, profile) => join(new Isolation(dataDir).loginFolder(profile), 'auth.json');
const read = (...parts) => readFileSync(join(...parts), 'utf8');
const withSystem = ({ home }) => ({ ...CONFINED, PATH: `${join(home, 'bin')}:/usr/bin:/bin` });
const preflight = async (machine, env) => machine.preflight({ ...env, PARALLAX_PORT: String(await freePort()) });
const inTerminal = (machine, args) =>
  new Terminal(
    args,
    { HOME: machine.home, PARALLAX_DATA_DIR: machine.dataDir, ...withSystem(machine) },
    { cols: 200, rows: 60 },
  );

/** A runner is asked about no project or route. Its server is away, which is only a warning. */
const initOfRunner = async () =>
  `init --server http://127.0.0.1:${await freePort()} --runner-key prx_rnr_dummy --no-hermes --no-cli`;

const script = { profile: 'script', executor: 'command', command: ['node'] };
const [claude, codex] = ['claude', 'codex'].map((name) => ({ profile: name, executor: name }));

describe('sign-in', () => {
  it("places only Codex's new login, follows no link, and leaves the user's alone", async () => {
    const machine = machineWith([codex]);
    const [login, users] = [loginOf(machine, 'codex'), join(machine.home, '.codex')];
    symlinkSync(join(users, 'auth.json'), login);
    await machine.ok('sign-in codex -- --device-auth', { ...CONFINED, CODEX_HOME: users });
    expect(read(login)).toBe('login --device-auth\n');
    expect(lstatSync(login).mode).toBe(0o100600);
    expect(readdirSync(join(login, '..'))).toEqual(['auth.json']);
    expect(readdirSync(users)).toEqual(['auth.json']);
    expect(read(users, 'auth.json')).toBe('the user');

    for (const [flag, says] of [
      ['--give-up', 'codex ended with 3'],
      ['--help', 'saved no login'],
    ]) {
      const ended = await machine.cli(`sign-in codex -- ${flag}`, CONFINED);
      expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining(says) });
    }
    expect(read(login)).toBe('login --device-auth\n');

    rmSync(login);
    mkdirSync(join(login, 'in-the-way'), { recursive: true });
    await machine.ok('sign-in codex', CONFINED);
    expect(read(login)).toBe('login\n');
    expect(readdirSync(machine.dataDir).filter((name) => name.startsWith('sign-in'))).toEqual([]);
  });

  it('takes a piped token for Claude Code, even when its variable is unset, and replaces it', () => {
    const machine = machineWith([{ ...claude, env: { CLAUDE_CODE_OAUTH_TOKEN: '${MINE}' } }]);
    const env = { HOME: machine.home, PARALLAX_DATA_DIR: machine.dataDir };
    const pipe = (input) => execFileSync(process.execPath, [BIN, 'sign-in', 'claude'], { env, input, stdio: 'pipe' });
    pipe(`${TOKEN}-old\n`);
    pipe(`${TOKEN}\n`);
    expect(() => pipe('sk-ant-api03-dummy')).toThrow(/begins with sk-ant-oat/);
    expect(() => pipe('')).toThrow(/on standard input/);
    expect(machine.read('parallax.env').match(/^\w+=.*/gm)).toEqual([expect.stringMatching(`^MINE='?${TOKEN}'?$`)]);
    expect(machine.config.agents[0].env).toEqual({ CLAUDE_CODE_OAUTH_TOKEN: '${MINE}' });
  });

  it.each([
    ['codx', /no agent "codx".*codex/],
    ['script', /not Claude Code, Codex or OpenCode/],
    ['codex', /not confined, so it uses your own login/],
  ])('refuses %s', async (profile, says) => {
    const machine = machineWith([script, { ...codex, isolation: 'none' }]);
    const env = { ...CONFINED, HOME: machine.home, PARALLAX_DATA_DIR: machine.dataDir };
    expect(await callCli(['sign-in', profile], env)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(says),
    });
  });
});

describeOnLinux('without a sandbox', () => {
  it('preflight fails with the fix only if something needs it, and names opt-outs and missing grants', async () => {
    const free = { ...script, profile: 'free', isolation: 'none' };
    const machine = machineWith([{ ...codex, isolation: { read: ['~/.codex', '~/.nmprc'] } }, free]);
    expect(await preflight(machine, CONFINED)).toMatchObject({
      code: 1,
      sandbox: { status: 'failed', code: 'packages', fix: expect.stringMatching(/^Run: .*bubblewrap socat$/) },
      isolation: { detail: 'With isolation: none, nothing confines agent free.' },
      'agent codex': { status: 'skipped' },
      'agent codex, grants': { status: 'warning', detail: expect.stringMatching(/exist: ~\/.nmprc\.$/) },
    });
    machine.write({ 'parallax.yaml': JSON.stringify({ agents: [free, { ...codex, enabled: false }] }) });
    const found = await preflight(machine, CONFINED);
    expect([found.code, found.sandbox]).toEqual([0, undefined]);
  });

  /** Its installer is a stand-in, which links this machine's programs into the scratch PATH. */
  function machineWithInstaller(agents) {
    const machine = machineWith(agents);
    const bin = join(machine.home, 'bin');
    const programs = ['bwrap', 'socat', 'which', 'bash'].flatMap((name) => which.sync(name, { nothrow: true }) ?? []);
    writeFiles(machine.home, {
      'bin/sudo': '#!/bin/sh\nexec "$@"\n',
      'bin/apt-get': `#!/bin/sh\necho "$*" > "$HOME/installed"; /bin/ln -s ${programs.join(' ')} '${bin}'\n`,
    });
    symlinkSync(which.sync('script'), join(bin, 'script'));
    for (const name of ['stty', 'tty']) symlinkSync(which.sync(name), join(bin, name));
    return machine;
  }

  it('a scripted init installs nothing, and prints the commands', async () => {
    const machine = machineWithInstaller([]);
    const env = { ...CONFINED, CODEX_HOME: join(machine.home, '.codex'), CLAUDE_CODE_OAUTH_TOKEN: TOKEN };
    const { code, stdout, stderr } = await machine.cli('init --yes --no-hermes', env);
    expect(code).toBe(0);
    expect(stderr).toMatch(/Runs will wait.*apt-get install -y bubblewrap socat\n.*parallax sign-in codex\n/);
    expect(stdout + stderr).not.toMatch(/sign-in claude|no network/);
    expect(machine.config.agents[1]).toEqual(codex);
    expect(existsSync(join(machine.home, 'installed'))).toBe(false);
  });

  it.each([
    ['installs nothing on Enter alone', ENTER, 'Runs will wait', false],
    ['installs the packages on a yes', UP + ENTER, hasSandbox ? 'The sandbox works' : 'Runs will wait', true],
  ])('init in a terminal %s', async (_, keys, says, isInstalled) => {
    const { home, dataDir } = machineWithInstaller([script]);
    const env = { HOME: home, PARALLAX_DATA_DIR: dataDir, PATH: join(home, 'bin') };
    const terminal = new Terminal(await initOfRunner(), env, { cols: 200, rows: 60 });
    await terminal.shows(/needs bubblewrap and socat. Run "(sudo )?apt-get install -y bubblewrap socat" now\?/);
    terminal.type(keys);
    await terminal.shows(says, 'Exited 0');
    expect(existsSync(join(home, 'installed'))).toBe(isInstalled);
  });
});

describeInTerminal('init, in a terminal', () => {
  it('signs in each confined coding agent that the person wants, without showing the token', async () => {
    const machine = machineWith([claude, codex, { ...codex, profile: 'later' }]);
    const terminal = inTerminal(machine, await initOfRunner());
    const mayInstall = !['bwrap', 'socat'].every((name) =>
      which.sync(name, { nothrow: true, path: withSystem(machine).PATH }),
    );
    const answers = [
      ...(mayInstall ? [[/" now\?/, ENTER]] : []),
      ['The agent claude cannot see your own login', ENTER],
      [/Your token is ready[^]*Paste the token/, TOKEN + ENTER],
      ['The agent codex cannot see your own login', ENTER],
      ['The agent later cannot see your own login', DOWN + ENTER],
    ];
    for (const [question, keys] of answers) {
      await terminal.shows(question);
      terminal.type(keys);
    }
    await terminal.shows(/parallax sign-in later/, 'Exited 0, with the terminal as it was');
    expect(terminal.raw).not.toContain(TOKEN);
    expect(machine.read('parallax.env')).toContain(TOKEN);
    expect(machine.config.agents[0].env).toEqual({ CLAUDE_CODE_OAUTH_TOKEN: '${CLAUDE_CODE_OAUTH_TOKEN}' });
    expect(['codex', 'later'].map((profile) => existsSync(loginOf(machine, profile)))).toEqual([true, false]);
  });
});

describeInSandbox('preflight', () => {
  it("judges the agent's own login, and not the user's", async () => {
    const keyed = { ...claude, profile: 'keyed', env: { CLAUDE_CODE_OAUTH_TOKEN: TOKEN } };
    const machine = machineWith([claude, keyed, codex, { ...codex, profile: 'signed' }]);
    await machine.ok('sign-in signed', CONFINED);
    const signedOut = (name) => ({ status: 'warning', fix: expect.stringMatching(`parallax sign-in ${name}$`) });
    expect(await preflight(machine, withSystem(machine))).toMatchObject({
      sandbox: { status: 'ok' },
      'agent claude': signedOut('claude'),
      'agent codex': signedOut('codex'),
      'agent keyed': { status: 'ok' },
      'agent signed': { status: 'ok', detail: expect.stringContaining('Codex 1.2.3') },
    });
    expect(readdirSync(join(machine.dataDir, 'sandbox/runs'))).toEqual([]);
  });

  const { TEST_AGENT_CLIS } = process.env;
  (TEST_AGENT_CLIS ? it : it.skip)('finds that the real Codex has the login that sign-in gave it', async () => {
    const machine = machineWith([codex, { ...codex, profile: 'signed' }]);
    const env = {
      ...CONFINED,
      HOME: machine.home,
      PARALLAX_DATA_DIR: machine.dataDir,
      PATH: `${TEST_AGENT_CLIS}:/usr/bin:/bin`,
    };
    const args = [BIN, 'sign-in', 'signed', '--', '--with-api-key'];
    execFileSync(process.execPath, args, { env, input: 'sk-dummy-0123456789', stdio: 'pipe' });
    expect(await preflight(machine, env)).toMatchObject({
      'agent codex': { status: 'warning' },
      'agent signed': { status: 'ok' },
    });
  });
});
