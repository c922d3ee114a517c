import { join } from 'node:path';
import { ROUTE_TEMPLATES } from '#rules';
import { GithubSimulator, GUIDE_PERMISSIONS } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { writeFiles } from '../support/files.js';
import { GitRepository } from '../support/git-repository.js';
import { freePort } from '../support/product.js';
import { aRoute, labelled } from '../support/world.js';
import { InProcessMachine } from './machine.js';
import { describeInTerminal, Terminal } from './terminal.js';

const github = await GithubSimulator.start();
const merger = github.addUser('merger', { permissions: { ...GUIDE_PERMISSIONS, contents: 'write', actions: 'write' } });
const clones = [];
afterAll(() => Promise.all([github.close(), ...clones.map((clone) => clone.remove())]));

/** A clone whose remote has the simulator's address, and which git is told to take from a bare repository. */
function cloneOf(name, test = 'true') {
  const clone = new GitRepository({ Makefile: `test:\n\t${test}\n` });
  const url = `${github.url}/acme/${name}.git`;
  clone.git('remote', 'set-url', 'origin', url);
  clone.git('config', `url.${clone.remote}.insteadOf`, url);
  github.addRepo('acme', name);
  clones.push(clone);
  return clone;
}

/** A computer with Claude Code, and a `make` that runs the one recipe of a Makefile. */
function newMachine() {
  const machine = new InProcessMachine({ ghToken: github.maintainer.token });
  writeFiles(machine.home, {
    'bin/claude': '#!/bin/sh\necho 1.2.3\n',
    'bin/make': '#!/bin/sh\ntail -n 1 Makefile | sh\n',
  });
  const env = {
    HOME: machine.home,
    PATH: `${join(machine.home, 'bin')}:/usr/bin:/bin`,
    PARALLAX_DATA_DIR: machine.dataDir,
  };
  const init = (clone, flags = '', more = {}) =>
    callCli(`init --yes --cli claude ${flags}`.trim().split(' '), { ...env, ...more }, clone.path);
  return { machine, env, init };
}

const AT_SIMULATOR = `--github-api-url ${github.url}`;
const WITH_TOKEN = { GITHUB_TOKEN: merger.token };

describe('init --yes', () => {
  const { machine, init } = newMachine();
  const shop = cloneOf('shop');

  it('writes a short config that ends in a pull request, and tries it', async () => {
    const { code, stdout, stderr } = await init(shop, AT_SIMULATOR, WITH_TOKEN);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(
      /push from shop: The remote accepts[^]*gate test of shop: It passes[^]*add the label "agent"/,
    );
    expect(
      machine
        .read('parallax.yaml')
        .replace(/^#.*\n/gm, '')
        .trim(),
    ).toBe(
      `agents:
  - profile: claude
    executor: claude
    repositories: [shop]
repositories:
  - name: shop
    path: ${shop.path}
    gates: {test: make test}
    push: true
projects:
  - id: shop
    provider: github
    filters: {owner: acme, repo: shop}
    apiUrl: ${github.url}
    token: \${GITHUB_TOKEN}
routes:
  - id: implement
    name: Implement
    trigger: {type: ticket, projectId: shop}
    match: {labelsAdded: {any: [agent]}}
    target: {agentRef: {profile: claude}}
    execution:
      promptTemplate: lane-implementation
      timeoutSeconds: 3600
      verify: [auto]
      lane: {pullRequest: true}
      follow: {merge: approved}
    outcome: {postComment: {target: ticket}}`,
    );
  });

  it('changes nothing when it is run again, and refuses a --merge that it would not honour', async () => {
    const before = machine.read('parallax.yaml');
    expect(await init(shop, '--no-lanes')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('needed no change'),
    });
    expect(await init(shop, '--merge green')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('follow.merge: approved'),
    });
    expect(machine.read('parallax.yaml')).toBe(before);
  });

  it("adds another clone's project to the same route, with the saved token, and keeps a gate that fails", async () => {
    const { code, stdout, stderr } = await init(cloneOf('api', 'echo No database; exit 3'));
    expect([code, stderr, stdout]).toEqual([
      0,
      expect.stringMatching(/"make test" exited with code 3[^]*No database[^]*"gates.test"/),
      expect.stringContaining('Runs will fail until'),
    ]);
    expect(machine.config).toMatchObject({
      agents: [{ repositories: ['shop', 'shop-2'] }],
      repositories: [{}, { gates: { test: 'make test' }, push: true }],
      projects: [{ id: 'shop' }, { id: 'api', token: '${GITHUB_TOKEN}' }],
      routes: [{ trigger: { projectId: ['shop', 'api'] } }],
    });
  });

  it('merges without a review only where that was asked for', async () => {
    const { machine, init } = newMachine();
    await init(cloneOf('bold'), `${AT_SIMULATOR} --merge green --no-lanes`, WITH_TOKEN);
    await init(cloneOf('careful'), '--no-lanes');
    expect(machine.config.routes).toMatchObject([
      { trigger: { projectId: 'bold' }, execution: { follow: { merge: 'green' } } },
      { trigger: { projectId: 'careful' }, execution: { follow: { merge: 'approved' } } },
    ]);
  });

  it('takes no token from gh for a project that nobody named, and then adds no route and allows no push', async () => {
    const { machine, init } = newMachine();
    const other = { id: 'other', provider: 'github', apiUrl: github.url, filters: { owner: 'acme', repo: 'other' } };
    machine.write({ 'parallax.yaml': JSON.stringify({ projects: [other] }) });
    expect(await init(cloneOf('tokenless'), '--no-lanes')).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/No token was found[^]*Set GH_ENTERPRISE_TOKEN[^]*No route opens pull requests/),
    });
    const { projects, routes, repositories } = machine.config;
    expect([projects, routes, repositories[0].push]).toEqual([[other], undefined, undefined]);
  });
});

describeInTerminal('init in a clone, in a terminal', () => {
  it('asks for the label and the merge, and for another command when a gate fails', async () => {
    const { machine, env } = newMachine();
    const { path } = cloneOf('asked', 'exit 3');
    const flags = `--mode all-in-one --cli claude --checkout ${path} ${AT_SIMULATOR}`;
    const terminal = new Terminal(
      `init ${flags}`,
      { ...env, ...WITH_TOKEN, PARALLAX_ISOLATION: 'none' },
      { cols: 200, rows: 120 },
    );
    await terminal.shows('Which label should hand an issue to the agent?');
    terminal.type('s\r');
    await terminal.shows('When should Parallax merge a pull request?');
    terminal.type('\u001b[B\r');
    await terminal.shows('Which command installs its dependencies?');
    terminal.type('\r');
    await terminal.shows('Which command is the gate "test"?');
    terminal.type(' || true\r');
    await terminal.shows('It passes on the base', 'Exited 0');
    await terminal.exited;
    expect(machine.config).toMatchObject({
      repositories: [{ gates: { test: 'make test || true' } }],
      routes: [{ match: { labelsAdded: { any: ['agents'] } }, execution: { follow: { merge: 'never' } } }],
    });
  });
});

describe('a route that could not end as it promises', () => {
  const { machine, env } = newMachine();
  const [open, locked, unwatched, unpushable] = ['open', 'locked', 'unwatched', 'unpushable'].map((name) =>
    cloneOf(name),
  );
  unpushable.git('remote', 'set-url', '--push', 'origin', join(unpushable.folder, 'none'));
  const repositories = Object.entries({ open, locked, unwatched, unpushable }).map(([name, { path }]) => ({
    name,
    path,
    push: name !== 'locked',
  }));
  const agent = (profile, names) => ({ profile, executor: 'command', command: ['cat'], repositories: names });
  const agents = [
    agent(
      'coder',
      repositories.map(({ name }) => name),
    ),
    agent('locked', ['locked']),
    agent('bare'),
  ];
  const project = (id, permissions = undefined, repo = 'open') => ({
    id,
    provider: 'github',
    apiUrl: github.url,
    filters: { owner: 'acme', repo },
    token: permissions ? github.addUser(id, { permissions }).token : merger.token,
  });
  const lane = { pullRequest: true };
  const route = (name, execution, { projectId = 'open', profile = 'coder' } = {}) =>
    aRoute(projectId, profile, { name, match: labelled(name), execution });
  const { prompt } = ROUTE_TEMPLATES.find(({ id }) => id === 'ticket-implementation').route.execution;
  const BY_CONFIG = [
    [route('no push', { lane }, { profile: 'locked' }), /execution.lane.pullRequest: needs a push.*"locked"/],
    [route('copied', { prompt }), /execution.prompt: promises a pull request.*pullRequest: true/],
    [route('named', { promptTemplate: 'implementation' }), /execution.promptTemplate: promises a pull request/],
    [route('followed', { follow: {} }), /execution.follow: needs a pull request/],
    [route('no gate', { verify: ['gate:test'] }), /execution.verify: .*has none/],
    [route('no lane', { lane }, { profile: 'bare' }), /execution.lane: needs a lane, and bare has no repositories/],
  ];
  const WORKING = [
    route('merged', { lane, follow: { merge: 'approved' } }),
    route('by itself', { prompt, lane: { ...lane, optional: true }, follow: {} }, { profile: 'bare' }),
  ];
  const write = (projects, routes) =>
    machine.write({ 'parallax.yaml': JSON.stringify({ agents, repositories, projects, routes }) });

  it('is refused by validate, where the config shows it', async () => {
    write([project('open')], [...WORKING, ...BY_CONFIG.map(([broken]) => broken)]);
    const { code, stdout } = await machine.cli('validate --json', env);
    expect([code, JSON.parse(stdout).problems]).toEqual([
      1,
      BY_CONFIG.map(([, problem]) => expect.stringMatching(problem)),
    ]);
  });

  it('fails preflight, which names the field', async () => {
    github.addRepo('acme', 'uncloned');
    const projects = [
      project('open'),
      project('uncloned', undefined, 'uncloned'),
      project('reader', { ...GUIDE_PERMISSIONS, contents: 'read' }),
      project('blind', { issues: 'write', pull_requests: 'write' }),
    ];
    write(projects, [
      ...WORKING,
      ...BY_CONFIG.map(([broken]) => broken),
      route('unwatched', { lane: { ...lane, repository: 'unwatched' } }, { projectId: 'board' }),
      route('uncloned', { lane }, { projectId: 'uncloned' }),
      route('no merge', { lane, follow: { merge: 'approved' } }, { projectId: 'reader' }),
      route('opened only', { lane }, { projectId: 'reader' }),
      route('no opening', { lane }, { projectId: 'blind' }),
      route('no reviewer', { lane, reviewer: 'nobody' }),
    ]);
    const failure = (code, detail) => ({
      status: 'failed',
      ...(code && { code }),
      detail: expect.stringMatching(detail),
    });
    expect(await machine.preflight({ ...env, PARALLAX_PORT: String(await freePort()) }, '--no-lanes')).toMatchObject({
      code: 1,
      ...Object.fromEntries(BY_CONFIG.map(([{ name }, problem]) => [`route ${name}`, failure('lane', problem)])),
      'route merged': { status: 'ok' },
      'route by itself': { status: 'ok' },
      'route opened only': { status: 'ok' },
      'route unwatched': failure('no_project', /execution.lane.pullRequest: no project watches acme\/unwatched/),
      'route uncloned': failure('lane', /has no repository acme\/uncloned/),
      'route no merge': failure('cannot_merge', /execution.follow.merge: .*Contents/),
      'route no opening': failure('cannot_open', /execution.lane.pullRequest: .*Contents: read/),
      'route no reviewer': failure(null, /execution.reviewer/),
      'push from open': { status: 'ok' },
      'push from unpushable': failure('cannot_push', /"push: true", but a dry run fails/),
    });
    expect(open.remoteGit('branch', '--format=%(refname:short)')).toBe('main');
  });
});
