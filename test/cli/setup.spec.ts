import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { GithubSimulator, GUIDE_PERMISSIONS, HermesSimulator, LinearSimulator } from '#simulators';
import { writeFiles } from '../support/files.js';
import { freePort } from '../support/product.js';
import { InProcessMachine, keyOf } from './machine.js';

let github, linear, hermes, ownGateway, machine, flags, env;

beforeAll(async () => {
  [github, linear, hermes] = await Promise.all([
    GithubSimulator.start(),
    LinearSimulator.start(),
    HermesSimulator.start(),
  ]);
  ownGateway = await HermesSimulator.start({ profiles: { default: { apiKey: keyOf('solo') } } });
  for (const owner of ['acme', 'other']) github.addRepo(owner, 'shop');
  linear.addTeam('ENG');
  machine = new InProcessMachine({ ghToken: github.maintainer.token });
  const port = new URL(ownGateway.url).port;
  machine.installHermes(hermes, ['product', 'review'], {
    'profiles/product/config.yaml': 'terminal: { cwd: ~/work }\napprovals: { timeout: 60 }',
    'profiles/review/config.yaml': `terminal: { cwd: ${machine.home}/work/ }`,
    'profiles/solo/.env': `API_SERVER_KEY=${keyOf('solo')}\nAPI_SERVER_PORT=${port}\nAPI_SERVER_MODEL_NAME=hermes-agent`,
    'profiles/parked/.env': `API_SERVER_KEY=${keyOf('parked')}`,
    'profiles/parked/gateway.parked': '',
  });
  env = { PARALLAX_PORT: String(await freePort()) };
  flags = [
    `init --github-login product=@product-bot --repo acme/shop --repo other/shop --github-api-url ${github.url}`,
    `--linear-team eng --linear-api-url ${linear.url} --template ticket-label-added-triage`,
    '--set PROJECT_ID=shop --set AGENT_PROFILE=product --set LABEL=triage',
  ].join(' ');
});

afterAll(() => Promise.all([github, linear, hermes, ownGateway].map((simulator) => simulator.close())));

it.each([
  {
    what: 'a repository that is not there',
    flags: () => `--repo acme/none --github-api-url ${github.url}`,
    says: /404/,
  },
  { what: 'a profile that is not there', flags: () => '--profile prodcut', says: /Did you mean "product"/ },
  { what: 'a named profile that is not served', flags: () => '--profile parked', says: /gateway\.parked/ },
  {
    what: 'a route for a profile that it left out',
    flags: () =>
      `--repo acme/shop --github-api-url ${github.url} --template ticket-label-added-triage --set AGENT_PROFILE=parked --set LABEL=a`,
    says: /would never run: its agent, parked/,
  },
  { what: 'a runner without a server', flags: () => '--mode runner', says: /--server URL/ },
])('refuses $what without waiting for an answer, and writes nothing', async ({ flags, says }) => {
  expect(await machine.cli(`init ${flags()}`)).toMatchObject({ code: 1, stderr: expect.stringMatching(says) });
  expect(readdirSync(machine.dataDir).filter((name) => !['audit.jsonl', 'node-path'].includes(name))).toEqual([]);
});

it('writes a config from the Hermes install and the flags, with its secrets elsewhere', async () => {
  machine.write({
    'parallax.yaml': '# Mine\nagents:\n  - { profile: script, executor: command, command: [node] } # keep\n',
  });
  const { code, stdout, stderr } = await machine.cli(flags, {
    GH_TOKEN: 'ghp_expired',
    LINEAR_API_KEY: linear.maintainer.token,
  });
  expect({ code, stderr }).toEqual({
    code: 0,
    stderr: expect.stringMatching(/default: It has no key[^]*parked: .*does not serve/),
  });
  expect(machine.config).toMatchObject({
    agents: [
      { profile: 'script' },
      { profile: 'product', baseUrl: hermes.baseUrl('product'), githubLogin: 'product-bot', hermesApprovalSeconds: 60 },
      { profile: 'review', baseUrl: hermes.baseUrl('review'), apiKey: '${HERMES_KEY_REVIEW}' },
      { profile: 'solo', baseUrl: ownGateway.url },
    ],
    projects: [
      { id: 'shop', token: '${GITHUB_TOKEN}' },
      { id: 'other-shop', token: '${GITHUB_TOKEN}' },
      { id: 'eng', filters: { team: 'ENG' } },
    ],
    routes: [{ trigger: { projectId: 'shop' }, match: { labelsAdded: { any: ['triage'] } } }],
  });
  expect(machine.read('parallax.yaml')).toMatch(/^# Mine\n.*\n.* # keep\n/);
  for (const secret of [keyOf('product'), github.maintainer.token, linear.maintainer.token]) {
    expect(machine.read('parallax.env')).toContain(secret);
    expect(machine.read('parallax.yaml') + stdout + stderr).not.toContain(secret);
  }
  expect(statSync(join(machine.dataDir, 'parallax.env')).mode & 0o777).toBe(0o600);
});

it('passes preflight, which warns of a shared working directory', async () => {
  expect(await machine.preflight(env)).toMatchObject({
    code: 0,
    server: { status: 'warning', fix: expect.stringContaining('start') },
    'agent product': { status: 'ok' },
    'agent script': { status: 'ok' },
    'project eng': { status: 'ok' },
    'project shop': { status: 'ok', detail: 'acme/shop, as maintainer' },
    'route Triage triage tickets in shop': { status: 'ok' },
    'working directory': {
      status: 'warning',
      detail: expect.stringContaining(`product and review share ${machine.home}/work,`),
    },
  });
});

it('warns in preflight of a Linear token that will lapse', async () => {
  expect(await machine.preflight({ ...env, LINEAR_API_KEY: linear.addApp('Helper').token })).toMatchObject({
    'project eng': { status: 'warning', fix: expect.stringContaining('personal API key') },
  });
});

it('changes only a rotated key when it is run again', async () => {
  const [config, variables] = [machine.read('parallax.yaml'), machine.read('parallax.env')];
  hermes.addProfile('review', { apiKey: keyOf('newer') });
  writeFiles(machine.home, { '.hermes/profiles/review/.env': `API_SERVER_KEY=${keyOf('newer')}` });
  await machine.ok(flags);
  expect(machine.read('parallax.yaml')).toBe(config);
  expect(machine.read('parallax.env')).toBe(variables.replace(keyOf('review'), keyOf('newer')));
});

it("notices that a profile's approval timeout has changed, and takes the new one", async () => {
  writeFiles(machine.home, { '.hermes/profiles/product/config.yaml': 'approvals: { timeout: 200 }' });
  expect((await machine.preflight(env))['agent product, approvals']).toMatchObject({
    status: 'warning',
    detail: 'Hermes waits 200 s for an approval, and Parallax takes it to be 60 s.',
  });
  await machine.ok(flags);
  expect(machine.config.agents[1]).toMatchObject({ profile: 'product', hermesApprovalSeconds: 200 });
  expect(await machine.preflight(env)).not.toHaveProperty(['agent product, approvals']);
});

it('judges a route that starts a workflow by that workflow', async () => {
  const saved = machine.read('parallax.yaml');
  const { routes, ...config } = machine.config;
  const steps = [{ name: 'ask', type: 'gate', message: 'Go on?' }];
  const routeTo = (workflowId) => ({ ...routes[0], id: workflowId, name: workflowId, target: { workflowId } });
  machine.write({
    'parallax.yaml': JSON.stringify({
      ...config,
      workflows: [
        { id: 'ship', name: 'Ship', steps },
        { id: 'off', name: 'Off', enabled: false, steps },
      ],
      routes: ['ship', 'shipp', 'off'].map(routeTo),
    }),
  });
  const findings = await machine.preflight(env);
  machine.write({ 'parallax.yaml': saved });
  expect(findings).toMatchObject({
    'route ship': { status: 'ok', detail: 'Starts the workflow ship' },
    'route shipp': { status: 'failed', detail: expect.stringContaining('Did you mean "ship"') },
    'route off': { status: 'failed', fix: 'Correct its target, or add or enable the workflow.' },
  });
});

it('names in preflight each permission that a token lacks', async () => {
  const saved = machine.read('parallax.yaml');
  const { projects, routes, ...config } = machine.config;
  const forTriage = { permissions: { issues: 'write', pull_requests: 'write' } };
  const users = {
    narrow: forTriage,
    blind: forTriage,
    reading: { permissions: { ...GUIDE_PERMISSIONS, issues: 'read' } },
    triager: { role: 'triage' },
  };
  machine.write({
    'parallax.yaml': JSON.stringify({
      ...config,
      projects: Object.entries(users).map(([id, user]) => ({
        ...projects[0],
        id,
        token: github.addUser(id, user).token,
      })),
      routes: [{ ...routes[0], match: {}, trigger: { type: 'check_failed', projectId: 'blind' } }],
    }),
  });
  const findings = await machine.preflight(env);
  machine.write({ 'parallax.yaml': saved });
  const fix = expect.stringContaining('"Contents: read" and "Commit statuses: read" and "Actions: read"');
  expect(findings).toMatchObject({
    'project narrow': { status: 'warning', fix },
    'project blind': { status: 'failed', code: 'missing_permission', fix },
    'project reading': { status: 'failed', detail: expect.stringContaining('lacks "Issues: read and write".') },
    'project triager': { status: 'failed', detail: expect.stringContaining('triager lacks the Write role') },
  });
});

it('tells each failure apart in preflight, with its fix', async () => {
  const { agents, projects, routes } = machine.config;
  agents[0].command = ['no-such-program'];
  agents.push({ ...agents[2], profile: 'parked', baseUrl: hermes.baseUrl('parked') });
  projects[1].token = github.addUser('reader', { role: 'read' }).token;
  projects[2].filters.team = 'OPS';
  routes[0].target.agentRef.profile = 'prodcut';
  machine.write({ 'parallax.yaml': JSON.stringify({ agents, projects, routes }) });
  github.revokeToken(github.maintainer.token);
  await ownGateway.goDown();

  const failure = (code, fix) => ({ status: 'failed', ...(code && { code }), fix: expect.stringContaining(fix) });
  expect(
    await machine.preflight({ HERMES_KEY_PRODUCT: keyOf('stale'), PARALLAX_PORT: new URL(hermes.url).port }),
  ).toMatchObject({
    code: 1,
    server: failure(null, 'PARALLAX_PORT'),
    'agent script': failure(null, 'Install it'),
    'agent product': failure('wrong_key', 'has another key'),
    'agent parked': failure('unserved', 'gateway.parked'),
    'agent solo': failure('down', 'hermes -p solo gateway'),
    'agent review': { status: 'ok' },
    'project shop': failure('refused', 'init --repo acme/shop'),
    'project other-shop': failure('read_only', 'write access'),
    'project eng': failure('not_visible', 'filters'),
    'route Triage triage tickets in shop': {
      status: 'failed',
      detail: expect.stringContaining('Did you mean "product"'),
    },
  });
});
