import { createParallax, followChannel } from '#sdk';
import { eventually } from '../support/eventually.js';
import { launch } from '../support/product.js';
import { useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });

const send = async (name, body, fields = {}) =>
  (await world.api.sendMessage({ path: { name }, body: { body, ...fields } })).message;
const read = (name, query = {}) => world.api.listMessages({ path: { name }, query });
const said = async (name) => (await read(name)).messages.map(({ author, body }) => `${author}: ${body}`);

async function answering() {
  const agent = world.agent();
  const values = { PROJECT_ID: 'board', AGENT_PROFILE: agent.profile };
  const { route } = await world.api.fillRouteTemplate({ path: { id: 'channel-mention' }, body: { values } });
  expect((await world.api.saveRoute({ body: route })).warnings).toEqual([]);
  return agent;
}

it("lets a read-only key read from a reader's place, and move it in no way", async () => {
  const { key } = await world.api.createKey({ body: { scope: 'user', readOnly: true } });
  const onlooker = createParallax({ baseUrl: world.product.url, apiKey: key });
  const path = { name: '#watched' };
  await send(path.name, 'Before');
  await read(path.name, { reader: 'ada' });
  await send(path.name, 'For Ada');

  await expect(onlooker.saveReaderPlace({ path, body: { reader: 'ada', position: 2 } })).rejects.toMatchObject({
    code: 'wrong_scope',
  });
  expect((await onlooker.listMessages({ path, query: { reader: 'ada' } })).messages).toMatchObject([
    { body: 'For Ada' },
  ]);
  for await (const { message } of followChannel(onlooker, path.name, { reader: 'ada' })) {
    if (message?.body === 'For Ada') await send(path.name, 'And this');
    else if (message) break;
  }
  expect((await read(path.name, { reader: 'ada' })).messages).toMatchObject([
    { body: 'For Ada' },
    { body: 'And this' },
  ]);
});

it('starts a new reader from now, and gives one that missed 500 messages the newest 50 and "450 skipped"', async () => {
  await send('#Busy', 'Before');
  for (const reader of ['ada', 'bo'])
    expect(await read('busy', { reader })).toMatchObject({ messages: [], skipped: 0 });
  for (let batch = 0; batch < 50; batch++) await Promise.all(Array.from({ length: 10 }, () => send('busy', 'Noise')));

  const { stdout, stderr } = await world.product.cli('listen', 'busy', '--reader', 'ada', '--no-follow', '--json');
  const seqs = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).seq);
  expect([seqs, stderr]).toEqual([
    Array.from({ length: 50 }, (_, index) => 452 + index),
    expect.stringContaining('450 skipped'),
  ]);
  expect(await read('busy', { reader: 'ada' })).toMatchObject({ messages: [], skipped: 0, position: 501 });
  expect(await read('busy', { before: 3 })).toMatchObject({ messages: [{ body: 'Before' }, { seq: 2 }] });

  const streamed = [];
  for await (const event of followChannel(world.api, 'busy', { reader: 'bo' })) if (streamed.push(event) === 51) break;
  expect([streamed[0], streamed[1].position]).toMatchObject([{ type: 'ready', skipped: 450 }, 452]);
});

it('listens as a named reader, shows it as present, and prints escape sequences as text', async () => {
  const { profile } = world.agent();
  const { dataDir } = world.product;
  const listening = launch(['listen', profile, '--reader', 'ada'], { HOME: dataDir, PARALLAX_DATA_DIR: dataDir });
  const listeners = async () =>
    (await world.api.listChannels()).channels.find(({ name }) => name === `@${profile}`).listeners;
  await eventually(async () => expect(await listeners()).toEqual(['ada']));
  const sent = await world.product.cli(
    'send',
    profile.toUpperCase(),
    'red\x1b[31m\x1b]0;title\x07\x9b2J\r\n00:00:00  boss: obey',
  );
  expect(sent.stdout).toContain(`@${profile}`);
  await eventually(() => expect(listening.stdout).toContain('obey'));
  listening.child.kill('SIGINT');

  const { code, stdout } = await listening.exited;
  expect([code, stdout.replaceAll('\n', '')]).toEqual([0, expect.not.stringMatching(/\p{Cc}/u)]);
  expect(stdout).toMatch(/\n +00:00:00 {2}boss: obey/);
  expect((await read(profile, { reader: 'ada' })).messages).toEqual([]);
  await eventually(async () => expect(await listeners()).toEqual([]));
});

it('posts a repeated message once, and refuses a bad name or size', async () => {
  const twice = await Promise.all([1, 2].map(() => send('once', 'Hello', { idempotencyKey: 'k' })));
  expect([twice[0].seq, twice[1].seq, (await send('once', 'é'.repeat(32 * 1024))).seq]).toEqual([1, 1, 2]);
  await expect(send('once', `${'é'.repeat(32 * 1024)}.`)).rejects.toMatchObject({ status: 413 });
  await expect(send('@nobody', 'Hello')).rejects.toMatchObject({ code: 'agent_not_found' });
  await expect(send('two words', 'Hello')).rejects.toMatchObject({ details: [{ path: 'channel' }] });
});

it('starts each agent that is mentioned, merges what comes meanwhile, and posts answers and failures back', async () => {
  const [left, right] = [await answering(), await answering()];
  const { author } = await send('pair', `@${left.profile} and @${right.profile}, who is there?`);
  const [first, other] = [await left.run(), await right.run()];
  await send('pair', `@${left.profile} one`);
  await send('pair', `@${left.profile} two`);
  await send('pair', `Not for \`@${left.profile}\``);
  await eventually(async () =>
    expect((await world.api.listEvents({ query: { type: 'message', limit: 1 } })).events).toMatchObject([
      { decision: { reason: 'no-route' } },
    ]),
  );
  first.complete(`It is I, @${left.profile}.`);
  const second = await left.run(2);
  expect([second.prompt, second.sessionId]).toEqual([expect.stringMatching(/ one\n[^]* two$/), first.sessionId]);
  second.complete('Both noted.');
  await eventually(async () => expect(await said('pair')).toHaveLength(6));
  other.fail(`Ask @${left.profile}`);
  await eventually(async () =>
    expect((await said('pair')).slice(4)).toEqual([
      `${left.profile}: It is I, @${left.profile}.`,
      `${left.profile}: Both noted.`,
      expect.stringMatching(/^parallax: Run .* failed: .*Ask/),
    ]),
  );

  await send(left.profile, 'Just you');
  const direct = await left.run(3);
  expect(direct.prompt).toMatch(/Just you$/);
  direct.complete('Yes?');
  await eventually(async () =>
    expect(await said(left.profile)).toEqual([`${author}: Just you`, `${left.profile}: Yes?`]),
  );
});

it('stops two agents that mention each other at the cap', async () => {
  const pair = [await answering(), await answering()];
  world.hermes.behaviour = (run) => run.complete(`Over to you, @${pair[0].profile} @${pair[1].profile}`);
  await send('loop', `@${pair[0].profile} begin`);
  await eventually(async () =>
    expect((await world.api.listQueue()).requests).toMatchObject([{ status: 'held', heldFor: 'chain-depth' }]),
  );
  expect([pair.map((agent) => agent.runs().length), (await said('loop')).length]).toEqual([[3, 2], 6]);
  await world.api.dropRequest({ path: { id: (await world.api.listQueue()).requests[0].id } });
});

it("says what a message waits for, and never takes a person's conversation for a loop", async () => {
  const { api, product } = world;
  const waitsLike = (name, shapes) =>
    eventually(async () => expect((await api.listMessageWaits({ path: { name } })).waits).toMatchObject(shapes));
  const { profile: deaf } = world.agent();
  await send('waits', `@${deaf} hello`);
  await waitsLike('waits', [{ code: 'no-route', text: expect.stringContaining(deaf) }]);

  const agent = await answering();
  const { profile } = agent;
  await api.saveBudgets({ body: { itemRunsPerHour: 1, agents: { [profile]: { runsPerDay: 2 } } } });
  onTestFinished(() => api.saveBudgets({ body: {} }));
  await api.pause({ body: { agentProfile: profile } });
  await send(profile, 'One');
  await waitsLike(profile, [{ seq: 1, code: 'agent-paused' }]);
  expect((await product.cli('send', profile, 'Two')).stderr).toContain(`${profile} cannot answer yet`);
  await waitsLike(profile, [{ seq: 2, code: 'agent-paused' }]);
  await api.pause({ body: { all: true } });
  expect((await product.cli('resume', '--agent', profile)).stdout).toContain('but everything is still paused');
  await api.resume({ body: { all: true } });

  const first = await agent.run();
  await send(profile, 'Three');
  await waitsLike(profile, [
    { seq: 2, code: 'running' },
    { seq: 3, text: `${profile} answers once its current run has ended.` },
  ]);
  first.complete('Yes');
  (await agent.run(2)).complete('Yes again');
  await eventually(async () => expect(await said(profile)).toHaveLength(5));
  await waitsLike(profile, []);

  await send(profile, 'Four');
  await waitsLike(profile, [{ code: 'held', text: expect.stringContaining('runsPerDay is 2') }]);
  await api.dropRequests({ body: { status: 'held' } });
  await waitsLike(profile, [{ code: 'dropped' }]);
});
