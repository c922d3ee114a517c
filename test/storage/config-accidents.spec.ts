import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { describeInTerminal, Terminal } from '../cli/terminal.js';
import { eventually } from '../support/eventually.js';
import { Product } from '../support/product.js';
import { aRoute, hermesAgent, labelAdded, labelled } from '../support/world.js';
import { noteStep, Workflows } from '../workflows/workflow-driver.js';

const TITLE = '{{ticket.title}}';
const CAPS = { runsPerDay: 100 };
let github, hermes, repo, product, api, flows, config;

const ran = (expected) =>
  eventually(() => expect(hermes.runs.map(({ prompt }) => prompt.split('\n')[0]).sort()).toEqual(expected));
const queueLike = (shapes) =>
  eventually(async () => {
    const { requests } = await api.listQueue();
    expect(requests).toMatchObject(shapes);
    return requests;
  });
const reloadWith = (text, ...flags) => (product.writeConfig(text), product.callCli('reload', ...flags));
const pause = () => api.pause({ body: { agentProfile: 'coder' } });
const resume = () => api.resume({ body: { agentProfile: 'coder' } });

async function polled() {
  const now = Date.now();
  await api.resync();
  await eventually(async () =>
    expect(Date.parse((await api.listProjects()).projects[0].lastPolledAt)).toBeGreaterThan(now),
  );
}

beforeAll(async () => {
  github = await GithubSimulator.start();
  hermes = await HermesSimulator.start({ profiles: {}, maxConcurrentRuns: 0 });
  hermes.behaviour = (run) => run.complete('Done.');
  repo = github.addRepo('acme', 'shop');
  const route = (name, fields) => aRoute('shop', 'coder', { name, prompt: TITLE, ...fields });
  const workflow = (id, trigger) => ({ id, name: id, trigger, steps: [noteStep('note', 'Noted')] });
  config = {
    agents: [hermesAgent(hermes, 'coder')],
    projects: [
      {
        id: 'shop',
        provider: 'github',
        apiUrl: github.url,
        token: github.maintainer.token,
        filters: { owner: 'acme', repo: 'shop' },
      },
    ],
    routes: [
      route('Label', { match: labelAdded('go') }),
      route('Comment', { type: 'comment', match: { command: '/fix' }, prompt: '{{comment.args}}' }),
      route('Each change', { match: labelled('each'), guard: { refire: 'per-change' } }),
      route('Unmarked', { match: labelled('quiet'), guard: { refire: 'once', markers: false } }),
      route('Approved', { match: labelAdded('ask'), execution: { requireApproval: true } }),
      route('Daily', { trigger: { type: 'schedule', projectId: 'shop', everyMinutes: 1440 }, prompt: 'Daily' }),
    ],
    workflows: [
      workflow('daily', { type: 'schedule', everyMinutes: 1440 }),
      workflow('paused', { type: 'manual' }),
      workflow('listener', { type: 'event', event: 'card.opened' }),
    ],
    budgets: { agents: { coder: CAPS } },
  };
  product = await Product.start({ config: stringify(config, { aliasDuplicateObjects: false }) });
  api = product.api;
  flows = new Workflows(api);
  await polled();
});

afterAll(() => Promise.all([product?.kill(), github.close(), hermes.close()]));

const FINISHED = ['Daily', 'Each', 'Quiet'];
const AFTER_START = [...FINISHED, 'Fix', 'Labelled', 'While missing'].sort();

it('loses nothing, and repeats nothing, to a start without the config file', async () => {
  repo.openIssue({ title: 'Each', labels: ['each'] });
  repo.openIssue({ title: 'Quiet', labels: ['quiet'] });
  await polled();
  await ran(FINISHED);
  await flows.runsLike('daily', [{ status: 'completed' }]);
  await api.pauseWorkflow({ path: { id: 'paused' } });
  await pause();
  repo.openIssue({ title: 'Labelled', labels: ['go'] });
  repo.openIssue({ title: 'Commented on' }).comment('/fix Fix');
  repo.openIssue({ title: 'Held', labels: ['ask'] });
  await polled();
  const before = await queueLike([{}, {}, {}]);

  await product.stop();
  rmSync(product.configPath);
  await product.start();
  await queueLike(before.map(({ id }) => ({ id, status: 'parked', parkedUntil: expect.any(String) })));
  expect((await product.callCli('status')).stdout).toMatch(/3 parked\n.*3 requests parked/);
  expect((await product.callCli('queue')).stdout).toContain('its project was removed, and its route was removed');
  expect((await product.callCli('explain', before[0].triggerRef)).stdout).toMatch(
    new RegExp(`its request is parked[^]*queue drop ${before[0].id}`),
  );
  expect((await api.getBudgets()).budgets.agents).toEqual({ coder: CAPS });
  repo.openIssue({ title: 'While missing', labels: ['go'] });
  for (const title of ['One', 'Two']) await api.createCard({ body: { title } });

  await product.stop();
  product.writeConfig(config);
  await product.start();
  await eventually(async () => expect(await api.listQueue()).toMatchObject({ waiting: 3, held: 1, parked: 0 }));
  await resume();
  await ran(AFTER_START);
  await queueLike([{ title: 'Held', status: 'held' }]);
  await flows.runsLike('listener', [{}, {}]);
  expect(await flows.runsOf('daily')).toHaveLength(1);
  expect(await api.getWorkflow({ path: { id: 'paused' } })).toMatchObject({ workflow: { paused: true } });
});

it('refuses to reload an empty file unasked, by command or by signal', async () => {
  const refusal = { code: 1, stderr: expect.stringMatching(/removes .*1 project, 6 routes, 3 workflows[^]*--yes/) };
  expect(await reloadWith('')).toMatchObject(refusal);
  expect(await reloadWith({ agents: config.agents })).toMatchObject(refusal);
  product.process.child.kill('SIGUSR2');
  await eventually(() => expect(product.log.match(/Not reloaded/g)).toHaveLength(3));
  expect((await api.listRoutes()).routes).toHaveLength(6);

  expect(await reloadWith('', '--yes')).toMatchObject({ code: 0 });
  await queueLike([{ status: 'parked', heldFor: 'approval' }]);
  expect(await reloadWith(config)).toMatchObject({ code: 0 });
  await queueLike([{ status: 'held' }]);
});

describeInTerminal('in a terminal', () => {
  it('asks before a reload that removes everything', async () => {
    product.writeConfig('');
    const terminal = new Terminal(
      'reload',
      { HOME: product.dataDir, PARALLAX_DATA_DIR: product.dataDir },
      { cols: 240 },
    );
    await terminal.shows('Reload it?');
    expect((await api.listRoutes()).routes).toHaveLength(6);
    terminal.type('y');
    await terminal.shows('Exited 0');
    expect((await api.listRoutes()).routes).toEqual([]);
    expect(await reloadWith(config)).toMatchObject({ code: 0 });
  });
});

it('loses nothing to a file that has lost its tail, or its agent, and has its routes renamed on their return', async () => {
  const text = stringify(config, { aliasDuplicateObjects: false });
  expect(await reloadWith(text.slice(0, text.indexOf('routes:')))).toMatchObject({ code: 0 });
  repo.openIssue({ title: 'While cut', labels: ['go'] });
  await polled();

  const routes = config.routes.map((route) => ({ ...route, name: `${route.name}, renamed` }));
  expect(await reloadWith({ ...config, routes, agents: [] })).toMatchObject({ code: 0 });
  await queueLike([{ status: 'held' }, { title: 'While cut', waitingFor: 'agent-missing' }]);
  expect((await product.callCli('status')).stdout).toContain('1 request for an agent or workflow that is missing');

  expect(await reloadWith(config)).toMatchObject({ code: 0 });
  await queueLike([{ status: 'held' }]);
  await ran([...AFTER_START, 'While cut'].sort());
});

it('refuses an apply that prunes everything, unless told to', async () => {
  await api.saveRoute({ body: aRoute('shop', 'coder', { match: labelled('unused') }) });
  const file = join(product.dataDir, 'nothing.yaml');
  writeFileSync(file, 'routes:\n');
  const apply = (...flags) => product.callCli('apply', '--prune', '-f', file, ...flags);
  expect(await apply()).toMatchObject({ code: 1, stderr: expect.stringMatching(/removes 1 route[^]*--yes/) });
  expect(await apply('--yes')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 removed') });
});

it('drops what has been parked for 30 days, and keeps to a drop made before the upgrade', async () => {
  await pause();
  const unwanted = repo.openIssue({ title: 'Unwanted', labels: ['quiet'] });
  repo.openIssue({ title: 'Recent', labels: ['go'] });
  await polled();
  const [held, dropped] = await queueLike([{ title: 'Held' }, { title: 'Unwanted' }, { title: 'Recent' }]);
  expect(await product.callCli('queue', 'drop', dropped.id)).toMatchObject({ code: 0 });
  await product.restartAfter(
    `ALTER TABLE items DROP drops; ALTER TABLE requests DROP parked_for, DROP parked_at; DROP TABLE removed_routes;
     ALTER TABLE workflow_versions DROP state_at_removal, DROP removed_at;
     DELETE FROM migrations WHERE timestamp IN (1798301100000, 1798670000001)`,
  );
  unwanted.edit({ body: 'Edited' });
  await polled();
  await queueLike([{ title: 'Held' }, { title: 'Recent' }]);

  expect(await reloadWith({ ...config, routes: [] })).toMatchObject({ code: 0 });
  await product.restartAfter(
    `UPDATE requests SET parked_at = parked_at - CASE title WHEN 'Held' THEN interval '31 days' ELSE interval '29 days' END`,
  );
  await queueLike([{ title: 'Recent', status: 'parked' }]);
  expect((await api.getRequest({ path: { id: held.id } })).request.reason).toBe('it was parked for 30 days');
  expect((await product.callCli('queue', 'drop', '--parked')).stdout).toBe('Dropped 1 request.\n');
  expect(await reloadWith(config)).toMatchObject({ code: 0 });
  await polled();
  await queueLike([]);
});
