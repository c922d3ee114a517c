import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { sign } from '@octokit/webhooks-methods';
import { Webhook } from 'standardwebhooks';
import { eventually } from '../support/eventually.js';
import { aRoute, HOOK_SECRET, labelled, useWorld } from '../support/world.js';
import { FILLER, finishAll, FORGED, MIB, stall, stallMany } from './stalled-requests.js';

const world = useWorld({ idleAgents: 4 });
const onLinux = process.platform === 'linux' ? it : it.skip;

/** A write ends once the kernel has the bytes, which may be long before a busy server reads them. */
function untilServerHasRead() {
  const port = `:${Number(new URL(world.product.url).port).toString(16).toUpperCase().padStart(4, '0')}`;
  const ESTABLISHED = '01';
  return eventually(() => {
    const queues = readFileSync('/proc/net/tcp', 'utf8')
      .split('\n')
      .map((line) => line.trim().split(/\s+/))
      .filter(([, local, remote, state]) => state === ESTABLISHED && [local, remote].some((end) => end.endsWith(port)))
      .map(([, , , , unsentAndUnread]) => unsentAndUnread);
    expect(new Set(queues)).toEqual(new Set(['00000000:00000000']));
  });
}

it("acts on a tracker's slow, genuine delivery that a flood has pushed out of memory", async () => {
  const stage = await world.stage({ webhook: false });
  await stage.route({ match: labelled('go') });
  const { webhookUrl } = await stage.project();
  const { number } = stage.repo.openIssue({ title: 'Genuine', labels: ['go'] });
  const text = JSON.stringify({ action: 'opened', issue: { number, body: 'x'.repeat(MIB) } });
  const genuine = await stall(webhookUrl, Buffer.from(text), { 'x-hub-signature-256': await sign(HOOK_SECRET, text) });
  const forged = await stallMany(3, webhookUrl, FILLER, FORGED);
  expect(await genuine.finish()).toEqual([200, undefined]);
  await stage.agent.run();
  await finishAll(forged);
});

onLinux('keeps a small generic delivery through a flood, and has room for the second try of a large one', async () => {
  const agent = world.agent();
  const { project } = await world.api.saveProject({
    body: { id: 'alerts', provider: 'webhook', webhookSecret: HOOK_SECRET },
  });
  await world.api.saveRoute({ body: aRoute('alerts', agent.profile, { type: 'webhook', prompt: '{{payload.name}}' }) });
  const headersOf = (id, body, secret) => {
    const at = new Date();
    const signature = new Webhook(Buffer.from(secret), { format: 'raw' }).sign(id, at, body);
    return { 'webhook-id': id, 'webhook-timestamp': Math.floor(at / 1000), 'webhook-signature': `v1,old ${signature}` };
  };
  const deliver = (name, size) => {
    const body = JSON.stringify({ name, filler: 'x'.repeat(size) });
    return stall(project.webhookUrl, Buffer.from(body), headersOf(name, body, HOOK_SECRET));
  };
  const duringFlood = async (...genuine) => {
    await untilServerHasRead();
    const forged = await stallMany(100, project.webhookUrl, FILLER.subarray(0, MIB), headersOf('forged', '', 'guess'));
    // The server now has the whole flood at once, so it is certain to have overrun the budget.
    await untilServerHasRead();
    expect(await finishAll(forged)).toEqual(new Set(['401,invalid_signature']));
    return Promise.all(genuine.map(({ finish }) => finish()));
  };
  expect(await duringFlood(await deliver('small', 100), await deliver('large', MIB / 2))).toEqual([
    [200, undefined],
    [429, 'too_many_webhooks'],
  ]);
  expect(await duringFlood(await deliver('large', MIB / 2))).toEqual([[200, undefined]]);
  (await agent.run()).complete('Done.');
  await agent.run(2);
  expect(agent.runs().map(({ prompt }) => prompt.split('\n')[0])).toEqual(['small', 'large']);
});

it('reads no large body of the API without a good key', async () => {
  const notJson = '{'.repeat(MIB);
  const post = async (path, key) => (await world.product.http('POST', path, { body: notJson, key })).body.code;
  expect([await post('/v1/cards', null), await post('/v1/cards', 'prx_usr_0'), await post('/v1/cards')]).toEqual([
    'invalid_key',
    'invalid_key',
    'invalid_json',
  ]);
  expect(await post('/v1/sign-in', null)).toBe('too_large');

  const { url } = await world.api.createSignInLink();
  const ofUnknownLength = new Blob([JSON.stringify({ code: url.split('=')[1] })]).stream();
  const signIn = await fetch(`${world.product.url}/v1/sign-in`, {
    method: 'POST',
    body: ofUnknownLength,
    duplex: 'half',
  });
  expect(signIn.status).toBe(201);
});

it('refuses a webhook that is compressed, or that passes the limit without having said its length', async () => {
  const { webhookUrl } = await (await world.stage({ webhook: false })).project();
  const post = async (body, headers) =>
    (await (await fetch(webhookUrl, { method: 'POST', body, headers, duplex: 'half' })).json()).code;
  expect(await post(gzipSync(FILLER), { ...FORGED, 'content-encoding': 'gzip' })).toBe('compressed_body');
  expect(await post(new Blob([FILLER, FILLER]).stream(), FORGED)).toBe('too_large');
});
