import { Webhook } from 'standardwebhooks';
import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { aRoute, COMMENT, hasLabels, labelled, latch, useWorld } from '../support/world.js';

const world = useWorld();
const firstLines = (agent) => agent.runs().map(({ prompt }) => prompt.split('\n\nWhen you have')[0]);
const finishAtOnce = (answer = 'Done.') => (world.hermes.behaviour = (run) => run.complete(answer));

itWithClock(
  'finds a comment whose webhook was lost, made in the same second as one that it has already read',
  async () => {
    const { github } = world;
    const stage = await world.stage({ seed: (repo) => repo.openIssue({ title: 'Old' }) });
    const issue = stage.repo.item(1);
    await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: '{{comment.args}}' });
    issue.comment('Hm.');
    await eventually(async () => expect(await stage.events({ type: 'comment' })).toHaveLength(1));
    await world.product.advance(1100);

    stage.hook.mode = 'drop';
    const secondsSince = Date.now() / 1000 - issue.updatedAt;
    github.advanceClock(-secondsSince);
    issue.comment('/fix the cart');
    github.advanceClock(secondsSince);
    await stage.poll();
    (await stage.agent.run()).complete('Done.');
    expect(firstLines(stage.agent)).toEqual(['the cart']);
  },
);

it("knows the agent's comment and our own, though their run began and ended while the comments were being read", async () => {
  const stage = await world.stage({ webhook: false, seed: (repo) => repo.openIssue({ title: 'Old' }) });
  const issue = stage.repo.item(1);
  await stage.route({
    type: 'comment',
    match: { command: '/fix' },
    execution: { requireApproval: true },
    outcome: COMMENT,
    guard: { refire: 'per-change', markers: false },
  });
  issue.comment('/fix the cart');
  await stage.settle();
  const [{ id }] = await stage.queueLike([{ status: 'held' }]);
  issue.edit({ title: 'Renamed' });
  const { opened, open } = latch();
  const held = world.github.faults.add({ method: 'GET', path: '/comments', times: 1, holdRequest: opened });
  await world.api.resync();
  await eventually(() => expect(held.hits).toBe(1));

  await world.api.releaseRequest({ path: { id } });
  const run = await stage.agent.run();
  // The read at the run's end and our write have no answer yet, so nothing outdates what the slow poll sees.
  const reply = latch();
  world.github.faults.add({ method: 'POST', path: '/comments', holdReply: reply.opened });
  world.github.faults.add({ method: 'GET', path: '/issues/1', holdRequest: reply.opened });
  issue.comment('/fix is what I was told', stage.agent.login);
  run.complete('PARALLAX_SUMMARY: You said\n/fix the cart');
  await eventually(() => expect(issue.comments).toHaveLength(3));
  open();

  await eventually(async () => {
    const decisions = (await stage.events({ type: 'comment' })).map(({ decision }) => decision.reason);
    expect(decisions).toEqual(['own-change', 'own-change', 'approval']);
  });
  reply.open();
});

describe.each([
  ['polling', false],
  ['webhook', true],
])('a comment, by %s', (_, webhook) => {
  it('runs an agent that quotes its own trigger phrase once', async () => {
    const stage = await world.stage({ webhook, seed: (repo) => repo.openIssue({ title: 'Old' }) });
    const issue = stage.repo.item(1);
    await stage.route({
      type: 'comment',
      match: { command: '/fix' },
      prompt: '{{comment.author}}: {{comment.args}}',
      outcome: COMMENT,
    });
    world.hermes.behaviour = (run) => {
      issue.comment('/fix is what I was told', stage.agent.login);
      run.complete('PARALLAX_SUMMARY: You said\n/fix the cart');
    };
    issue.comment('> /fix quoted\n```\n/fix in code\n```\nsee /fix and /fixture');
    issue.comment('Please.\r\n/FIX the cart');
    await stage.poll();

    await hasLabels(issue, ['parallax:done']);
    await stage.settle();
    expect(firstLines(stage.agent)).toEqual(['maintainer: the cart']);
    const decisions = (await stage.events({ type: 'comment' })).map(
      ({ decision }) => decision.reason ?? decision.outcome,
    );
    expect(decisions.toReversed()).toEqual(['no-route', 'dispatched', 'own-change', 'own-change']);
  });

  it('that comes in mid-run reaches the next run, in the same session, although this one fails', async () => {
    const stage = await world.stage({ webhook });
    const { login } = stage.agent;
    const trigger = { type: 'comment', provider: 'github', projectId: stage.id };
    await stage.route({
      trigger,
      target: { agentRef: { githubLogin: login } },
      prompt: '{{comment.body}}',
      execution: { session: 'item' },
    });
    const issue = stage.repo.openIssue({ title: 'Talk' });
    issue.comment(`@${login} one`);
    await stage.poll();
    const first = await stage.agent.run();
    for (const text of [`@${login} two`, `not for @${login}-2 or me@${login}`, `Three, @${login.toUpperCase()}.`])
      issue.comment(text);
    await stage.settle();
    await stage.runLike({ hermesSessionId: first.sessionId });

    first.fail('It broke.');
    const second = await stage.agent.run(2);
    expect(firstLines(stage.agent)[1]).toBe(
      `maintainer wrote:\n@${login} two\n\nmaintainer wrote:\nThree, @${login.toUpperCase()}.`,
    );
    expect(second.sessionId).toBe(first.sessionId);
  });
});

it("adds a failed run's comment to the request that is waiting, when it is retried", async () => {
  const stage = await world.stage();
  await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: '{{comment.args}}' });
  const issue = stage.repo.openIssue({ title: 'Talk' });
  issue.comment('/fix one');
  const first = await stage.agent.run();
  const body = { agentProfile: stage.agent.profile };
  await world.api.pause({ body });
  issue.comment('/fix two');
  first.fail('It broke.');
  const { id } = await stage.runLike({ status: 'failed' });
  await stage.settle();
  await world.api.retryRun({ path: { id } });
  await world.api.resume({ body });
  await stage.agent.run(2);
  expect(firstLines(stage.agent)).toEqual(['one', 'one, two']);
});

itWithClock('does not answer comments from before the route existed', async () => {
  const stage = await world.stage({ webhook: false });
  const issue = stage.repo.openIssue({ title: 'Talk' });
  issue.comment('/fix long ago');
  await world.product.advance(2000);
  await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: '{{comment.args}}' });
  issue.comment('/fix now');
  await stage.settle();
  expect(firstLines(stage.agent)).toEqual(['now']);
});

it('fires once for the checks that fail on one commit, found by polling, and spends no quota between them', async () => {
  const stage = await world.stage({ webhook: false });
  finishAtOnce();
  await stage.route({ type: 'check_failed', match: { checkName: { none: ['flaky'] } }, prompt: '{{check.name}}' });
  const pull = stage.repo.openPull({ title: 'Red' });
  pull.check({ name: 'lint', conclusion: 'success' });
  pull.check({ name: 'flaky', conclusion: 'failure' });
  await stage.settle();
  pull.check({ name: 'test', conclusion: 'failure' });
  await stage.poll();
  await stage.runLike({ status: 'completed' });
  pull.check({ name: 'e2e', conclusion: 'timed_out' });
  await stage.settle();

  pull.push();
  pull.status({ context: 'ci/legacy', state: 'failure' });
  await stage.poll();
  await stage.runLike({ status: 'completed' }, 2);
  expect(firstLines(stage.agent)).toEqual(['test', 'ci/legacy']);
  await eventually(async () => {
    const used = world.github.quotaUsed;
    await stage.poll();
    expect(world.github.quotaUsed).toBe(used);
  });
});

it('holds an agent whose every fix fails its checks again', async () => {
  const stage = await world.stage();
  await stage.route({ type: 'check_failed' });
  const pull = stage.repo.openPull({ title: 'Hopeless' });
  world.hermes.behaviour = (run) => {
    pull.push(stage.agent.login);
    run.complete('Fixed, surely.');
  };
  for (let nth = 1; nth <= 6; nth++) {
    pull.check({ name: 'test', conclusion: 'failure' });
    if (nth <= 5) await stage.runLike({ status: 'completed', depth: nth }, nth);
    await stage.settle();
  }
  await stage.queueLike([{ heldFor: 'chain-depth' }]);
});

it('holds an agent that opens an issue for itself in each run', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go') });
  world.hermes.behaviour = (run) => {
    stage.repo.openIssue({ title: 'Follow-up', labels: ['go'], by: stage.agent.login });
    run.complete('Filed a follow-up.');
  };
  stage.repo.openIssue({ title: 'First', labels: ['go'] });
  await stage.queueLike([{ heldFor: 'chain-depth' }]);
  expect(stage.agent.runs().length).toBeLessThanOrEqual(5);
});

it('fires for a merge, and not for a pull request that is only closed', async () => {
  const stage = await world.stage();
  await stage.route({ type: 'pr_merged', match: { baseBranch: { any: ['main'] } }, prompt: '{{ticket.title}}' });
  const [closed, merged] = ['Closed', 'Merged'].map((title) => stage.repo.openPull({ title }));
  await stage.settle();
  closed.close();
  merged.merge();
  await stage.settle();
  expect(firstLines(stage.agent)).toEqual(['Merged']);
});

it('sets state and assignee after success, and applies onFailure after a failure', async () => {
  const stage = await world.stage();
  const lead = world.github.addUser('lead').login;
  const onFailure = { labels: { add: ['stuck'] }, assignee: lead };
  await stage.route({
    match: labelled('go'),
    guard: { refire: 'per-change' },
    outcome: { ...COMMENT, state: 'closed', assignee: null, onFailure },
  });
  const [good, bad] = ['Good', 'Bad'].map((title) =>
    stage.repo.openIssue({ title, labels: ['go'], assignees: ['maintainer'] }),
  );
  (await stage.agent.run()).complete('Done.');
  (await stage.agent.run(2)).fail('No.');

  await hasLabels(good, ['go', 'parallax:done']);
  await hasLabels(bad, ['go', 'stuck', 'parallax:failed']);
  await stage.settle();
  expect(good).toMatchObject({ state: 'closed', assignees: [], comments: [{}] });
  expect(bad).toMatchObject({ state: 'open', assignees: [lead], comments: [{}] });
  expect(stage.agent.runs()).toHaveLength(2);
});

it('takes a signed generic webhook once, by its payload, and refuses a forged or stale one', async () => {
  const agent = world.agent();
  finishAtOnce();
  const secret = `whsec_${Buffer.alloc(24, 7).toString('base64')}`;
  const { project } = await world.api.saveProject({
    body: { id: 'alerts', provider: 'webhook', webhookSecret: secret },
  });
  const match = { payload: { 'alert.level': { any: ['page'] } } };
  const prompt = '{{payload.alert.name}} {{payload.tags.1}} {{payload.tags}} [{{payload.constructor}}]';
  await world.api.saveRoute({ body: aRoute('alerts', agent.profile, { type: 'webhook', match, prompt }) });
  const send = async (id, payload, { key = secret, at = new Date() } = {}) => {
    const body = JSON.stringify(payload);
    const timestamp = String(Math.floor(at / 1000));
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': new Webhook(key).sign(id, at, body),
    };
    return (await fetch(project.webhookUrl, { method: 'POST', headers, body })).status;
  };
  const alert = (name, level = 'page') => ({ alert: { name, level }, tags: ['a', 'b'], 'nul\0': 1 });

  expect(await send('forged', alert('Forged'), { key: `whsec_${Buffer.alloc(24).toString('base64')}` })).toBe(401);
  expect(await send('stale', alert('Stale'), { at: new Date(Date.now() - 3_600_000) })).toBe(401);
  for (const [id, payload] of [
    ['1', alert('Disk {{x}}')],
    ['2', alert('Minor', 'info')],
    ['1', alert('Disk {{x}}')],
    ['3', alert('CPU')],
  ]) {
    expect(await send(id, payload)).toBe(200);
  }
  await agent.run(2);
  expect(firstLines(agent)).toEqual(['Disk {{x}} b ["a","b"] []', 'CPU b ["a","b"] []']);
  expect((await world.api.listQueue({ query: { agentProfile: agent.profile } })).requests).toEqual([]);
});
