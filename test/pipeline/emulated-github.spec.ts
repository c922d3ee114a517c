import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createEmulator } from 'emulate';
import { HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { freePort, Product } from '../support/product.js';
import { hermesAgent, HOOK_SECRET } from '../support/world.js';

// The main job against a GitHub that we did not write.
const TOKEN = 'emulated-token';
let github, hermes, product, relay;
const deliveries = [];

async function gh(method, path, body = undefined) {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const response = await fetch(`${github.url}/repos/acme/${path}`, { method, headers, body: JSON.stringify(body) });
  expect(response.ok).toBe(true);
  return response.json();
}

const project = async (id) => (await product.api.getProject({ path: { id } })).project;

async function pollsAgain(id) {
  for (let round = 0; round < 2; round++) {
    const before = (await project(id)).lastPolledAt;
    await product.api.resync();
    await eventually(async () => expect((await project(id)).lastPolledAt).not.toBe(before));
  }
}

const deliver = async ({ headers, body }) =>
  fetch((await project('hooked')).webhookUrl, { method: 'POST', headers, body });

beforeAll(async () => {
  const port = await freePort();
  const seed = {
    tokens: { [TOKEN]: { login: 'ada', scopes: ['repo', 'admin:repo_hook'] } },
    github: {
      users: [{ login: 'ada' }],
      orgs: [{ login: 'acme', members: [{ login: 'ada', role: 'admin' }] }],
      repos: ['polled', 'hooked'].map((name) => ({ owner: 'acme', name, auto_init: true })),
    },
  };
  github = await createEmulator({ service: 'github', port, baseUrl: `http://127.0.0.1:${port}`, seed });
  hermes = await HermesSimulator.start({
    profiles: {},
    behaviour: (run) => run.complete('Thinking…\nPARALLAX_SUMMARY: Two days of work.'),
  });
  const source = (id, pollSeconds) => ({
    id,
    provider: 'github',
    filters: { owner: 'acme', repo: id },
    pollSeconds,
    token: '${GITHUB_TOKEN}',
    apiUrl: github.url,
    webhookSecret: HOOK_SECRET,
  });
  const route = (id) => ({
    name: `Product review of ${id}`,
    trigger: { type: 'ticket', provider: 'github', projectId: id },
    match: { labels: { any: ['feasibility'] } },
    target: { agentRef: { profile: id } },
    execution: { prompt: 'Assess {{ticket.ref}}: {{ticket.title}}\n{{ticket.body}}' },
    outcome: { postComment: { target: 'ticket' }, labels: { add: ['reviewed'], remove: ['feasibility'] } },
  });
  product = await Product.start({
    env: { GITHUB_TOKEN: TOKEN },
    config: {
      agents: [hermesAgent(hermes, 'polled'), hermesAgent(hermes, 'hooked')],
      projects: [source('polled', 1), source('hooked', 3600)],
      routes: [route('polled'), route('hooked')],
    },
  });

  // Keeps the emulator's own signed deliveries, to send them again.
  relay = createServer(async (request, response) => {
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => /^(x-|content-type)/.test(name)),
    );
    const delivery = { headers, body: await buffer(request) };
    deliveries.push(delivery);
    response.writeHead((await deliver(delivery).catch(() => ({ status: 502 }))).status).end();
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  const config = { url: `http://127.0.0.1:${relay.address().port}`, secret: HOOK_SECRET, content_type: 'json' };
  await gh('POST', 'hooked/hooks', { name: 'web', events: ['issues', 'issue_comment'], config });
});

afterAll(async () => {
  await product?.kill();
  relay?.close();
  await Promise.all([github.close(), hermes.close()]);
});

async function expectOneFinishedRun(id) {
  await eventually(async () => {
    const { labels } = await gh('GET', `${id}/issues/1`);
    expect(labels.map(({ name }) => name).sort()).toEqual(['parallax:done', 'reviewed']);
  });
  const comments = await gh('GET', `${id}/issues/1/comments`);
  expect(comments.map(({ body }) => body)).toEqual([
    expect.stringMatching(/\n\nTwo days of work\.\n\n---\n\*\*Unverified/),
  ]);
  expect(hermes.runsOf(id).map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(new RegExp(`^Assess acme/${id}#1: Gift cards\nSell them online\\.\n\n.*PARALLAX_SUMMARY`)),
  ]);
  const { runs } = await product.api.listRuns({ query: { projectId: id } });
  expect(runs).toMatchObject([{ status: 'completed', triggerRef: `acme/${id}#1`, summary: 'Two days of work.' }]);
}

it.each([
  ['polled', 'poll'],
  ['hooked', 'read'],
])('runs once for a label on %s, and writes the outcome back', async (id, cause) => {
  await eventually(async () => expect((await project(id)).lastPolledAt).not.toBeNull());
  await gh('POST', `${id}/issues`, { title: 'Gift cards', body: 'Sell them online.' });
  await gh('POST', `${id}/issues/1/labels`, { labels: ['feasibility'] });

  await expectOneFinishedRun(id);
  const { events } = await product.api.listEvents({ query: { projectId: id, type: 'ticket' } });
  expect(events.filter(({ decision }) => decision.outcome === 'dispatched')).toMatchObject([{ cause }]);
  expect(await gh('GET', `${id}/labels/parallax%3Adone`)).toMatchObject({ color: 'f97316' });
});

it('starts nothing more for further polls, a redelivery or a restart', async () => {
  expect(deliveries.length).toBeGreaterThan(1);
  for (const delivery of deliveries.toReversed()) expect((await deliver(delivery)).status).toBe(200);
  await pollsAgain('hooked');
  expect((await product.stop()).code).toBe(0);
  await product.start();

  for (const id of ['polled', 'hooked']) {
    await pollsAgain(id);
    await expectOneFinishedRun(id);
  }
  expect((await product.api.listQueue()).requests).toEqual([]);
});
