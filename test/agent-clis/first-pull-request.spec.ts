import { exec } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createParallax } from '#sdk';
import { ModelSimulator } from '#simulators';
import { runningProcesses } from '../../apps/cli/src/lifecycle/process-records.js';
import { eventually, pause } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { gitIn } from '../support/git-repository.js';
import { GITEA_URL, GiteaRepository, ROLES } from '../support/gitea.js';
import { BIN, freePort } from '../support/product.js';
import { describeInSandbox } from '../support/sandbox.js';
import { scratchFolder } from '../support/storage.js';
import { BIN_FOLDER } from './offline-agents.js';

const PATIENCE_MS = 200_000;

const SHOP = {
  'package.json': JSON.stringify({ name: 'shop', scripts: { test: 'node --test' } }),
  'package-lock.json': JSON.stringify({ name: 'shop', lockfileVersion: 3, packages: { '': { name: 'shop' } } }),
  'total.js': 'exports.total = (prices) => prices[0];\n',
  'total.test.js': "require('node:assert').equal(require('./total.js').total([1]), 1);\n",
};

/** It also reports whether the sandbox hides the token that `init` saved. */
const workIn = (home) =>
  `cat ${home}/.parallax/parallax.env || echo "no token in reach"
echo 'exports.total = (prices) => prices.reduce((a, b) => a + b, 0);' > total.js && git commit -qam 'Add up every price'`;

/** The shell blocks under a numbered heading of the page. */
function commandsOf(step) {
  const section = readFileSync('docs/first-pull-request.md', 'utf8')
    .split('\n## ')
    .find((text) => text.startsWith(`${step}. `));
  const blocks = [...section.matchAll(/```sh\n([^]*?)\n```/g)].map(([, block]) => block);
  expect(blocks).not.toEqual([]);
  return blocks.join('\n');
}

(BIN_FOLDER && GITEA_URL ? describeInSandbox : describe.skip)('the page on the first pull request', () => {
  let model, home, env;
  const dataDir = () => join(home, '.parallax');

  beforeAll(async () => {
    model = await ModelSimulator.start();
    home = writeFiles(scratchFolder(), {
      '.gitconfig': '[user]\nname = Ada\nemail = ada@example.com\n',
      'bin/parallax': `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n`,
    });
    mkdirSync(join(home, 'code'));
    env = {
      HOME: home,
      PATH: `${join(home, 'bin')}:${BIN_FOLDER}:${process.env.PATH}`,
      PARALLAX_PORT: String(await freePort()),
      // These keep Claude Code and npm from calling anything but the stub.
      ANTHROPIC_BASE_URL: model.url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      npm_config_registry: model.url,
    };
  });

  afterAll(async () => {
    for (const { pid } of runningProcesses(dataDir())) process.kill(pid, 'SIGKILL');
    await eventually(() => expect(runningProcesses(dataDir())).toEqual([]));
    await model.close();
  });

  /** Runs a step's commands as they are written. `input` is what the person would paste. */
  const follow = (step, more = {}, input = '') =>
    new Promise((resolve, reject) => {
      const shell = exec(
        `set -e\n${commandsOf(step)}`,
        { cwd: home, env: { ...env, ...more } },
        (error, stdout, stderr) =>
          error ? reject(new Error(`Step ${step} failed:\n${stdout}${stderr}`)) : resolve(stdout + stderr),
      );
      shell.stdin.end(input);
    });

  async function cloned(name, files) {
    const repo = await GiteaRepository.create({ name, isPrivate: true, hasCode: true });
    await repo.push('main', files);
    gitIn(join(home, 'code'), 'clone', repo.remote, name);
    return repo;
  }

  it('takes the real Claude Code from init --yes and one label to a merged pull request on the real Gitea', async () => {
    const repo = await cloned('shop', SHOP);
    const printed = await follow(2, { GITEA_TOKEN: repo.token }, 'sk-ant-oat01-token-of-the-stub\n');
    expect(printed).toMatch(
      /on Gitea at 127[^]*The sandbox works[^]*its set-up passes[^]*gate test of shop: It passes/,
    );
    expect(await follow(3)).toMatch(/ok {4}route Implement: Goes to claude[^]* 0 failed/);
    const config = readFileSync(join(dataDir(), 'parallax.yaml'), 'utf8');
    const { apiUrl, apiKey } = JSON.parse(readFileSync(join(dataDir(), 'client.json'), 'utf8'));
    const api = createParallax({ baseUrl: apiUrl, apiKey });
    /** Polls are asked for, which spares the wait for the next one. */
    const soon = (check) =>
      eventually(async () => {
        await api.resync();
        await pause(2000);
        return check();
      }, PATIENCE_MS);
    await soon(async () =>
      expect((await api.getProject({ path: { id: 'shop' } })).project.lastPolledAt).not.toBeNull(),
    );

    const answer = 'PARALLAX_TITLE: Add up every price\nPARALLAX_SUMMARY: The total now counts every price.';
    model.play({ shell: workIn(home) }, { text: answer });
    const issue = await repo.openIssue({ title: 'The total is wrong', body: 'It counts only the first price.' });
    await repo.addLabel(issue, 'agent');
    const pull = await soon(async () => {
      const [first] = await repo.call('GET', '/pulls');
      expect(first).toBeDefined();
      return first;
    });
    expect(pull).toMatchObject({ title: 'Add up every price', user: { login: ROLES.product } });
    expect(pull.body).toMatch(/^Closes #1\.[^]*counts every price[^]*`total.js` \+1 −1[^]*✓ `test`: `npm test` passed/);
    const { prompts, toolResults } = model.calls.at(-1);
    expect(prompts.join()).toMatch(/Parallax pushes your commits[^]*It counts only the first price/);
    expect(toolResults[0]).toContain('no token in reach');

    await repo.report(pull.head.sha, { name: 'ci', status: 'passed' });
    await soon(async () =>
      expect((await api.listPullRequests()).pullRequests).toMatchObject([
        { state: 'open', waitingFor: expect.stringContaining('Waiting for a person to review') },
      ]),
    );
    expect(await follow(4)).toContain(`${repo.slug}#${pull.number}`);

    await repo.review(pull.number, { verdict: 'approved' });
    await soon(async () => {
      expect(await repo.call('GET', `/pulls/${pull.number}`)).toMatchObject({
        merged: true,
        merged_by: { login: ROLES.product },
      });
      expect(await repo.call('GET', `/issues/${issue}`)).toMatchObject({ state: 'closed' });
      expect((await api.listPullRequests()).pullRequests).toMatchObject([{ state: 'merged' }]);
    });
    expect(await repo.fileAt('main', 'total.js')).toContain('reduce');
    expect(await follow(5)).toMatch(/merged/i);
    expect(readFileSync(join(dataDir(), 'parallax.yaml'), 'utf8')).toBe(config);

    await cloned('api', { 'README.txt': 'No tests yet.' });
    await follow(6);
    await eventually(async () =>
      expect((await api.listRoutes()).routes).toMatchObject([{ trigger: { projectId: ['shop', 'api'] } }]),
    );
  }, 900_000);
});
