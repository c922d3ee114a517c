import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import express from 'express';
import { processTable } from '#runner/processes';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { gitIn, GitRepository } from '../support/git-repository.js';
import { Product } from '../support/product.js';
import { CONFINED, describeInSandbox } from '../support/sandbox.js';
import { freshStorage, scratchFolder } from '../support/storage.js';
import { buildPackages, installToolchains, NVM, PYTHON } from './toolchains.js';

const PATIENCE_MS = 150_000;
const hasLfs = spawnSync('git', ['lfs', 'version']).status === 0;

const SCRIPT = `save() { git add -A && git commit -qm Work; }; eval "$(sed -n 's/^RUN: //p')" 2>&1`;
/** The same, with the last line of a Codex that has finished. */
const AS_CODEX = `${SCRIPT}; echo; echo '{"type":"turn.completed"}'`;

const PIP_INSTALL = 'python3 -m venv .venv && .venv/bin/python -m pip install -q --no-index -r requirements.txt';

describeInSandbox('daily work in the sandbox, with spaces and quotes in the data folder', () => {
  let product, registry, url, home, checkout, config;
  const repositories = {};

  beforeAll(async () => {
    home = writeFiles(scratchFolder(), {
      '.gitconfig': `[user]\nname = Ann O'Hara\nemail = ann@example.com\n`,
      '.codex/auth.json': 'of the user',
      '.tool/settings': 'of the user',
      'certificates/office.pem': 'a certificate',
    });
    registry = express().use(express.static(buildPackages())).listen(0, '127.0.0.1');
    await once(registry, 'listening');
    url = `http://127.0.0.1:${registry.address().port}`;
    Object.assign(repositories, {
      shop: new GitRepository(),
      node: new GitRepository({
        '.gitignore': 'node_modules',
        '.npmrc': `registry=${url}\naudit=false\nupdate-notifier=false`,
        'package.json': JSON.stringify({ scripts: { test: 'node test.js' } }),
        'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages: { '': {} } }),
        'test.js': 'console.log(require("answer"), "from", process.execPath);',
      }),
      python: new GitRepository({
        '.gitignore': '.venv\n__pycache__',
        'requirements.txt': `${url}/answer-1.0-py3-none-any.whl`,
        'test_answer.py':
          'import answer, unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(answer.VALUE, 42)\n',
      }),
    });
    const { shop, node, python } = repositories;
    if (hasLfs) {
      shop.git('lfs', 'install', '--local');
      shop.commit({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'logo.bin': 'a red logo\n' });
      shop.git('push', 'origin', 'main');
    }
    node.commit({ 'notes.md': 'Old' });
    node.commit({ 'notes.md': 'New' });
    node.git('push', 'origin', 'main');
    node.remoteGit('config', 'uploadpack.allowFilter', 'true');
    const partial = join(node.folder, 'partial');
    gitIn(node.folder, 'clone', '--filter=blob:none', `file://${node.remote}`, partial);
    checkout = join(shop.folder, 'checkout');
    gitIn(shop.folder, 'init', checkout);

    const codex = (profile, fields) => ({ profile, executor: 'codex', command: ['sh', '-c', AS_CODEX], ...fields });
    config = {
      agents: [
        {
          profile: 'coder',
          executor: 'command',
          command: ['sh', '-c', SCRIPT],
          repositories: Object.keys(repositories),
          env: { GH_TOKEN: 'dummy-of-the-agent' },
        },
        codex('resident', { cwd: checkout }),
        codex('homeless'),
        codex('offline', { network: false }),
        codex('granted', { isolation: { read: ['~/.tool'], write: ['~/.codex'] } }),
      ],
      repositories: [
        shop.config(),
        node.config({ name: 'node', path: partial, setup: 'npm ci', gates: { test: 'npm test' } }),
        python.config({ name: 'python', setup: PIP_INSTALL, gates: { test: '.venv/bin/python -m unittest' } }),
      ],
    };
    const dataDir = join(scratchFolder(), `Ann's "data" $HOME [1]`);
    mkdirSync(dataDir);
    const env = {
      ...CONFINED,
      HOME: home,
      PATH: installToolchains(home),
      PARALLAX_DATA_DIR: dataDir,
      ...(await freshStorage(dataDir)),
      PIP_CERT: join(home, 'certificates/office.pem'),
    };
    product = await Product.start({ config, env });
  }, PATIENCE_MS);

  afterAll(async () => {
    await product?.kill();
    registry?.close();
    for (const repository of Object.values(repositories)) repository.remove();
  });

  /** It must complete, and be refused only what `refusals` lists. */
  async function work(agent, line, execution = {}, refusals = []) {
    const { api } = product;
    const { card } = await api.createCard({
      body: { title: 'Work', body: `RUN: ${line}`, assignee: { agent }, execution },
    });
    const id = await eventually(async () => {
      const [run] = (await api.listRuns({ query: { ref: card.ref } })).runs;
      expect(run.endedAt).toBeTruthy();
      return run.id;
    }, PATIENCE_MS);
    const { run } = await api.getRun({ path: { id } });
    const { events } = await api.listRunEvents({ path: { id } });
    const said = events.flatMap(({ message }) => (message.includes('RUN: ') ? [] : message)).join('\n');
    expect(run).toMatchObject({ status: 'completed', error: null });
    expect(said.match(/The sandbox refused .*/g) ?? []).toEqual(refusals);
    return { ...run, said };
  }

  const inLane = (repository, line, verify = ['diff', 'gates']) =>
    work('coder', line, { verify, lane: { repository } });

  it("installs and tests a Node project from a partial clone, with nvm's Node", async () => {
    const run = await inLane('node', `npm install ${url}/answer.tgz && npm test && save`);
    const passed = expect.stringContaining(`42 from ${join(home, NVM, 'bin/node')}`);
    expect(run).toMatchObject({ verdict: 'verified', summary: passed });
    expect(run.said).toMatch(/added 1 package[^]*42 from[^]*added 1 package[^]*42 from/);
  });

  (PYTHON ? it : it.skip)("installs and tests a Python project, with pyenv's Python", async () => {
    const run = await inLane('python', `${PIP_INSTALL} && .venv/bin/python -m unittest && touch done.txt && save`);
    expect(run.verdict).toBe('verified');
    expect(run.said).toMatch(/Ran 1 test[^]*Ran 1 test/);
  });

  it('runs what fnm, uv and pipx have installed, and shows a certificate but no credential', async () => {
    const uv = '~/.local/share/uv';
    const tools = `of-fnm; ${home}/.local/bin/python3.12; ${uv}/python/cpython-3.13.1/bin/python3.13; linter; cat "$PIP_CERT"`;
    const { said } = await inLane('shop', `${tools}; echo; ls ${uv}; ls "${home}/.local/share/uv"`, []);
    expect(said).toContain('fnm works\nuv works\nan unlisted Python works\npipx works\na certificate\npython\npython');
  });

  it("commits in the user's name, calls parallax as its run, and has its lane integrated", async () => {
    const run = await inLane('shop', 'echo two > app.txt; save; parallax send news "From the lane"');
    expect(run.verdict).toBe('verified');
    expect(repositories.shop.git('log', '-1', '--format=%an', run.receipt.lane.commit)).toBe("Ann O'Hara");
    const { messages } = await product.api.listMessages({ path: { name: 'news' } });
    expect(messages).toMatchObject([{ body: 'From the lane', runId: run.id }]);

    const integration = await product.callCli('integrate', run.triggerRef, '--repository', 'shop');
    expect(integration).toMatchObject({ code: 0 });
    expect(repositories.shop.git('show', 'parallax/integration/main:app.txt')).toBe('two');
  });

  it('masks a secret of its env, and ends a daemon with the run that started it', async () => {
    const { id, said } = await inLane('shop', 'setsid sleep 300 >/dev/null 2>&1 & echo "token $GH_TOKEN"', []);
    expect(said).toContain('token [secret]');
    expect(await processTable.withVariable(`PARALLAX_RUN_ID=${id}`)).toEqual([]);
  });

  it('completes the run of a coding agent that stays alive after its result', async () => {
    const { id } = await work('homeless', `echo '{"type":"turn.completed"}'; exec sleep 86399`);
    expect(await processTable.withVariable(`PARALLAX_RUN_ID=${id}`)).toEqual([]);
  });

  it('gives a read-only run a checkout with its history', async () => {
    const lane = { repository: 'shop', readOnly: true };
    const { said } = await work('coder', 'cat app.txt; git log --format=%s | tail -1', { lane });
    expect(said).toContain('one\nBegin');
  });

  (hasLfs ? it : it.skip)('reads and adds files that are in Git LFS', async () => {
    const run = await inLane('shop', 'rm logo.bin; git checkout -q .; cat logo.bin; echo blue > new.bin; save');
    expect(run).toMatchObject({ verdict: 'verified', said: expect.stringContaining('a red logo') });
    expect(repositories.shop.git('show', `${run.receipt.lane.commit}:new.bin`)).toMatch(/^oid sha256:/m);
  });

  it("lets a coding agent commit in its cwd in the user's name, and work in a scratch folder", async () => {
    await work('resident', 'echo kept > note.txt; save');
    expect(gitIn(checkout, 'log', '--format=%an %ae', '--', 'note.txt')).toBe("Ann O'Hara ann@example.com");
    const { said } = await work('homeless', 'git init -q; echo a > a.txt; save; git log --format="by %an"');
    expect(said).toContain("by Ann O'Hara");
  });

  it("names the grant for a server on the machine's loopback that an offline agent cannot reach", async () => {
    const { host } = new URL(url);
    const call = `node -e 'http.get("${url}").on("error", (error) => console.log(error.message))'`;
    await work('offline', call, {}, [
      `The sandbox refused a connection to ${host}. To allow it, give the agent "offline" isolation: { hosts: ['${host}'] }.`,
    ]);
  });

  it("leaves the user's login as it is under a grant, and frees a name whose grant was taken back", async () => {
    const { said } = await work('granted', 'echo "$(cat ~/.codex/auth.json), $(cat ~/.tool/settings)"');
    expect(said).toContain('of the user, of the user');

    config.agents.find(({ profile }) => profile === 'granted').isolation = {};
    product.writeConfig(config);
    await product.stop();
    await product.start();
    const own = 'mkdir ~/.tool && echo "its own" | tee ~/.codex/auth.json > ~/.tool/settings; cat ~/.tool/settings';
    expect((await work('granted', own)).said).toContain('its own');
    for (const file of ['.codex/auth.json', '.tool/settings'])
      expect(readFileSync(join(home, file), 'utf8')).toBe('of the user');
  });
});
