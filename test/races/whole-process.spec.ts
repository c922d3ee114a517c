import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { FILLER, finishAll, FORGED, stallMany } from '../api/stalled-requests.js';
import { tableOf, to } from '../board/table.js';
import { eventually } from '../support/eventually.js';
import { newAdminKey, Product } from '../support/product.js';
import { SIZE } from '../support/storage.js';
import { aRoute, COMMENT, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';
import { agentStep, gateStep, Workflows } from '../workflows/workflow-driver.js';

const world = useWorld({ product: Product, idleAgents: 7, env: { PARALLAX_LOG_FORMAT: 'json' } });

describe('the smoke path', () => {
  beforeEach(() => void (world.hermes.behaviour = (run) => run.complete('PARALLAX_SUMMARY: Mended.')));

  it.each([
    ['webhook', {}],
    ['poll', { webhook: false, project: { pollSeconds: 1 } }],
  ])('goes from a %s to a run and its write-back, once', async (_, source) => {
    const stage = await world.stage(source);
    await stage.route({ match: labelAdded('go'), outcome: { ...COMMENT, labels: { add: ['reviewed'] } } });
    const issue = stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
    await hasLabels(issue, ['go', 'reviewed', 'parallax:done']);
    await stage.settle();
    expect(issue.comments).toMatchObject([{ body: expect.stringContaining('Mended.') }]);
    expect(await stage.runs()).toMatchObject([{ status: 'completed', summary: 'Mended.' }]);
    expect(stage.agent.runs()).toHaveLength(1);
  });

  it('fires a schedule again and again', async () => {
    const agent = world.agent();
    const trigger = { type: 'schedule', projectId: 'ops', everyMinutes: 0.01 };
    const { route } = await world.api.saveRoute({ body: aRoute('ops', agent.profile, { trigger }) });
    await agent.run(2);
    await world.api.deleteRoute({ path: { id: route.id } });
  });

  it('takes a card to review', async () => {
    const { add, becomes } = tableOf(() => world.api);
    const card = await add('Mend the fence', to(world.agent()));
    await becomes(card, { column: 'review', rounds: 1, comments: [{ body: expect.stringContaining('Mended.') }] });
  });

  it('takes a workflow through its gate', async () => {
    const [flows, agent] = [new Workflows(world.api), world.agent()];
    const id = await flows.run({ steps: [agentStep('plan', agent), gateStep('ok'), agentStep('build', agent)] });
    await world.api.approveGate({ path: { id: (await flows.gate(id)).id } });
    await flows.like(id, { status: 'completed' });
    expect(agent.runs()).toHaveLength(2);
  });
});

it('writes nothing but JSON when asked to, puts no sign-in code in it, and says how to get one', async () => {
  const { product } = world;
  await world.api.createSignInLink();
  await eventually(() => expect(product.log).toMatch(/Dashboard +http\S+ .*parallax dashboard/));
  for (const line of product.process.stdout.split('\n').slice(0, -1)) expect(JSON.parse(line)).toHaveProperty('msg');
  expect(product.log).not.toContain('code=');
});

const residentMib = () =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${world.product.process.child.pid}/status`, 'utf8'))[1]) / 1024;

// What it holds does not depend on the database.
const onLinux = it.runIf(process.platform === 'linux' && SIZE === 'embedded');

onLinux('holds little of 20 forged 24 MiB webhooks, and starts an agent while they hang', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go') });
  const before = residentMib();
  const forged = await stallMany(20, (await stage.project()).webhookUrl, FILLER, FORGED);
  expect(residentMib() - before).toBeLessThan(200);

  stage.repo.openIssue({ title: 'Genuine', labels: ['go'] });
  await stage.agent.run();
  expect(await finishAll(forged)).toEqual(new Set(['401,invalid_signature']));
});

/** Resolves once the server has taken the request up, to the function that sends its body and reads the answer. */
async function begin(path, key) {
  const headers = { authorization: `Bearer ${key}`, expect: '100-continue' };
  const outgoing = request(world.product.url + path, { method: 'POST', headers, agent: false });
  await once(outgoing, 'continue');
  const answered = once(outgoing, 'response');
  answered.catch(() => undefined);
  return async (body) => {
    outgoing.end(JSON.stringify(body));
    const [response] = await answered;
    return { status: response.statusCode, body: await json(response) };
  };
}

async function refusedKeys() {
  const { body } = await world.product.http('GET', '/metrics');
  return [...body.matchAll(/^parallax_auth_failures_total\S* (\d+)/gm)].reduce((sum, [, n]) => sum + Number(n), 0);
}

it('when stopped, answers, audits and counts the requests that it has begun, and does nothing with later ones', async () => {
  const { product, api } = world;
  const agent = world.agent();
  const refusedBefore = await refusedKeys();
  const { key: runnerKey } = await api.createKey({ body: { scope: 'runner', name: 'stopping' } });
  const runner = { runnerId: 'rnr_0123456789abcdef0123', name: 'stopping', agents: [], holding: [] };
  expect(await product.http('POST', '/v1/runner/hello', { key: runnerKey, body: runner })).toMatchObject({
    status: 200,
  });

  const stream = await fetch(`${product.url}/v1/events/stream`, {
    headers: { authorization: `Bearer ${product.adminKey}` },
  });
  const streamEnd = stream.text().then(
    () => 'ended',
    () => 'broken',
  );
  const poll = (await begin('/v1/runner/poll', runnerKey))({ runnerId: runner.runnerId, holding: [] });
  const finishRun = await begin('/v1/runs', product.adminKey);
  const finishWrongKey = await begin('/v1/runs', newAdminKey());

  const exited = product.stop();
  try {
    await eventually(async () => expect(await product.http('GET', '/v1/me')).toMatchObject({ status: 503 }));
    const late = await product.http('POST', '/v1/runs', { body: { agentProfile: agent.profile, prompt: 'Late' } });
    expect(late).toMatchObject({ status: 503, body: { code: 'stopping' } });
    expect(await streamEnd).toBe('broken');
    expect(await poll).toEqual({ status: 200, body: { assignments: [], controls: [] } });
    expect(await finishWrongKey({})).toMatchObject({ status: 401 });
    expect(await finishRun({ agentProfile: agent.profile, prompt: 'Begun' })).toMatchObject({ status: 202 });
    expect(await exited).toMatchObject({ code: 0, stdout: expect.not.stringMatching(/Cutting off/) });
    world.expectNoFault();
  } finally {
    await product.kill();
    await product.start();
  }

  (await agent.run()).complete();
  const { runs } = await api.listRuns({ query: { agentProfile: agent.profile } });
  expect(runs).toHaveLength(1);
  expect((await api.listQueue()).requests.filter(({ agentProfile }) => agentProfile === agent.profile)).toEqual([]);
  expect(JSON.stringify((await api.listAudit()).entries)).toContain(agent.profile);
  expect(await refusedKeys()).toBe(refusedBefore + 1);
});
