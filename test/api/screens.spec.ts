import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, labelAdded, labelled, useWorld } from '../support/world.js';

const APART = 'https://dashboard.example.com';
const world = useWorld({
  idleAgents: 12,
  env: { PARALLAX_ALLOWED_ORIGINS: `http://localhost:5173, ${APART.toUpperCase()}/` },
});
const http = (...args) => world.product.http(...args);
const clientOf = (apiKey = undefined) => createParallax({ baseUrl: world.product.url, apiKey });
const signIn = ({ url }) => clientOf().signIn({ body: { code: new URL(url).hash.replace('#code=', '') } });

describe('signing in', () => {
  it("trades a link's code for a key once, however many try at once", async () => {
    const link = JSON.parse((await world.product.cli('dashboard', '--json')).stdout);
    expect(link.url).toMatch(new RegExp(`^${world.product.url}/sign-in#code=\\w{48}$`));
    const tries = await Promise.allSettled([signIn(link), signIn(link), signIn(link)]);
    expect(tries.map(({ reason }) => reason?.code).sort()).toEqual(['invalid_code', 'invalid_code', undefined]);
    const { key } = tries.find(({ value }) => value).value;
    expect((await clientOf(key).getMe()).org.isOperator).toBe(true);
    expect(world.product.log).not.toContain('code=');
  });

  it('ends a link with the key that made it', async () => {
    const { id, key } = await world.api.createKey({ body: { scope: 'user' } });
    const link = await clientOf(key).createSignInLink();
    await world.api.revokeKey({ path: { id } });
    await expect(signIn(link)).rejects.toMatchObject({ status: 401, code: 'invalid_code' });
  });

  it("ends a browser's key, and those that it signed in, with the key that made its link", async () => {
    const { id, key } = await world.api.createKey({ body: { scope: 'user' } });
    const browser = await signIn(await clientOf(key).createSignInLink());
    const second = await signIn(await clientOf(browser.key).createSignInLink());
    const runner = await clientOf(key).createKey({ body: { scope: 'runner' } });
    await world.api.revokeKey({ path: { id } });
    for (const ended of [browser, second])
      await expect(clientOf(ended.key).getMe()).rejects.toMatchObject({ status: 401 });
    const { keys } = await world.api.listKeys({ query: { limit: 200 } });
    expect(keys.find((other) => other.id === runner.id).revokedAt).toBeNull();
  });

  it('serves Bull Board with no outside font and no false alarm, and Swagger UI for a phone', async () => {
    const get = async (path) => (await world.product.http('GET', path)).body;
    expect(await get('/queues')).toMatch(/^<!DOCTYPE(?![^]*googleapis)/);
    expect(new Set((await get('/queues/api/queues')).queues.map(({ hasWorkers }) => hasWorkers))).toEqual(
      new Set([null]),
    );
    expect(await get('/docs')).toContain('<meta name="viewport"');
    expect(await get('/docs/swagger-ui-init.js')).toContain('"filter": true');
  });

  it('opens Bull Board with a cookie that opens nothing else, and dies with its key or a sign-out', async () => {
    const post = (key) =>
      fetch(`${world.product.url}/queues/sign-in`, {
        method: 'POST',
        body: new URLSearchParams({ key }),
        redirect: 'manual',
      });
    expect((await post('wrong')).status).toBe(401);
    const { id, key } = await world.api.createKey({ body: { scope: 'user' } });
    let setCookie = (await post(key)).headers.get('set-cookie');
    expect(setCookie).toMatch(/; Path=\/queues;.*HttpOnly; SameSite=Lax/);
    expect(setCookie).not.toContain(key);
    const status = async (path) =>
      (await http('GET', path, { key: null, headers: { cookie: setCookie.split(';')[0] } })).status;
    expect([await status('/queues/api/queues'), await status('/v1/me')]).toEqual([200, 401]);
    await clientOf(key).signOut();
    expect(await status('/queues/api/queues')).toBe(401);
    setCookie = (await post(key)).headers.get('set-cookie');
    expect(await status('/queues/api/queues')).toBe(200);
    await world.api.revokeKey({ path: { id } });
    expect(await status('/queues/api/queues')).toBe(401);
  });
});

describe('a browser', () => {
  it('may PUT, DELETE and resume a stream from a configured origin, and do nothing from another', async () => {
    const ask = (origin) =>
      http('OPTIONS', '/v1/routes/any', { key: null, headers: { origin, 'access-control-request-method': 'PUT' } });
    expect(Object.fromEntries((await ask(APART)).headers)).toMatchObject({
      'access-control-allow-origin': APART,
      'access-control-allow-methods': expect.stringMatching(/PUT.*DELETE/),
      'access-control-allow-headers': expect.stringContaining('Last-Event-ID'),
    });
    const refusal = await http('GET', '/v1/me', { key: null, headers: { origin: APART } });
    expect([refusal.status, refusal.headers.get('access-control-allow-origin')]).toEqual([401, APART]);
    const foreign = await ask(`${APART}.example.org`);
    expect([foreign.status, foreign.headers.get('access-control-allow-origin')]).toEqual([403, null]);
  });

  it("is told where the API is, under a policy, and never gets the app for the server's own paths", async () => {
    const { body, headers } = await http('GET', '/config.json', { key: null });
    expect(body).toEqual({ apiUrl: '' });
    expect(headers.get('content-security-policy')).toContain("default-src 'none';script-src 'self';");
    for (const path of ['/v1/nothing', '/V1', '/docs/x', '/webhooks/x', '/health/x', '/assets/gone.js', '/gone.png']) {
      expect([path, await http('GET', path)]).toMatchObject([path, { status: 404, body: { code: 'not_found' } }]);
    }
  });
});

it('filters and counts runs, traces their causes, and lists the attempts of their writes', async () => {
  const stage = await world.stage();
  const second = world.agent();
  await stage.route({ id: 'first', match: labelled('go'), outcome: { ...COMMENT, labels: { add: ['next'] } } });
  await stage.route({ id: 'second', agent: second, match: labelAdded('next') });
  world.github.faults.add({ method: 'POST', path: '/comments', status: 502, times: 1 });
  stage.repo.openIssue({ title: 'Chained', labels: ['go'] });
  (await stage.agent.run()).complete('Done');
  (await second.run()).fail('Broken');
  const failed = await stage.runLike({ status: 'failed' }, 2);
  await world.api.retryRun({ path: { id: failed.id } });
  const retry = await stage.runLike({ status: 'running' }, 3);
  const [first] = await stage.runs();

  expect((await world.api.listRunCauses({ path: { id: retry.id } })).causes).toMatchObject([
    { run: { id: first.id }, event: { type: 'ticket', title: 'Chained', causeRunId: null }, retryOf: null },
    { run: { id: failed.id }, event: { causeRunId: first.id, changes: { labelsAdded: ['next'] } } },
    { run: { id: retry.id }, retryOf: failed.id },
  ]);

  const { effects } = await world.api.listEffects({ query: { runId: first.id } });
  expect(effects.find(({ kind }) => kind === 'comment').history).toEqual([
    { number: 1, at: expect.any(String), error: expect.stringContaining('502') },
    { number: 2, at: expect.any(String), error: null },
  ]);

  const ids = async (query) => (await world.api.listRuns({ query })).runs.map(({ id }) => id).sort();
  expect(await ids({ statuses: ['completed', 'failed'] })).toEqual([first.id, failed.id].sort());
  expect((await http('GET', '/v1/runs?statuses=running,failed')).body.runs).toHaveLength(2);
  expect(await ids({ since: first.updatedAt, until: failed.updatedAt })).toEqual([first.id]);
  const { body } = await http('GET', '/v1/runs?statuses=nope&since=yesterday');
  expect(body.details.map(({ path }) => path)).toEqual(['statuses', 'since']);

  const { buckets, total } = await world.api.getStats({ query: { range: '30d', utcOffsetMinutes: 330 } });
  expect(total).toMatchObject({ runs: 3, completed: 1, failed: 1, medianWaitSeconds: expect.any(Number) });
  expect(buckets.map(({ start }) => start.slice(11, 16))).toEqual(Array(30).fill('18:30'));
  expect(buckets.at(-1).runs + buckets.at(-2).runs).toBe(3);
  expect((await world.api.getStats({ query: { routeId: 'none' } })).total).toMatchObject({
    runs: 0,
    p95WaitSeconds: null,
  });
});

it('searches stored items, and previews a draft on one with its latest fitting change', async () => {
  const stage = await world.stage();
  const issue = stage.repo.openIssue({ title: '100% of baskets' });
  stage.repo.openIssue({ title: 'Other' });
  for (const label of [undefined, 'bug', 'later']) {
    if (label) issue.addLabel(label);
    await stage.poll();
  }
  const search = async (search) =>
    (await world.api.listProjectItems({ path: { id: stage.id }, query: { search } })).items;
  const ref = `acme/${stage.id}#1`;
  for (const text of ['% OF', '#1', 'bug']) expect(await search(text)).toMatchObject([{ ref }]);

  const prompt = '{{ticket.title}} got {{changes.labelsAdded}}';
  const preview = (match) =>
    world.api.previewRoute({ body: { route: aRoute(stage.id, 'nobody', { match, prompt }), ref } });
  await eventually(async () =>
    expect(await preview(labelAdded('bug'))).toMatchObject({
      warnings: [{ path: 'target.agentRef.profile' }],
      trial: { matched: true, prompt: expect.stringMatching(/^100% of baskets got bug\n/) },
    }),
  );
  const { trial } = await preview(labelled('absent'));
  expect(trial).toMatchObject({ matched: false, prompt: expect.stringContaining('baskets'), event: null });
  expect(trial.verdicts.filter(({ passed }) => !passed)).toMatchObject([{ clause: 'match.labels' }]);
  expect(await preview({ titleMatches: '(' })).toMatchObject({
    problems: [{ path: 'match.titleMatches' }],
    trial: null,
  });
});

it('lets only one of two edits of the same version of a route through', async () => {
  const stage = await world.stage();
  const body = aRoute(stage.id, stage.agent.profile, { id: 'contested' });
  const { version } = await world.api.saveRoute({ body, query: { version: 0 } });
  await expect(world.api.saveRoute({ body, query: { version: 0 } })).rejects.toMatchObject({ code: 'route_exists' });
  const rename = (name, query) => world.api.replaceRoute({ path: { id: body.id }, body: { ...body, name }, query });
  const edits = await Promise.allSettled(['A', 'B'].map((name) => rename(name, { version })));
  expect(edits.map(({ reason }) => reason?.status).sort()).toEqual([409, undefined]);
  expect(await rename('Unconditional', {})).toMatchObject({ version: version + 2 });
});
