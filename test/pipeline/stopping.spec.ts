import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { eventually } from '../support/eventually.js';
import { newAdminKey } from '../support/product.js';
import { useWorld } from '../support/world.js';

const world = useWorld();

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
    expect(await exited).toMatchObject({ code: 0, stdout: expect.not.stringMatching(/ERROR|Cutting off/) });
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
