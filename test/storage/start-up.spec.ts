import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { GithubSimulator } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { freePort, newAdminKey, Product, runCli } from '../support/product.js';
import { aRoute } from '../support/world.js';

const TOKEN_VARIABLE = '${GITHUB_TOKEN}';
let github, product;

const config = (routes) => ({
  projects: [
    {
      id: 'shop',
      provider: 'github',
      filters: { owner: 'acme', repo: 'shop' },
      apiUrl: github.url,
      token: TOKEN_VARIABLE,
    },
  ],
  routes,
});

beforeAll(async () => {
  github = await GithubSimulator.start();
  github.addRepo('acme', 'shop');
  const routes = ['Kept', 'Dropped'].map((name) => aRoute('shop', 'a', { name }));
  product = await Product.start({ config: config(routes), env: { GITHUB_TOKEN: github.maintainer.token } });
});

afterAll(() => Promise.all([product.kill(), github.close()]));

const routesNow = async () => (await product.api.listRoutes()).routes.sort((a, b) => a.name.localeCompare(b.name));

it('refuses a second process on the data folder, and leaves the first unharmed', async () => {
  const second = await runCli(['up'], { ...product.env, PARALLAX_PORT: String(await freePort()) });
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`pid ${product.process.child.pid}`) });
  expect(await routesNow()).toHaveLength(2);
});

it('makes what the config file owns read-only to the API', async () => {
  const [{ managedBy, ...route }] = await routesNow();
  expect(managedBy).toBe('config');
  const refusal = { status: 409, code: 'managed_by_config' };
  await expect(product.api.saveRoute({ body: route })).rejects.toMatchObject(refusal);
  await expect(product.api.deleteRoute({ path: { id: route.id } })).rejects.toMatchObject(refusal);
  await expect(product.api.deleteProject({ path: { id: 'shop' } })).rejects.toMatchObject(refusal);
});

it("starts after kill -9, applies the edited file, keeps ids and the API's routes, and follows a new admin key", async () => {
  const [, kept] = await routesNow();
  await product.api.saveRoute({ body: aRoute('shop', 'a', { id: 'by-api', name: 'By API' }) });
  await product.kill();
  product.writeConfig(config([aRoute('shop', 'a', { name: 'Kept', priority: 3 })]));
  const earlier = product;
  product = await new Product('up', { ...product.env, PARALLAX_ADMIN_KEY: newAdminKey() }).start();

  expect(await routesNow()).toMatchObject([{ id: 'by-api' }, { id: kept.id, priority: 3 }]);
  await expect(earlier.api.getMe()).rejects.toMatchObject({ status: 401 });
  await eventually(async () =>
    expect((await product.api.listProjects()).projects).toMatchObject([{ lastError: null, credential: 'token' }]),
  );
});

it('stores neither the token nor the admin key in the database, and keeps its secret files private', async () => {
  expect((await product.stop()).code).toBe(0);
  const files = readdirSync(product.dataDir, { recursive: true }).map((name) => join(product.dataDir, name));
  const holding = (text) => files.filter((file) => statSync(file).isFile() && readFileSync(file).includes(text));
  expect(holding('By API')).not.toEqual([]);
  expect(holding(github.maintainer.token)).toEqual([]);
  expect(holding(product.adminKey)).toEqual([join(product.dataDir, 'client.json')]);
  for (const name of ['client.json', 'secret.key'])
    expect(statSync(join(product.dataDir, name)).mode & 0o777).toBe(0o600);
});

it('refuses a config file that takes the id of a route made through the API, and changes nothing', async () => {
  product.writeConfig({ routes: [aRoute('shop', 'a', { id: 'by-api' })] });
  expect(await runCli(['up'], product.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"by-api" was made through the API'),
  });
});

it('names every problem of a config file with its line, before it opens anything', async () => {
  const lines = [
    'agents:',
    '  - profile: a',
    '    executor: hermes',
    '    baseUrl: http://127.0.0.1:1',
    '    apiKey: ${UNSET_KEY}',
  ];
  product.writeConfig(`\uFEFF${[...lines, '', 'routes:', '  - name: R', '    triger: {}'].join('\r\n')}`);
  const { code, stderr } = await runCli(['up'], product.env);
  expect(code).toBe(1);
  expect(stderr).toContain('line 5: agents[0].apiKey: the environment variable UNSET_KEY is not set');
  expect(stderr).toContain('line 9: routes[0].triger: is not a known field. Did you mean "trigger"?');
  expect(stderr).toContain('line 8: routes[0].target: is required');
});

it.each([
  ['PARALLAX_PORT', '99999', 'PARALLAX_PORT'],
  ['DATABASE_URL', 'mysql://somewhere', 'DATABASE_URL'],
  ['PARALLAX_ADMIN_KEY', 'short', 'PARALLAX_ADMIN_KEY'],
])('refuses %s=%s, naming it', async (name, value, said) => {
  expect(await callCli(['server'], { ...product.env, [name]: value })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(said),
  });
});

it('says so when the database or Redis does not answer', async () => {
  product.writeConfig({});
  const closed = `127.0.0.1:${await freePort()}`;
  for (const [name, url] of [
    ['DATABASE_URL', `postgres://me:hunter2hunter2@${closed}/x`],
    ['REDIS_URL', `redis://${closed}`],
  ]) {
    const { code, stderr } = await runCli(['server'], { ...product.env, [name]: url });
    expect([code, stderr.trim()]).toEqual([
      1,
      expect.stringMatching(new RegExp(`^[^\\n]*${name}[^\\n]*ECONNREFUSED[^\\n]*$`)),
    ]);
    expect(stderr).not.toContain('hunter2');
  }
});
