import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { createParallax } from '#sdk';
import { eventually } from '../support/eventually.js';
import { LossyProxy } from '../support/lossy-proxy.js';
import { BIN, Product, runCli } from '../support/product.js';
import { query, scratchFolder, SIZE } from '../support/storage.js';
import { aRoute, useWorld } from '../support/world.js';

const world = useWorld({ product: Product, idleAgents: 3, env: { PARALLAX_SECRET_KEY: 'ab'.repeat(32) } });
const onPostgres = SIZE === 'embedded' ? it.skip : it;

let proxy;
beforeAll(async () => (proxy = await LossyProxy.before(world.product.url)));
afterAll(() => proxy.close());

const post = (path, body, idempotencyKey, { key = undefined, product = world.product } = {}) =>
  product.http('POST', path, { body, key, headers: { 'idempotency-key': idempotencyKey } });
const cardsTitled = async (search) => (await world.api.listCards({ query: { search } })).cards;
const throughProxy = (options = {}) =>
  createParallax({ baseUrl: proxy.url, apiKey: world.product.adminKey, ...options });

/** A POST belongs here only if it creates nothing, or if its own protocol already tells a repeat from a new call. */
const WITHOUT_KEY = {
  'stores nothing': ['testRoute', 'previewRoute', 'fillRouteTemplate', 'backtest', 'checkWorkflow'],
  'sets a state, which a repeat leaves as it is': [
    'pause',
    'resume',
    'pauseWorkflow',
    'resumeWorkflow',
    'releaseRequest',
    'releaseRequests',
    'dropRequests',
    'cancelRun',
    'cancelWorkflowRun',
    'dismissStuckRun',
    'resumePullRequest',
    'stopFollowingPullRequest',
    'revertPullRequest',
    'dismissQuestion',
    'archiveCard',
    'restoreCard',
    'resync',
    'rebuild',
    'removeRecords',
    'reportCommand',
    'agentReadMessages',
    'signOut',
  ],
  'asks how a receiver answers now': ['testSlack', 'testWebhook'],
  'has ids of its own': [
    'runnerHello',
    'runnerHeartbeat',
    'runnerInventory',
    'runnerPoll',
    'runnerReport',
    'runnerPollStores',
    'runnerAnswerStore',
    'runnerSendFile',
    'runnerFinishedLanes',
    'receiveWebhook',
  ],
};

it('documents an Idempotency-Key on every POST, but for those that are known to create nothing', async () => {
  const { paths } = (await world.product.http('GET', '/docs-json')).body;
  const lacking = Object.values(paths)
    .flatMap((methods) => Object.entries(methods))
    .filter(([method, { responses }]) => method === 'post' || responses[201])
    .map(([, operation]) => operation)
    .filter(({ parameters }) => !parameters.some((p) => p.in === 'header' && p.name === 'Idempotency-Key'));
  expect(lacking.map(({ operationId }) => operationId).sort()).toEqual(Object.values(WITHOUT_KEY).flat().sort());
  expect(lacking.filter(({ responses }) => responses[201])).toEqual([]);
});

/** Sends a call three times at once with one key. One is carried out, and the others get its answer. */
async function thrice(path, body, options = undefined) {
  const idempotencyKey = randomUUID();
  const answers = await Promise.all([1, 2, 3].map(() => post(path, body, idempotencyKey, options)));
  expect(answers[0].body.error).toBeUndefined();
  for (const { status, body } of answers) expect([status, body]).toEqual([answers[0].status, answers[0].body]);
  expect(answers.filter(({ headers }) => headers.has('idempotency-replayed'))).toHaveLength(2);
  return answers[0].body;
}

it('creates each kind of thing once, and audits it once', async () => {
  const { api } = world;
  const agent = world.agent();
  const { card } = await thrice('/v1/cards', { title: 'Once', column: 'review' });
  await thrice(`/v1/cards/${card.number}/comments`, { body: 'A comment' });
  await thrice(`/v1/cards/${card.number}/send-back`, { body: 'Again' });
  await thrice('/v1/channels/once/messages', { body: 'Hello' });
  await thrice('/v1/routes', aRoute('nowhere', agent.profile));
  await thrice('/v1/projects', { id: 'once', provider: 'webhook' });
  await thrice('/v1/webhooks', { url: `${world.github.url}/hook`, enabled: false });
  await thrice('/v1/keys', { scope: 'user', name: 'once' });
  await thrice('/v1/organizations', { name: 'once' });
  await thrice('/v1/archive/prunes', { before: new Date(0).toISOString() });
  const { url } = await thrice('/v1/sign-in-links');
  await thrice('/v1/sign-in', { code: url.split('=')[1] }, { key: null });
  const steps = [{ name: 'ok', type: 'gate', message: 'Go on?' }];
  const { workflow } = await thrice('/v1/workflows', { name: 'Once', steps });
  await thrice(`/v1/workflows/${workflow.id}/runs`);
  await thrice('/v1/runs', { agentProfile: agent.profile, prompt: 'Once' });
  await thrice('/v1/runs/retry', { filter: { agentProfile: agent.profile } });

  const lists = [
    await cardsTitled('Once'),
    (await api.listMessages({ path: { name: 'once' } })).messages,
    (await api.listRoutes()).routes,
    (await api.listWebhooks()).webhooks,
    (await api.listKeys()).keys.filter(({ name }) => name === 'once'),
    (await api.listOrganizations()).organizations.filter(({ name }) => name === 'once'),
    (await api.listWorkflows()).workflows,
    (await api.listWorkflowRuns()).workflowRuns,
    (await api.listEvents({ query: { type: 'request.made' } })).events,
  ];
  expect(lists.map(({ length }) => length)).toEqual(lists.map(() => 1));
  expect((await api.getCard({ path: { id: card.number } })).card.comments).toHaveLength(2);
  const { entries } = (await world.product.http('GET', '/v1/audit?limit=200')).body;
  const audited = (name) => entries.filter(({ action }) => action === name).length;
  expect(['createCard', 'createKey', 'saveRoute'].map(audited)).toEqual([1, 1, 1]);
});

it('refuses the key for another call, keeps callers apart, and spends no key on a refusal', async () => {
  expect((await post('/v1/cards', { title: ' ' }, 'mine')).status).toBe(400);
  const first = await post('/v1/cards', { title: 'Mine', body: 'Text' }, 'mine');
  expect((await post('/v1/cards', { body: 'Text', title: 'Mine' }, 'mine')).body).toEqual(first.body);
  const reused = { status: 409, body: { code: 'idempotency_key_reused' } };
  expect(await post('/v1/cards', { title: 'Mine too' }, 'mine')).toMatchObject(reused);
  expect(await post('/v1/keys', { scope: 'user' }, 'mine')).toMatchObject(reused);

  const { key } = await world.api.createKey({ body: { scope: 'user' } });
  const other = await post('/v1/cards', { title: 'Mine', body: 'Text' }, 'mine', { key });
  expect(other.body.card.number).toBe(first.body.card.number + 1);

  for (const bad of ['', 'two words', 'k'.repeat(256)]) {
    expect((await post('/v1/cards', { title: 'Mine' }, bad)).body.error).toMatch(/Idempotency-Key.*1 to 255/);
  }
  expect((await post('/v1/cards', { title: 'Longest' }, 'k'.repeat(255))).status).toBe(201);
  expect(await cardsTitled('Mine')).toHaveLength(2);
});

it('stores nothing for a dry run that has a key', async () => {
  const routes = [aRoute('nowhere', 'nobody', { id: 'dry' })];
  expect((await post('/v1/apply', { routes, dryRun: true }, 'dry')).status).toBe(200);
  expect((await world.product.http('GET', '/v1/routes/dry')).status).toBe(404);
});

it("does an agent's call once, over HTTP and through `parallax mcp`", async () => {
  const agent = world.agent();
  const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: agent.profile } });
  await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Plan' } });
  await agent.run();
  const { card } = await thrice('/v1/agent/cards', { title: 'Split off' }, { key });
  await thrice(`/v1/agent/cards/${card.number}/comments`, { body: 'Noted' }, { key });
  await thrice('/v1/agent/messages', { body: 'Working' }, { key });

  const client = new Client({ name: 'test', version: '1' });
  const env = { HOME: scratchFolder(), PARALLAX_AGENT_KEY: key };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, 'mcp', '--server', proxy.url], env }),
  );
  proxy.lose('open_card');
  const called = await client
    .callTool({ name: 'open_card', arguments: { title: 'Split by a tool' } })
    .finally(() => client.close());
  expect([called.isError, proxy.losses]).toEqual([false, []]);
  const { left } = (await world.product.http('GET', '/v1/agent/me', { key })).body;
  expect(left).toMatchObject({ cards: 18, comments: 49, messages: 49 });
});

it("has the SDK outlast a dropped answer, half an answer and a gateway's error", async () => {
  proxy.lose('/v1/cards');
  proxy.lose('/v1/cards', (reply, given) =>
    reply.writeHead(201, { 'content-length': given.length }).write(given.subarray(0, 10), () => reply.destroy()),
  );
  proxy.lose('/v1/cards', (reply) => reply.writeHead(504).end('<h1>Gateway Timeout</h1>'));
  const { card } = await throughProxy().createCard({ body: { title: 'Lost thrice' } });
  expect([await cardsTitled('Lost thrice'), proxy.losses]).toMatchObject([[{ number: card.number }], []]);
});

it('has the SDK name the key when it gives up', async () => {
  const body = { title: 'Given up' };
  proxy.lose('/v1/cards');
  const error = await throughProxy({ resendForMs: 0 })
    .createCard({ body })
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'unreachable', message: expect.stringContaining('may have been carried out') });
  await world.api.createCard({ body, headers: { 'Idempotency-Key': error.idempotencyKey } });
  expect(await cardsTitled('Given up')).toHaveLength(1);
});

it('has the CLI get its answer after a kill -9 between the commit and the reply, with no secret in a backup', async () => {
  const { product } = world;
  proxy.lose('/v1/keys', async (reply) => {
    await product.kill();
    reply.destroy();
    await product.start();
  });
  const env = { HOME: scratchFolder(), PARALLAX_API_URL: proxy.url, PARALLAX_API_KEY: product.adminKey };
  const { code, stdout } = await runCli(['keys', 'create', '--scope', 'user', '--name', 'survivor', '--json'], env);
  expect([code, proxy.losses]).toEqual([0, []]);
  const { id, key } = JSON.parse(stdout);
  expect((await world.api.listKeys()).keys.filter(({ name }) => name === 'survivor')).toMatchObject([{ id }]);
  expect((await product.http('GET', '/v1/me', { key })).status).toBe(200);

  await product.stop();
  const file = join(scratchFolder(), 'backup.gz');
  expect(await runCli(['backup', file], product.env)).toMatchObject({ code: 0 });
  await product.start();
  const stored = gunzipSync(readFileSync(file)).toString();
  expect(stored).toMatch(/"idempotency_keys":[1-9]/);
  expect(stored).not.toContain(key);
});

onPostgres('holds across replicas, and forgets and removes a key that has expired', async () => {
  const sql = (text) => query(world.product.env.DATABASE_URL, text);
  const expireAll = () => sql("UPDATE idempotency_keys SET expires_at = now() - interval '1 second'");
  await post('/v1/cards', { title: 'Yesterday' }, 'daily');
  await expireAll();
  expect((await post('/v1/cards', { title: 'Today' }, 'daily')).body.card.title).toBe('Today');

  const replica = await Product.start({ verb: 'server', sharing: world.product });
  try {
    const stored = () => sql("SELECT expires_at > now() + interval '23 hours' AS is_fresh FROM idempotency_keys");
    await eventually(async () => expect(await stored()).toEqual([{ is_fresh: true }]));
    const both = [world.product, replica];
    for (let round = 0; round < 10; round++) {
      const answers = await Promise.all(
        [...both, ...both].map((product) => post('/v1/cards', { title: 'Raced' }, `race-${round}`, { product })),
      );
      expect(new Set(answers.map(({ body }) => body.card.number)).size).toBe(1);
    }
    expect(await cardsTitled('Raced')).toHaveLength(10);
  } finally {
    await replica.kill();
  }
});
