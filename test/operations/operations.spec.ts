import { once } from 'node:events';
import { createServer } from 'node:http';
import { Health } from '#admin/operations';
import { Database } from '#platform/database';
import { createParallax } from '#sdk';
import { GithubSimulator, LinearSimulator } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { newAdminKey } from '../support/product.js';
import { aRoute, COMMENT, labelled, useWorld } from '../support/world.js';

const linear = await LinearSimulator.start();
const otherGithub = await GithubSimulator.start();
let pings = 0;
const monitor = createServer((_request, response) => response.end(String(++pings))).listen(0, '127.0.0.1');
await once(monitor, 'listening');

const world = useWorld({
  idleAgents: 12,
  env: {
    PARALLAX_LOG_FORMAT: 'json',
    PARALLAX_TRUSTED_PROXIES: 'loopback',
    PARALLAX_HEARTBEAT_URL: `http://127.0.0.1:${monitor.address().port}/ping/monitor-secret`,
    PARALLAX_HEARTBEAT_SECONDS: '1',
  },
});
afterAll(() => Promise.all([linear.close(), otherGithub.close(), monitor.close()]));

const logLines = () =>
  world.product.log
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const audit = async (query = {}) => (await world.api.listAudit({ query: { limit: 200, ...query } })).entries;
const cli = (args, env = {}) =>
  callCli(args, { HOME: world.product.dataDir, PARALLAX_DATA_DIR: world.product.dataDir, ...env });

async function metrics() {
  const { body } = await world.product.http('GET', '/metrics');
  const samples = body.split('\n').filter((line) => line.startsWith('parallax_'));
  return Object.fromEntries(
    samples.map((line) => [line.replace(/^parallax_| \S+$/g, ''), Number(line.split(' ').at(-1))]),
  );
}

/** Runs of `count` issues, each ended by `end`. */
async function endedRuns(stage, count, end) {
  const before = stage.agent.runs().length;
  for (let nth = before + 1; nth <= before + count; nth++) {
    stage.repo.openIssue({ title: `Work ${nth}`, labels: ['go'] });
    end(await stage.agent.run(nth));
    await stage.runLike({ endedAt: expect.any(String) }, nth);
  }
  await stage.settle();
  return (await stage.runs()).slice(before);
}

describe('tracker tokens', () => {
  const tokensSent = (simulator) => new Set(simulator.requests.map(({ headers }) => headers.authorization));
  afterEach(() => Promise.all([world.api.deleteGithubToken(), world.api.deleteLinearToken()]));

  it("serves projects with the organization's token, only at its address, unless they have their own", async () => {
    const { api, github } = world;
    const [shared, own, next] = ['shared', 'own', 'next'].map((login) =>
      github.addUser(login, { scopes: ['read:org', 'repo'] }),
    );
    await expect(api.listGithubRepositories()).rejects.toMatchObject({ status: 409, code: 'no_token' });
    const set = await cli(['integrations', 'set', 'github', '--token-env', 'T', '--api-url', github.url], {
      T: shared.token,
    });
    expect(set.stdout).toContain('Saved the token of shared (read:org, repo) for the organization');

    const stage = await world.stage({ project: { token: undefined, apiUrl: undefined } });
    expect(await stage.project()).toMatchObject({ credential: 'organization', apiUrl: github.url });
    const filters = { owner: 'acme', repo: 'far' };
    const { project } = await api.saveProject({
      body: { id: 'far', provider: 'github', filters, apiUrl: otherGithub.url },
    });
    expect(project.credential).toBe('none');
    await eventually(() => expect(tokensSent(otherGithub)).toEqual(new Set([undefined])));

    await stage.route({ match: labelled('go'), outcome: COMMENT });
    const commentBy = async () => {
      await endedRuns(stage, 1, (run) => run.complete(`The token is ${shared.token}`));
      return github.requests.findLast(({ method, path }) => method === 'POST' && path.endsWith('/comments')).headers
        .authorization;
    };
    expect(await commentBy()).toBe(`Bearer ${shared.token}`);
    expect((await stage.runs())[0].summary).toBe('The token is [secret]');
    await api.saveGithubToken({ body: { token: own.token, projectId: stage.id } });
    await api.saveGithubToken({ body: { token: next.token } });
    expect(await commentBy()).toBe(`Bearer ${own.token}`);
    const { integrations } = await api.listIntegrations();
    expect(integrations).toMatchObject([
      { projectId: null, accountLogin: 'next', apiUrl: github.url, usedBy: [] },
      { projectId: stage.id, accountLogin: 'own', tokenPrefix: own.token.slice(0, 8), usedBy: [stage.id] },
    ]);
    await api.deleteGithubToken({ query: { projectId: stage.id } });
    expect(await commentBy()).toBe(`Bearer ${next.token}`);

    const slugs = Array.from({ length: world.stages }, (_, index) => `acme/shop-${index + 1}`);
    expect((await api.listGithubRepositories()).repositories.map(({ slug }) => slug).sort()).toEqual(slugs.sort());
    expect((await api.listGithubLabels({ query: { repo: `acme/${stage.id}` } })).labels).toContain('go');
    expect((await api.listProjectLabels({ path: { id: stage.id } })).labels).toContain('go');
    await expect(api.listGithubLabels({ query: { repo: 'acme/none' } })).rejects.toMatchObject({ status: 404 });

    await api.deleteGithubToken();
    await eventually(async () =>
      expect(await stage.project()).toMatchObject({ credential: 'none', lastError: expect.stringContaining('401') }),
    );
    const everythingShown = JSON.stringify([integrations, await audit(), world.product.log]);
    for (const { token } of [shared, own, next]) expect(everythingShown).not.toContain(token);
  });

  it('keeps the stored token when the tracker refuses a new one, or is down', async () => {
    const { api, github } = world;
    await api.saveGithubToken({ body: { token: github.maintainer.token, apiUrl: github.url } });
    const save = (token) => api.saveGithubToken({ body: { token } });
    await expect(save('ghp_wrong')).rejects.toMatchObject({ status: 400, code: 'token_refused' });
    await expect(save('two words')).rejects.toMatchObject({ status: 400, details: [{ path: 'token' }] });
    github.faults.add({ path: '/user', status: 503 });
    await expect(save(github.addUser('later').token)).rejects.toMatchObject({ status: 502 });
    expect((await api.listIntegrations()).integrations).toMatchObject([{ accountLogin: 'maintainer' }]);
  });

  it("verifies a Linear token, and lists the watched team's labels", async () => {
    const { api } = world;
    linear.addTeam('ENG').openIssue({ title: 'Ours', labels: ['bug', 'Api'] });
    linear.addTeam('OPS').openIssue({ title: 'Theirs', labels: ['pager'] });
    const save = (token) => api.saveLinearToken({ body: { token, apiUrl: linear.url } });
    await expect(save('lin_api_wrong')).rejects.toMatchObject({ status: 400 });
    expect(await save(linear.addUser('dana').token)).toEqual({ ok: true, accountLogin: 'dana', scopes: [] });
    await api.saveProject({ body: { id: 'eng', provider: 'linear', filters: { team: 'ENG' } } });
    expect(await api.listProjectLabels({ path: { id: 'eng' } })).toEqual({ labels: ['Api', 'bug'] });
  });
});

it('counts a run in the metrics, and logs it with its ids on server and runner', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), outcome: COMMENT });
  const before = await metrics();
  world.github.faults.add({ method: 'POST', path: '/comments', status: 403 });
  const [run] = await endedRuns(stage, 1, (run) => run.fail('No'));
  await world.api.pause({ body: { agentProfile: stage.agent.profile } });
  stage.repo.openIssue({ title: 'Waits', labels: ['go'] });
  await stage.queueLike([{ status: 'waiting' }]);

  const after = await metrics();
  const grown = (name) => after[name] - (before[name] ?? 0);
  const { org } = await world.api.getMe();
  expect(
    [
      'runs_total{status="failed"}',
      'run_wait_seconds_count',
      'run_duration_seconds_bucket{le="+Inf",status="failed"}',
      'effect_failures_total{kind="comment"}',
      'effects{state="failed"}',
      'requests{status="waiting"}',
      `agent_requests_waiting{org="${org.id}",agent="${stage.agent.profile}"}`,
    ].filter((name) => grown(name) !== 1),
  ).toEqual([]);
  expect(grown('decisions_total{reason="",outcome="dispatched"}')).toBe(2);
  expect(after[`tracker_quota_limit{org="${org.id}",project="${stage.id}",provider="github"}`]).toBe(1_000_000);

  const { eventId } = logLines().find(({ requestId, outcome }) => requestId === run.requestId && outcome);
  const ofRun = logLines().filter(({ runId }) => runId === run.id);
  expect(ofRun).toContainEqual(expect.objectContaining({ eventId, type: 'run.failed', ref: run.triggerRef }));
  expect(ofRun).toContainEqual(expect.objectContaining({ eventId, status: 'failed' }));

  const { userKey } = await world.api.createOrganization({ body: { name: 'Other' } });
  for (const key of [null, userKey.key])
    expect((await world.product.http('GET', '/metrics', { key })).status).toBe(401);
});

it('limits unknown keys by address at every door, and lets good keys through', async () => {
  // The proxy appends the address that it saw. What the client put before that is not believed.
  const from = (address, path, key = newAdminKey()) =>
    world.product.http('GET', path, { key, headers: { 'x-forwarded-for': `${Math.random()}, ${address}` } });
  const doors = ['/v1/me', '/queues/api/queues', '/metrics'];
  const { auth_failures_total: before = 0 } = await metrics();
  const burst = await Promise.all(Array.from({ length: 30 }, (_, index) => from('192.0.2.1', doors[index % 3])));
  expect(burst.filter(({ status }) => status === 401)).toHaveLength(20);

  for (const door of doors) {
    const { status, headers } = await from('192.0.2.1', door);
    expect([door, status, headers.get('retry-after')]).toEqual([door, 429, expect.stringMatching(/^[1-9]\d?$/)]);
    expect((await from('192.0.2.1', door, world.product.adminKey)).status).toBe(200);
  }
  expect((await from('192.0.2.2', '/v1/me')).status).toBe(401);
  expect((await metrics()).auth_failures_total - before).toBe(34);
});

itWithClock('ends a key at its expiry, and the browser keys that it signed in', async () => {
  const mint = (expiresAt) => world.api.createKey({ body: { scope: 'user', expiresAt } });
  await expect(mint('2020-01-01T00:00:00Z')).rejects.toMatchObject({ details: [{ path: 'expiresAt' }] });
  const clientOf = ({ key }) => createParallax({ baseUrl: world.product.url, apiKey: key });
  const { stdout } = await cli(['keys', 'create', '--scope', 'user', '--expires', '2d']);
  const lasting = clientOf({ key: stdout.trim() });
  const { expiresAt } = (await lasting.getMe()).key;
  expect(Math.round((Date.parse(expiresAt) - Date.now()) / 86_400_000)).toBe(2);
  const code = (await lasting.createSignInLink()).url.split('#code=')[1];
  expect((await clientOf(await world.api.signIn({ body: { code } })).getMe()).key.expiresAt).toBe(expiresAt);

  const brief = await mint(new Date(Date.now() + 30_000).toISOString());
  await world.product.advance(30_000);
  await eventually(() => expect(clientOf(brief).getMe()).rejects.toMatchObject({ status: 401, code: 'key_expired' }));
  expect((await world.product.http('GET', '/queues', { key: brief.key })).status).toBe(401);
});

it('records who changed what, and nothing for a dry run or a refusal', async () => {
  const { api } = world;
  const stage = await world.stage();
  const { key } = await api.getMe();
  const route = aRoute(stage.id, stage.agent.profile, { id: 'audited', match: labelled('a') });
  const edited = { ...route, priority: 5, execution: { prompt: `Use ${world.github.maintainer.token}` } };
  await api.saveRoute({ body: route });
  await api.applyConfig({ body: { routes: [edited], dryRun: true } });
  await api.applyConfig({ body: { routes: [edited] } });
  await api.pause({ body: { routeId: 'audited', reason: 'Noisy' } });
  await expect(api.retryRun({ path: { id: 'absent' } })).rejects.toMatchObject({ status: 404 });
  await api.deleteRoute({ path: { id: 'audited' } });

  expect((await audit()).slice(0, 5)).toMatchObject([
    { action: 'deleteRoute', summary: 'removed route audited', keyId: key.id, address: '127.0.0.1' },
    { action: 'pause', details: expect.arrayContaining([{ path: 'reason', value: '"Noisy"' }]) },
    {
      action: 'applyConfig',
      changes: [
        { path: 'execution.prompt', before: '"{{ticket.ref}}"', after: '"Use [secret]"' },
        { path: 'priority', before: '0', after: '5' },
      ],
    },
    { action: 'saveRoute', summary: 'added route audited' },
    { kind: 'project', changes: expect.arrayContaining([{ path: 'token', before: null, after: '[secret]' }]) },
  ]);
  expect((await audit({ kind: 'key' })).at(-1)).toMatchObject({ actor: 'environment', keyId: null, subjectId: key.id });
  expect((await cli(['audit', '--id', 'audited', '--since', '1h'])).stdout).toMatch(
    /Changed the route “.+”[^]*priority: 0 → 5/,
  );
});

describe('bulk retry', () => {
  it('repeats each failed run once, however it is asked', async () => {
    const { api } = world;
    const stage = await world.stage();
    await stage.route({ match: labelled('go') });
    const failed = await endedRuns(stage, 2, (run) => run.fail('Down'));
    const [done] = await endedRuns(stage, 1, (run) => run.complete('Fine'));
    // Not three in a row, which would rest the agent.
    await endedRuns(stage, 1, (run) => run.fail('Down'));
    await api.pause({ body: { agentProfile: stage.agent.profile } });
    const filter = { projectId: stage.id };

    expect((await cli(['retry-many', '--project', stage.id, '--dry-run'])).stdout).toContain('Would retry 3 runs.');
    expect(await stage.queue()).toEqual([]);
    expect(await api.bulkRetryRuns({ body: { filter, limit: 1 } })).toMatchObject({
      more: true,
      results: [{ runId: failed[0].id }],
    });
    expect(
      (await api.bulkRetryRuns({ body: { ids: [failed[0].id, done.id, done.id, 'absent'] } })).results,
    ).toMatchObject([{ code: 'already_retried' }, { code: 'not_retryable' }, { code: 'run_not_found' }]);
    await Promise.all([1, 2, 3].map(() => api.bulkRetryRuns({ body: { filter } })));
    expect(await stage.queue()).toHaveLength(3);

    await api.resume({ body: { agentProfile: stage.agent.profile } });
    for (const nth of [5, 6, 7]) (await stage.agent.run(nth)).complete('Fine');
    await stage.runLike({ status: 'completed' }, 7);
    expect(await api.bulkRetryRuns({ body: { filter } })).toMatchObject({ retried: 0, results: [] });
    await stage.settle();
    expect(await stage.runs()).toHaveLength(7);
  });

  it('leaves alone a run that was canceled by force, also once its agent has finished regardless', async () => {
    const stage = await world.stage();
    await world.api.createRun({ body: { agentProfile: stage.agent.profile, prompt: 'Work' } });
    const running = await stage.agent.run();
    running.ignoreStop = true;
    const [{ id }] = (await world.api.listRuns({ query: { agentProfile: stage.agent.profile } })).runs;
    await world.api.cancelRun({ path: { id }, body: { force: true } });
    const retried = async (body) => (await world.api.bulkRetryRuns({ body })).results;
    expect(await retried({ ids: [id] })).toMatchObject([{ code: 'may_have_worked' }]);
    expect(await retried({ filter: { status: 'canceled' } })).toEqual([]);

    await eventually(() => expect(running.stopRequested).toBe(true));
    running.complete('Done after all');
    await eventually(async () => expect((await world.api.getRun({ path: { id } })).run.lateStatus).not.toBeNull());
    expect(await retried({ ids: [id] })).toMatchObject([{ code: 'may_have_worked' }]);
  });

  it('sends failed writes again without running the agent', async () => {
    const stage = await world.stage();
    await stage.route({ match: labelled('go'), outcome: COMMENT });
    world.github.faults.add({ method: 'POST', path: '/comments', status: 403, times: 2 });
    await endedRuns(stage, 2, (run) => run.complete('Fine'));
    const retry = (dryRun) => world.api.bulkRetryEffects({ body: { filter: { projectId: stage.id }, dryRun } });
    expect([(await retry(true)).retried, (await retry(false)).retried, (await retry(false)).retried]).toEqual([
      2, 2, 0,
    ]);
    await stage.settle();
    const posted = world.github.requests.filter(
      ({ path, status }) => path.includes(`/${stage.repo.id}/`) && path.endsWith('/comments') && status === 201,
    );
    expect([posted.length, stage.agent.runs().length]).toEqual([2, 2]);
  });

  it.each([
    [{}, 'ids'],
    [{ ids: [], filter: {} }, 'filter'],
    [{ filter: {}, limit: 201 }, 'limit'],
    [{ filter: { since: '2026-02-31T00:00:00Z' } }, 'filter.since'],
    [{ ids: Array.from({ length: 201 }, (_, index) => `pxr_${index}`) }, 'ids'],
  ])('refuses an unclear or oversized request (%#)', (body, path) =>
    expect(world.api.bulkRetryRuns({ body })).rejects.toMatchObject({ status: 400, details: [{ path }] }),
  );
});

it('pings the monitor only while work gets done', async () => {
  const queue = (verb) => world.product.http('PUT', `/queues/api/queues/schedule/${verb}`);
  await eventually(() => expect(pings).toBeGreaterThan(0));
  await queue('pause');
  await eventually(() => expect(world.product.log).toContain('No heartbeat is sent. The queue'));
  const whilePaused = pings;
  const error = 'The queue "schedule" is paused. Resume it in Bull Board, at /queues.';
  expect(await world.product.http('GET', '/health')).toMatchObject({ status: 503, body: { error } });
  expect(await world.product.cli('status')).toMatchObject({ code: 1, stderr: expect.stringContaining(error) });
  expect(pings).toBe(whilePaused);
  await queue('resume');
  await eventually(() => expect(pings).toBeGreaterThan(whilePaused));
  expect((await world.product.http('GET', '/health')).status).toBe(200);
  expect(world.product.log).not.toContain('monitor-secret');
});

it('stays healthy, and sends no query, while a snapshot has the database', async () => {
  const [db, health] = [world.product.get(Database), world.product.get(Health)];
  await eventually(async () => expect(await health.problem()).toBeUndefined());
  const checks = vi.spyOn(health, 'begin');
  vi.spyOn(db, 'isTakingSnapshot', 'get').mockReturnValue(true);
  onTestFinished(() => vi.restoreAllMocks());
  health.check = undefined;
  expect((await world.product.http('GET', '/health')).status).toBe(200);
  expect(checks).not.toHaveBeenCalled();
});
