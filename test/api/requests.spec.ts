import { readFileSync } from 'node:fs';
import { aRoute, labelAdded, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });
const http = (...args) => world.product.http(...args);
const paths = ({ body }) => body.details.map(({ path }) => path).sort();

it('serves Swagger UI and the document that the SDK was made from, with every operation described and typed', async () => {
  expect((await http('GET', '/docs', { key: null })).body).toContain('swagger-ui');
  const { body: document } = await http('GET', '/docs-json', { key: null });
  expect(document).toEqual(JSON.parse(readFileSync('libs/sdk/openapi.json', 'utf8')));
  for (const operation of Object.values(document.paths).flatMap(Object.values)) {
    const success = Object.entries(operation.responses).find(([status]) => status.startsWith('2'))[1];
    expect(operation).toMatchObject({ summary: expect.stringMatching(/\w/) });
    const { schema } =
      success.content['application/json'] ??
      success.content['text/event-stream'] ??
      success.content['application/octet-stream'];
    expect(schema.$ref ?? schema.format).toMatch(/Dto$|^binary$/);
  }
  const referred = [...JSON.stringify(document).matchAll(/#\/components\/schemas\/(\w+)/g)].map(([, name]) => name);
  expect(referred.filter((name) => !document.components.schemas[name])).toEqual([]);
});

it('fills the defaults of a route, and takes back what it returned', async () => {
  const { status, body } = await http('POST', '/v1/routes', {
    body: aRoute('nowhere', 'agent-1', { prompt: '{{ticket.titel}}' }),
  });
  expect(status).toBe(201);
  expect(body.route).toMatchObject({
    id: expect.stringMatching(/^rt_[0-9a-f]{20}$/),
    enabled: true,
    priority: 0,
    match: {},
    outcome: {},
    execution: { timeoutSeconds: 1800 },
    guard: { refire: 'once', markers: true },
  });
  expect(body.warnings).toMatchObject([
    { path: 'trigger.projectId' },
    { message: expect.stringContaining('"ticket.title"') },
  ]);
  expect((await http('PUT', `/v1/routes/${body.route.id}`, { body: body.route })).body).toEqual(body);
  expect((await http('PUT', '/v1/routes/unknown', { body: body.route })).status).toBe(404);
});

it('refuses a wrong route with every problem by path, and changes nothing', async () => {
  const good = (await world.api.saveRoute({ body: aRoute('p', 'a', { id: 'kept' }) })).route;
  const bad = {
    ...good,
    priorty: 1,
    match: { titleMatches: '(', labels: { any: 'go' } },
    target: { agentRef: { profile: '<AGENT_PROFILE>' } },
  };
  const answer = await http('POST', '/v1/routes', { body: bad });
  expect(answer).toMatchObject({
    status: 400,
    body: { code: 'invalid_request', error: expect.stringContaining('Did you mean "priority"?') },
  });
  expect(paths(answer)).toEqual(['match.labels.any', 'match.titleMatches', 'priorty', 'target.agentRef.profile']);
  expect((await world.api.getRoute({ path: { id: 'kept' } })).route).toEqual(good);
});

it('tries a route on an item and stores nothing', async () => {
  const before = [await world.api.listRoutes(), await world.api.listEvents()];
  const route = aRoute('shop', 'nobody', { match: labelAdded('Go'), prompt: '{{ticket.title}} for {{agent.profile}}' });
  const item = {
    kind: 'issue',
    provider: 'github',
    projectId: 'shop',
    title: 'T',
    body: null,
    labels: ['go'],
    assignees: null,
  };
  const test = async (body) => (await http('POST', '/v1/routes/test', { body })).body;

  expect(await test({ route, item, previous: { labels: null } })).toMatchObject({
    matched: true,
    prompt: expect.stringMatching(/^T for nobody\n/),
  });
  const backlog = await test({ route, item, previous: null });
  expect(backlog).not.toHaveProperty('prompt');
  expect(backlog.verdicts.filter(({ passed }) => !passed)).toMatchObject([{ clause: 'match.labelsAdded' }]);
  expect(await test({ route: { ...route, name: 1 }, item })).toMatchObject({ details: [{ path: 'route.name' }] });
  expect([await world.api.listRoutes(), await world.api.listEvents()]).toEqual(before);
});

it.each(
  [
    ['POST', '/v1/routes', '{"name": ', 400, /not valid JSON/],
    ['POST', '/v1/routes', '[]', 400, /must be an object/],
    ['POST', '/v1/routes', undefined, 400, /is required/],
    ['POST', '/v1/routes', JSON.stringify({ name: 'x'.repeat(2 ** 20) }), 413, /limit of 1 MiB/],
    ['POST', '/v1/routes', aRoute('p', 'a', { prompt: 'x'.repeat(100_001) }), 400, /execution\.prompt: .*100,000/],
    ['POST', '/v1/routes', `{"name":${'['.repeat(2500)}${']'.repeat(2500)}}`, 400, /./],
    ['POST', '/v1/routes/test', `{"item":{"labels":${'['.repeat(2500)}${']'.repeat(2500)}}}`, 400, /./],
    ['POST', '/v1/routes/test', undefined, 400, /route: is required/],
    ['POST', '/v1/routes/test', '[]', 400, /./],
    ['POST', '/v1/routes/test', { route: {}, item: { lables: [] } }, 400, /item\.lables: .*"labels"/],
    ['POST', '/v1/projects', { id: 'p', provider: 'gitlab' }, 400, /provider: must be one of github/],
    [
      'POST',
      '/v1/projects',
      { id: 'p', provider: 'github', filters: { owner: 'a/b' }, pollSeconds: 0 },
      400,
      /pollSeconds.*filters\.owner.*filters\.repo/,
    ],
    ['POST', '/v1/keys', { scope: 'admin' }, 400, /scope: must be one of/],
    ['POST', '/v1/keys', undefined, 400, /scope: is required/],
    ['POST', '/v1/runs', undefined, 400, /agentProfile: is required/],
    [
      'POST',
      '/v1/runs',
      { agentProfile: 'agent-1', prompt: 'x'.repeat(20_001) },
      400,
      /prompt: must be at most 20,000 characters/,
    ],
    ['POST', '/v1/runs', { agentProfile: 'nobody', prompt: 'Go' }, 404, /no agent "nobody"/],
    [
      'POST',
      '/v1/runs',
      { prompt: 'Go', event: { type: 'manual', projectId: 'p', ref: 'r' } },
      400,
      /prompt: cannot be given/,
    ],
    ['GET', '/v1/runs?limit=201', undefined, 400, /limit: .*200/],
    ['GET', '/v1/runs?limit=ten', undefined, 400, /limit: /],
    ['GET', '/v1/runs?status=done', undefined, 400, /status: must be one of/],
    ['GET', '/v1/runs?cursor=nonsense', undefined, 400, /cursor: /],
    ['GET', '/v1/runs/a%00b', undefined, 400, /NUL/],
    ['GET', '/v1/runs/%E0%A4%A', undefined, 400, /decode/i],
    ['GET', '/v1/nothing', undefined, 404, /\/v1\/nothing/],
  ].map(([method, path, body, status, error]) => ({ method, path, body, status, error })),
)('$method $path answers $status $error', async ({ method, path, body, status, error }) => {
  expect(await http(method, path, { body })).toMatchObject({
    status,
    body: { error: expect.stringMatching(error), code: expect.any(String) },
  });
});

it('refuses a page from another origin', async () => {
  const from = async (origin) => (await http('GET', '/v1/me', { headers: { origin } })).status;
  expect([await from('https://elsewhere.example'), await from(world.product.url)]).toEqual([403, 200]);
});

it('never returns a secret, keeps it across saves, and does not carry it to another address', async () => {
  const stage = await world.stage({ webhook: false });
  const kept = await stage.save({ token: undefined, webhookSecret: undefined, pollSeconds: 600 });
  expect(kept).toMatchObject({ credential: 'token', hasWebhookSecret: true, pollSeconds: 600 });
  expect(JSON.stringify(await world.api.listProjects())).not.toContain(world.github.maintainer.token);
  expect(await stage.save({ token: undefined, apiUrl: `${world.github.url}/other` })).toMatchObject({
    credential: 'none',
  });
});

it('pages through a list with no gap or repeat', async () => {
  const agent = world.agent();
  const made = [];
  for (let index = 0; index < 8; index++) {
    made.push(
      (await world.api.createRun({ body: { agentProfile: agent.profile, prompt: `Prompt ${index}` } })).requestId,
    );
  }
  await agent.run();
  const walk = async (list, key, query) => {
    const ids = [];
    for (let cursor; cursor !== null;) {
      const page = await world.api[list]({ query: { ...query, limit: 3, cursor } });
      ids.push(...page[key].map(({ id }) => id));
      cursor = page.nextCursor;
    }
    return ids;
  };
  expect(await walk('listQueue', 'requests', { agentProfile: agent.profile })).toEqual(made.slice(1));
  expect(new Set(await walk('listEvents', 'events', { type: 'request.made' })).size).toBe(8);
  expect(await walk('listAgents', 'agents', {})).toEqual((await world.api.listAgents()).agents.map(({ id }) => id));
});
