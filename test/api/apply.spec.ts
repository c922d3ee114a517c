import { GithubSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { InProcessProduct } from '../support/in-process.js';
import { aRoute, labelled } from '../support/world.js';

let github, repo, product, api;

const project = (id, fields = {}) => ({
  id,
  provider: 'github',
  filters: { owner: 'acme', repo: 'shop' },
  apiUrl: github.url,
  pollSeconds: 3600,
  ...fields,
});
const route = (name, fields = {}) => aRoute('fixed', 'echo', { name, match: labelled('never'), ...fields });
const relabelling = (name, from, to) =>
  route(name, { id: name, match: labelled(from), outcome: { labels: { add: [to] } } });
const OWNED = [route('Owned', { id: 'owned' }), relabelling('tick', 'a', 'b'), relabelling('tock', 'b', 'a')];
const ids = (entries) => entries.map(({ id }) => id).sort();

async function everything() {
  const { projects } = await api.listProjects();
  return {
    projects: projects.map(({ id, pollSeconds, credential, filters }) => ({ id, pollSeconds, credential, filters })),
    routes: (await api.listRoutes()).routes,
    budgets: await api.getBudgets(),
    // An alert, as for a project that has no token, comes whenever the sweep finds it.
    events: (await api.listEvents()).events.filter(({ cause }) => cause !== 'alert').map(({ type }) => type),
  };
}

/** Every apply is tried dry first, which must write nothing and answer the same. */
async function apply(body) {
  const before = await everything();
  const dry = await product.http('POST', '/v1/apply', { body: { ...body, dryRun: true } });
  expect(await everything()).toEqual(before);
  const real = await product.http('POST', '/v1/apply', { body });
  const isRefused = real.status !== 200;
  expect([dry.status, dry.body]).toEqual([real.status, isRefused ? real.body : { ...real.body, dryRun: true }]);
  if (isRefused) expect(await everything()).toEqual(before);
  return { status: real.status, ...real.body };
}

beforeAll(async () => {
  github = await GithubSimulator.start();
  repo = github.addRepo('acme', 'shop');
  github.addRepo('acme', 'empty');
  repo.openIssue({ title: 'Waiting for a route', labels: ['go'] });
  const projects = [project('fixed', { token: github.maintainer.token })];
  const agents = [{ profile: 'echo', executor: 'command', command: ['cat'] }];
  product = await InProcessProduct.start({ config: { agents, projects, routes: OWNED } });
  api = product.api;
  await eventually(async () => expect((await api.listEvents()).events).toMatchObject([{ decision: {} }]));
});

afterEach(async () => {
  await api.applyConfig({ body: { routes: [], projects: [], prune: true } });
  expect(product.loggedErrors).toEqual([]);
});

afterAll(async () => {
  await product.close();
  await github.close();
});

const quiet = (id, fields) => project(id, { filters: { owner: 'acme', repo: 'empty' }, ...fields });

it('adds, then leaves alone, then changes by field', async () => {
  const body = {
    projects: [quiet('new')],
    routes: [route('No id', { trigger: { type: 'ticket', projectId: 'new' } })],
  };
  const { added, warnings } = await apply(body);
  expect(added).toEqual([
    { kind: 'project', id: 'new' },
    { kind: 'route', id: expect.stringMatching(/^rt_/), name: 'No id' },
  ]);
  expect(warnings).toEqual([]);
  expect(await apply(body)).toMatchObject({ added: [], changed: [], unchanged: added });

  const edited = { ...body.routes[0], match: labelled('soon'), outcome: { labels: { add: ['x'] } } };
  expect((await apply({ routes: [edited] })).changed).toEqual([
    {
      ...added[1],
      fields: [
        { path: 'match.labels.any', before: '["never"]', after: '["soon"]' },
        { path: 'outcome.labels', before: null, after: '{"add":["x"]}' },
      ],
    },
  ]);
  expect((await api.getRoute({ path: { id: added[1].id } })).version).toBe(2);
});

it('says that a secret changes, and never what it is', async () => {
  await apply({ projects: [quiet('p', { token: github.maintainer.token })] });
  expect((await apply({ projects: [quiet('p')] })).unchanged).toHaveLength(1);
  const { token } = github.addUser('other');
  expect((await apply({ projects: [quiet('p', { token, webhookSecret: 'hush' })] })).changed[0].fields).toEqual([
    { path: 'token', before: '[secret]', after: '[secret]' },
    { path: 'webhookSecret', before: null, after: '[secret]' },
  ]);
  const moved = await apply({ projects: [quiet('p', { apiUrl: `${github.url}/other` })] });
  expect(moved.changed[0].fields).toMatchObject([{ path: 'apiUrl' }, { path: 'token', after: null }, { after: null }]);
  expect((await api.getProject({ path: { id: 'p' } })).project.credential).toBe('none');
});

it("prunes only the API's own, and only in the sections given", async () => {
  await apply({ projects: [quiet('p')], routes: [route('A', { id: 'a' }), route('B', { id: 'b' })] });
  expect((await apply({ routes: [] })).removed).toEqual([]);
  expect(ids((await apply({ routes: [route('A', { id: 'a' })], prune: true })).removed)).toEqual(['b']);
  const { routes, projects } = await everything();
  expect([ids(routes), ids(projects)]).toEqual([
    ['a', 'owned', 'tick', 'tock'],
    ['fixed', 'p'],
  ]);
});

it('takes what the config file owns as it is, and refuses to change it', async () => {
  expect(ids((await apply({ routes: [OWNED[0]], projects: [project('fixed')] })).unchanged)).toEqual([
    'fixed',
    'owned',
  ]);
  expect((await api.getRoute({ path: { id: 'owned' } })).route.managedBy).toBe('config');
  expect(
    await apply({
      projects: [quiet('p'), project('fixed', { token: 'another-token' })],
      routes: [route('Fine'), { ...OWNED[0], priority: 5 }],
    }),
  ).toMatchObject({
    status: 409,
    code: 'managed_by_config',
    details: [{ path: 'projects[1]' }, { path: 'routes[1]', message: expect.stringContaining('priority') }],
  });
});

it('replaces the budgets along with the routes that they name', async () => {
  const budgets = { chainDepth: 2, routes: { capped: { runsPerDay: 1 }, typo: { runsPerDay: 1 } } };
  expect(await apply({ routes: [route('Capped', { id: 'capped' })], budgets })).toMatchObject({
    changed: [{ kind: 'budgets', fields: [{ path: 'chainDepth', before: '5', after: '2' }, { path: 'routes' }] }],
    warnings: [{ path: 'budgets.routes.typo' }],
  });
  expect((await apply({ budgets, prune: true })).unchanged).toEqual([{ kind: 'budgets', id: 'budgets' }]);
  expect((await apply({ budgets: { chainDepth: 0 } })).details).toMatchObject([{ path: 'budgets.chainDepth' }]);
});

it('reports every problem by path', async () => {
  const { status, details } = await apply({
    projects: [quiet('p'), quiet('q', { pollSeconds: 0 })],
    routes: [route('Twin'), route('Twin'), route('Bad', { priorty: 1, match: { titleMatches: '(' } }), null],
  });
  expect([status, details.map(({ path }) => path)]).toEqual([
    400,
    ['projects[1].pollSeconds', 'routes[1]', 'routes[2].priorty', 'routes[2].match.titleMatches', 'routes[3]'],
  ]);
  for (const body of [{ prune: true }, { routes: {} }, { routes: [], agents: [] }, { routes: [], prune: 'yes' }]) {
    expect((await apply(body)).status).toBe(400);
  }
});

it('warns of a circle at start, on apply and on saving or reading one route', async () => {
  const circle = { path: 'outcome', message: expect.stringMatching(/circle: "pong" adds the label "x" → "ping"/) };
  await eventually(() => expect(product.log).toMatch(/line \d+: routes\[1\]\.outcome: .*circle/));
  const [ping, pong] = [relabelling('ping', 'x', 'y'), relabelling('pong', 'y', 'x')];
  expect((await api.saveRoute({ body: ping })).warnings).toEqual([]);
  expect((await apply({ routes: [pong] })).warnings).toEqual([{ ...circle, path: 'routes[0].outcome' }]);
  expect((await api.saveRoute({ body: pong })).warnings).toEqual([circle]);
  expect((await api.replaceRoute({ path: { id: 'pong' }, body: pong })).warnings).toEqual([circle]);
  expect((await api.getRoute({ path: { id: 'pong' } })).warnings).toEqual([circle]);
  expect((await apply({ routes: [pong], prune: true })).warnings).toEqual([]);
});

it('ends with one list whole when several prune at once', async () => {
  const lists = [...'abcd'].map((letter) => [1, 2, 3].map((n) => route(letter + n, { id: letter + n })));
  await Promise.all(lists.map((routes) => api.applyConfig({ body: { routes, prune: true } })));
  const { routes } = await api.listRoutes();
  expect(lists.map(ids)).toContainEqual(ids(routes.filter(({ managedBy }) => !managedBy)));
});

it('starts work without a restart, and none in a dry run', async () => {
  await apply({ routes: [route('Go', { match: labelled('go') })] });
  await eventually(async () => expect((await api.listRuns()).runs).toMatchObject([{ status: 'completed' }]));
});
