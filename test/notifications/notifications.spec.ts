import { createParallax, followStream } from '#sdk';
import { HermesSimulator, SlackSimulator, WebhookReceiver } from '#simulators';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { prepareRunnerInProcess } from '../support/remote-runner.js';
import { COMMENT, hermesAgent, labelled, useWorld } from '../support/world.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';

const slack = await SlackSimulator.start();
const AVATAR = 'https://example.com/ada.png';
const world = useWorld({
  // Hermes is asked about each of them at every heartbeat, which here comes once a second.
  idleAgents: 12,
  namedAgents: {
    ada: { displayName: 'Ada', avatarUrl: AVATAR },
    grace: { avatarUrl: 'https://example.com/missing.png' },
  },
  env: {
    SLACK_WEBHOOK_HOST: slack.url,
    PARALLAX_ALLOW_PRIVATE_NETWORKS: '127.0.0.1',
    PARALLAX_RUNNER_STALE_SECONDS: '6',
    PARALLAX_STALL_SECONDS: '2',
  },
});
afterAll(() => slack.close());

async function slackChannel(events) {
  const channel = slack.addChannel();
  await world.api.deleteSlack();
  await world.api.saveSlack({ body: { webhookUrl: channel.url, events } });
  return channel;
}

const headlines = ({ messages }) => messages.map(({ text }) => text);
const hears = (channel, texts) => eventually(() => expect(headlines(channel)).toEqual(texts));
const deliveries = async (query) => (await world.api.listDeliveries({ query })).deliveries.reverse();
const runOf = (profile, nth = 1) =>
  eventually(
    () => (expect(world.hermes.runsOf(profile)[nth - 1]).toBeDefined(), world.hermes.runsOf(profile)[nth - 1]),
  );

describe('Slack', () => {
  const RUN_EVENTS = ['run.started', 'run.completed', 'run.failed', 'run.canceled', 'run.needs_approval'];

  it('hears of each step of a run once and in order, although it fails twice, and no title notifies anyone', async () => {
    const channel = await slackChannel(RUN_EVENTS);
    slack.faults.add({ status: 500, body: 'rollup_error' });
    slack.faults.add({ status: 429, body: 'rate_limited', headers: { 'retry-after': '1' } });
    const stage = await world.stage();
    await stage.route({ name: 'Triage', agent: { profile: 'ada' }, match: labelled('go') });
    stage.repo.openIssue({ title: '<!channel> & @here', labels: ['go'] });
    const run = await runOf('ada');
    const answer = run.requestApproval({ command: 'rm -rf <build>' });
    const item = `acme/${stage.id}#1 &lt;!channel&gt; &amp; @here`;
    await hears(channel, [`Ada started: ${item}`, `Ada needs approval: ${item}`]);
    const { id, triggerUrl } = await stage.runLike({ status: 'awaiting_approval' });
    await world.api.answerApproval({ path: { id }, body: { choice: 'once' } });
    await answer;
    run.complete(`PARALLAX_SUMMARY: Tell <@U1> that ${channel.url} works.`);
    await eventually(() => expect(channel.messages).toHaveLength(3));

    const [, asked, completed] = channel.messages;
    expect(asked.content).toMatch(/rm -rf &lt;build&gt;[^]*Time left \*\dm/);
    expect(completed).toMatchObject({ text: `Ada completed a run: ${item}`, images: [AVATAR] });
    expect(completed.blocks[0].accessory.image_url).toBe(AVATAR);
    for (const part of [`<${triggerUrl}|`, 'Route *Triage*', 'Took *', 'that [secret] works.', `/runs/${id}|`])
      expect(completed.content).toContain(part);
    expect(channel.messages.flatMap(({ mentions }) => mentions)).toEqual([]);
    const [started] = await deliveries({ runId: id });
    expect(started.attempts.map(({ httpStatus }) => httpStatus)).toEqual([500, 429, 200]);
    const [, limited, landed] = started.attempts.map(({ at }) => Date.parse(at));
    expect(landed - limited).toBeGreaterThanOrEqual(1000);
    expect(world.product.log + JSON.stringify(await world.api.getSlack())).not.toContain(channel.url);
  });

  it('hears why an agent is stuck', async () => {
    const [channel, agent] = [await slackChannel(['run.stuck']), world.agent()];
    const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: agent.profile } });
    await world.api.createCard({ body: { title: 'Paint', assignee: { agent: agent.profile } } });
    const run = await agent.run();
    await createParallax({ baseUrl: world.product.url, apiKey: key }).agentSayStuck({ body: { reason: 'No <!here>' } });
    await hears(channel, [expect.stringContaining(`${agent.profile} is stuck`)]);
    expect(channel.messages).toMatchObject([{ content: expect.stringContaining('No &lt;!here&gt;'), mentions: [] }]);
    run.complete('Gave up.');
  });

  it('hears only of what it asked for, and without a picture that it cannot fetch', async () => {
    const channel = await slackChannel(['run.failed', 'run.canceled']);
    slack.brokenImages.add('https://example.com/missing.png');
    for (const prompt of ['First', 'Second']) await world.api.createRun({ body: { agentProfile: 'grace', prompt } });
    (await runOf('grace')).fail('The disk is full.');
    await runOf('grace', 2);
    const { runs } = await world.api.listRuns({ query: { agentProfile: 'grace' } });
    await world.api.cancelRun({ path: { id: runs.find(({ title }) => title === 'Second').id } });
    await hears(channel, ['grace failed: First', 'grace was canceled: Second']);
    expect(channel.messages[0]).toMatchObject({ content: expect.stringContaining('The disk is full.'), images: [] });
  });

  it('gets one message for a held backlog', async () => {
    const channel = await slackChannel(['request.held']);
    const seed = (repo) => Array.from({ length: 30 }, () => repo.openIssue({ title: 'Old', labels: ['go'] }));
    const stage = await world.stage({ seed });
    await stage.route({ match: labelled('go') });
    await hears(channel, [expect.stringMatching(/^Work is held.*Old and 29 more$/)]);
    expect(await deliveries({ kind: 'slack' })).toHaveLength(1);
  });

  it('hears of a gate, with what it shows as text and a link to its run', async () => {
    const channel = await slackChannel(['gate.opened']);
    const workflows = new Workflows(world.api);
    const id = await workflows.run({ name: 'Release', steps: [gateStep('ask', 'Ship it, <!channel>?')] });
    const gate = await workflows.gate(id);
    await hears(channel, [expect.stringContaining('"Release" waits for a person at "ask"')]);
    for (const part of ['Ship it, &lt;!channel&gt;?', gate.id, `/${id}|`])
      expect(channel.messages[0].content).toContain(part);
    expect(channel.messages[0].mentions).toEqual([]);
    await workflows.removeAll();
  });

  it('redelivers at once during a long wait, and keeps the order', async () => {
    const channel = await slackChannel(['run.started', 'run.completed']);
    slack.faults.add({ status: 503, headers: { 'retry-after': '900' } });
    const agent = world.agent();
    await world.api.createRun({ body: { agentProfile: agent.profile, prompt: 'Count' } });
    (await agent.run()).complete('Three.');
    const [, behind] = await eventually(async () => {
      const waiting = await deliveries({ kind: 'slack' });
      expect(waiting).toMatchObject([{ attempts: [{ httpStatus: 503 }] }, { attempts: [] }]);
      return waiting;
    });
    await world.api.redeliver({ path: { id: behind.id } });
    await hears(channel, [expect.stringContaining('started'), expect.stringMatching(/completed|finished/)]);
  });

  it('is set up and tested from the CLI, which says what Slack answered', async () => {
    const channel = slack.addChannel();
    const env = { PARALLAX_DATA_DIR: world.product.dataDir, URL: channel.url };
    expect((await callCli(['slack', 'set', '--url-env', 'URL', '--events', 'run.failed'], env)).code).toBe(0);
    expect(await world.api.testSlack()).toMatchObject({ ok: true });
    expect(headlines(channel)).toEqual(['This is a test from Parallax']);
    channel.isArchived = true;
    const refused = await world.product.cli('slack', 'test');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('410: channel_is_archived') });
    await world.api.deleteSlack();
    expect(await world.api.getSlack()).toMatchObject({ configured: false });
  });

  it.each([
    [{ webhookUrl: 'https://example.com/services/x' }, 'webhookUrl: must start with'],
    [{ webhookUrl: `${slack.url}1/services/x` }, 'webhookUrl: must'],
    [{}, 'webhookUrl: is required'],
    [{ webhookUrl: `${slack.url}/x`, events: ['run.faild'] }, 'Did you mean "run.failed"?'],
  ])('refuses %j', async (body, message) => {
    await world.api.deleteSlack();
    await expect(world.api.saveSlack({ body })).rejects.toThrow(message);
  });
});

describe('an outbound webhook', () => {
  let receiver;
  const types = () => receiver.events.map(({ type }) => type);

  beforeEach(async () => (receiver = await WebhookReceiver.start()));
  afterEach(async () => {
    await world.api.deleteWebhook({ path: { id: 'ci' } });
    await receiver.close();
  });

  async function subscribe(events) {
    const body = { id: 'ci', url: `${receiver.url}/hook?token=hidden`, events };
    const { webhook, secret } = await world.api.saveWebhook({ body });
    receiver.secret = secret;
    return webhook;
  }

  it('gets signed events, is retried under one id without holding up the rest, and can be redelivered', async () => {
    expect(await subscribe(['ticket', 'run.*'])).toMatchObject({ address: `${receiver.url}/hook` });
    receiver.faults.add({ status: 500 });
    const stage = await world.stage();
    await stage.route({ match: labelled('go'), guard: { refire: 'once', markers: false } });
    stage.repo.openIssue({ title: 'Naïve 🙂', labels: ['go'] });
    (await stage.agent.run()).complete('PARALLAX_SUMMARY: Mended.');
    const expected = ['run.completed', 'run.queued', 'run.started', 'ticket'];
    await eventually(() =>
      expect(
        types()
          .filter((type) => !/stalled|recovered/.test(type))
          .sort(),
      ).toEqual(expected),
    );

    const dataOf = (type) => receiver.events.find((event) => event.type === type).data;
    expect(dataOf('ticket')).toMatchObject({ title: 'Naïve 🙂', decision: { outcome: 'dispatched' } });
    expect(dataOf('run.completed').run).toMatchObject({ status: 'completed', summary: 'Mended.' });
    const [first] = await eventually(async () => {
      const logged = await deliveries({ webhookId: 'ci' });
      expect(logged[0]).toMatchObject({ status: 'landed', attempts: [{ httpStatus: 500 }, { httpStatus: 204 }] });
      return logged;
    });
    expect((await world.product.cli('deliveries', 'redeliver', first.id)).code).toBe(0);
    const sendings = () => receiver.requests.filter(({ headers }) => headers['webhook-id'] === first.id);
    await eventually(() => expect(sendings()).toHaveLength(3));
    const { body } = await world.api.getDelivery({ path: { id: first.id } });
    expect(sendings()).toMatchObject(Array(3).fill({ body: JSON.parse(body), query: { token: 'hidden' } }));
  });

  it('keeps its secret when saved again, follows no redirect, and is switched off by a 410', async () => {
    await subscribe(['budgets.saved']);
    const path = { id: 'ci' };
    expect((await world.api.replaceWebhook({ path, body: { events: ['item.gone'] } })).secret).toBeUndefined();
    expect(await world.api.testWebhook({ path })).toMatchObject({ ok: true });
    receiver.faults.add({ status: 307, headers: { location: `${receiver.url}/elsewhere` } });
    expect((await world.api.testWebhook({ path })).error).toMatch(/307, and redirects are not followed/);
    receiver.faults.add({ status: 410 });
    const { delivery } = await world.api.testWebhook({ path });
    expect((await world.api.getWebhook({ path })).webhook).toMatchObject({
      enabled: false,
      lastError: expect.stringContaining('410'),
    });
    await expect(world.api.redeliver({ path: { id: delivery.id } })).rejects.toMatchObject({ status: 409 });
  });

  it.each([
    ['CI pipeline', () => 'CI pipeline'],
    [undefined, () => new URL(receiver.url).host],
  ])('is named, not shown by its id, and promises no attempt after a 410: %s', async (description, nameOf) => {
    const { api, product } = world;
    const { webhook } = await api.saveWebhook({
      body: { url: `${receiver.url}/hook`, description, events: ['budgets.saved'] },
    });
    const path = { id: webhook.id };
    onTestFinished(() => api.deleteWebhook({ path }));
    receiver.faults.add({ status: 503, headers: { 'retry-after': '900' } });
    await api.saveBudgets({ body: { chainDepth: description ? 6 : 5 } });
    await eventually(async () =>
      expect(await deliveries({ webhookId: webhook.id })).toMatchObject([{ retryAt: expect.any(String) }]),
    );
    receiver.faults.add({ status: 410 });
    await api.testWebhook({ path });
    const [pending] = await deliveries({ webhookId: webhook.id });
    expect(pending).toMatchObject({ to: nameOf(), status: 'pending', isSwitchedOff: true, retryAt: null });
    await expect(api.redeliver({ path: { id: pending.id } })).rejects.toThrow(`"${nameOf()}" is switched off`);
    await product.sweep();
    await eventually(async () =>
      expect((await api.listAlerts()).alerts.map(({ title }) => title)).toContain(
        `Deliveries to webhook ${nameOf()} are failing`,
      ),
    );
  });

  it('may not point into a private network, and nor may a project', async () => {
    const refusal = /127.0.0.2 is in a private network.*PARALLAX_ALLOW_PRIVATE_NETWORKS/;
    const url = world.github.url.replace('127.0.0.1', '127.0.0.2');
    await expect(world.api.saveWebhook({ body: { url } })).rejects.toThrow(refusal);
    const project = { id: 'inside', provider: 'github', filters: { owner: 'acme', repo: 'shop' }, apiUrl: url };
    await expect(world.api.saveProject({ body: project })).rejects.toThrow(refusal);
    await expect(world.api.applyConfig({ body: { projects: [project] } })).rejects.toThrow(refusal);
    const token = { token: 'ghp_0123456789', apiUrl: url };
    expect((await world.product.http('PUT', '/v1/integrations/github', { body: token })).body.error).toMatch(refusal);

    // An allowed address that sends the poll on to one that is not.
    world.github.faults.add({ status: 302, headers: { location: url }, times: Infinity });
    await world.api.saveProject({ body: { ...project, apiUrl: world.github.url } });
    await eventually(async () =>
      expect((await world.api.getProject({ path: { id: 'inside' } })).project.lastError).toMatch(refusal),
    );
  });

  it('can come from the config file, as Slack can, which then owns it and may name any address', async () => {
    const channel = slack.addChannel();
    receiver.secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
    const hook = { id: 'ci', url: receiver.url, secret: receiver.secret, events: ['item.gone'] };
    const inside = { ...hook, id: 'inside', url: receiver.url.replace('127.0.0.1', '127.0.0.2') };
    const reloadWith = async (sections) => {
      expect((await world.configure(sections)).warnings).toEqual([]);
    };
    await world.api.deleteSlack();
    await reloadWith({ slack: { webhookUrl: channel.url }, webhooks: [hook, inside] });
    expect(await world.api.testWebhook({ path: { id: 'ci' } })).toMatchObject({ ok: true });
    expect(await world.api.testSlack()).toMatchObject({ ok: true });
    await expect(world.api.deleteWebhook({ path: { id: 'inside' } })).rejects.toMatchObject({ status: 409 });
    await reloadWith({});
    expect([(await world.api.listWebhooks()).webhooks, (await world.api.getSlack()).configured]).toEqual([[], false]);
  });

  it('is refused for an event that does not exist', async () => {
    const body = { url: receiver.url, events: ['run.complete'] };
    await expect(world.api.saveWebhook({ body })).rejects.toThrow('events[0]: matches no type of event. Did you mean');
  });
});

it('resumes the event stream with nothing missed or repeated', async () => {
  const follow = (query) => followStream((options) => world.api.streamEvents({ ...options, query }));
  const pausesIn = async (stream, count) => {
    const seen = [];
    for await (const frame of stream) {
      if (frame.event?.type === 'agent.paused' && seen.push(frame) === count) return seen;
    }
  };
  const live = follow({});
  expect((await live.next()).value.type).toBe('ready');
  const profiles = [world.agent(), world.agent(), world.agent()].map(({ profile }) => profile);
  for (const agentProfile of profiles) await world.api.pause({ body: { agentProfile } });
  const [first] = await pausesIn(live, 1);
  const all = [first, ...(await pausesIn(follow({ after: first.position }), 2))];
  expect(all.map(({ event }) => event.decision.detail)).toEqual(profiles.map((name) => expect.stringContaining(name)));
});

it('raises each alert once, and announces its recovery once', async () => {
  const { api, github } = world;
  const ALERTS = ['runner.stale', 'hermes.down', 'tracker.refused', 'effects.failing', 'deliveries.failing'];
  const channel = await slackChannel([...ALERTS, 'agent.backed_off', 'run.stalled']);
  const [refused, unwritable, hermes] = await Promise.all([world.stage(), world.stage(), HermesSimulator.start()]);
  const mini = await prepareRunnerInProcess(world.product, 'mini', []);
  const studio = await prepareRunnerInProcess(world.product, 'studio', [hermesAgent(hermes, 'far')]);
  await Promise.all([mini.start(), studio.start()]);
  const receiver = await WebhookReceiver.start();
  try {
    await eventually(async () => expect((await api.listRunners()).runners).toHaveLength(3));
    await mini.stop();
    await hermes.goDown();
    await refused.save({ token: 'ghp_not_a_token', pollSeconds: 1 });
    await unwritable.route({ match: labelled('go'), outcome: COMMENT });
    github.faults.add({ method: 'POST', path: '/comments', status: 403 });
    unwritable.repo.openIssue({ title: 'Work', labels: ['go'] });
    (await unwritable.agent.run()).complete('Done.');
    const [broke, silent] = [world.agent(), world.agent()];
    for (const { profile } of [broke, silent])
      await api.createRun({ body: { agentProfile: profile, prompt: 'Think' } });
    (await broke.run()).fail('insufficient_quota');
    const { secret } = await api.saveWebhook({ body: { id: 'pager', url: receiver.url, events: ['budgets.saved'] } });
    await api.testWebhook({ path: { id: 'pager' } });

    const raised = [
      'Runner mini is out of contact',
      'Hermes does not answer on studio',
      `The tracker refuses the token of ${refused.id}`,
      `Results cannot be written back to ${unwritable.id}`,
      'Deliveries to webhook pager are failing',
      `${broke.profile} is backed off`,
      `The run of ${silent.profile} on Think makes no progress`,
    ];
    // An earlier test's webhook may be recovering, and on a busy machine other runs may count as stalled for a moment.
    const isMeant = (text) => !/^The run of|webhook (?!pager )/.test(text) || text.includes(silent.profile);
    const heard = () => headlines(channel).filter(isMeant).sort();
    await eventually(() => expect(heard()).toEqual(raised.toSorted()));
    const open = (await api.listAlerts()).alerts.map(({ title }) => title);
    expect(open.filter(isMeant).sort()).toEqual(raised.toSorted());
    expect((await world.product.cli('status')).stdout).toContain('Runner mini is out of contact');

    receiver.secret = secret;
    await Promise.all([mini.start(), hermes.comeUp(), refused.save(), api.testWebhook({ path: { id: 'pager' } })]);
    await api.retryEffects({ path: { id: (await unwritable.runs())[0].id } });
    await api.resume({ body: { agentProfile: broke.profile } });
    (await silent.run()).complete('Done.');
    const recovered = [
      'Runner mini is no longer out of contact',
      'Hermes is no longer down on studio',
      `The token of ${refused.id} is no longer refused`,
      `Writes to ${unwritable.id} are no longer failing`,
      'Deliveries to webhook pager are no longer failing',
      `${broke.profile} is no longer backed off`,
      `The run of ${silent.profile} on Think is no longer stalled`,
    ];
    await eventually(() => expect(heard()).toEqual([...raised, ...recovered].sort()));
    expect((await api.listAlerts()).alerts).toEqual([]);
  } finally {
    await Promise.all([mini.stop(), studio.stop(), hermes.close(), receiver.close()]);
    await api.deleteWebhook({ path: { id: 'pager' } });
  }
});
