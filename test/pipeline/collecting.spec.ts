import { sign } from '@octokit/webhooks-methods';
import { eventually } from '../support/eventually.js';
import {
  beforeNextRequest,
  COMMENT,
  hasLabels,
  HOOK_SECRET,
  labelAdded,
  labelled,
  latch,
  useWorld,
} from '../support/world.js';

// Under a base path, as GitHub Enterprise is.
const world = useWorld({ github: { basePath: '/api/v3' } });
const finishAtOnce = () => (world.hermes.behaviour = (run) => run.complete('Done.'));
const ticketEvents = (stage) => stage.events({ type: 'ticket' });

it('reads 1,000 open issues whole, then spends no quota while idle, and sees a label on the oldest', async () => {
  const seed = (repo) => {
    for (let number = 1; number <= 1050; number++) {
      const issue = repo.openIssue({ title: `Issue ${number}` });
      if (number % 21 === 0) issue.close();
      if (number % 50 === 0) world.github.advanceClock(120);
    }
    for (let count = 0; count < 120; count++) repo.openPull({ title: 'A pull request' });
  };
  const stage = await world.stage({ seed, webhook: false, project: { pollSeconds: 1 } });
  expect((await stage.project()).openItems).toBe(1120);
  await eventually(() => expect(world.product.log).toContain(`poll: 1120 event(s) (${stage.id} 1120) · dispatched 0`));

  const used = world.github.quotaUsed;
  await stage.poll();
  world.github.advanceClock(24 * 3600);
  await stage.poll();
  expect(world.github.quotaUsed).toBe(used);

  await stage.route({ match: labelAdded('go') });
  stage.repo.item(1).addLabel('go');
  expect((await stage.agent.run()).prompt).toMatch(/#1\n/);
  await eventually(() =>
    expect(world.product.log).toContain(`poll: 1 event(s) (${stage.id} 1) · dispatched 1 · skipped 0\n`),
  );
});

it('follows every page of changes between two polls', async () => {
  const issues = [];
  const seed = (repo) => Array.from({ length: 250 }, () => issues.push(repo.openIssue({ title: 'Old' })));
  const stage = await world.stage({ seed, webhook: false });
  world.github.advanceClock(600);
  for (const issue of issues) issue.addLabel('touched');
  await stage.poll();
  expect(world.product.log).toContain(
    `poll: 250 event(s) (${stage.id} 250) · dispatched 0 · skipped 250 (no-route 250)`,
  );
  expect((await ticketEvents(stage))[0].changes.labelsAdded).toEqual(['touched']);
});

it('gives backlog no transitions, and counts all that a new item carries as added', async () => {
  await world.api.saveRoute({
    body: {
      name: 'Early',
      trigger: { type: 'ticket', projectId: `shop-${world.stages + 1}` },
      match: labelAdded('go'),
      target: { agentRef: { profile: 'absent' } },
      execution: { prompt: 'Go' },
    },
  });
  const stage = await world.stage({ webhook: false, seed: (repo) => repo.openIssue({ title: 'Old', labels: ['go'] }) });
  stage.repo.openIssue({ title: 'New', labels: ['go'] });
  await stage.poll();
  await stage.queueLike([{ title: 'New' }]);
});

it('applies filters locally, so labelling an old issue into them is a transition', async () => {
  const seed = (repo) => repo.openIssue({ title: 'Old' });
  const stage = await world.stage({ seed, project: { filters: { labels: ['agent', 'go'] } } });
  await stage.route({ match: labelAdded('go') });
  stage.repo.openIssue({ title: 'Half', labels: ['go'] });
  await stage.settle();
  expect((await ticketEvents(stage))[0].decision).toMatchObject({ reason: 'filtered' });

  stage.repo.item(1).addLabel('agent');
  stage.repo.item(1).addLabel('go');
  expect((await stage.agent.run()).prompt).toMatch(/#1\n/);
});

it('matches a closed item only with a state clause', async () => {
  const stage = await world.stage({ webhook: false, seed: (repo) => repo.openIssue({ title: 'Old' }) });
  await stage.route({ match: labelled('go'), priority: 1 });
  const { id: routeId } = await stage.route({ match: { state: { any: ['Closed'] } } });
  stage.repo.item(1).close();
  stage.repo.item(1).addLabel('go');
  await stage.poll();
  await stage.runLike({ routeId });
});

it('drops the request of an item that was deleted', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), execution: { requireApproval: true } });
  const issue = stage.repo.openIssue({ title: 'Spam', labels: ['go'] });
  const [{ id }] = await stage.queueLike([{ status: 'held' }]);
  issue.delete();
  await stage.queueLike([]);
  expect((await stage.project()).openItems).toBe(0);
  expect((await world.api.getRequest({ path: { id } })).request.reason).toContain('gone');
});

it('takes form-encoded webhooks, and makes no false transition from late or repeated ones', async () => {
  const stage = await world.stage({
    webhook: { contentType: 'form' },
    seed: (repo) => repo.openIssue({ title: 'Ünïcode & 🎁 + %' }),
  });
  await stage.route({ match: labelAdded('go'), guard: { refire: 'per-change' } });
  const issue = stage.repo.item(1);
  issue.addLabel('go');
  (await stage.agent.run()).complete('Done.');
  await hasLabels(issue, ['go', 'parallax:done']);
  issue.removeLabel('go');
  await stage.settle();

  const before = await stage.events();
  for (const delivery of stage.hook.deliveries.toReversed()) await stage.hook.deliver(delivery);
  await stage.settle();
  expect(stage.hook.deliveries.map(({ status }) => status)).toEqual(stage.hook.deliveries.map(() => 200));
  expect(await stage.events()).toEqual(before);
});

it("spends no quota on the echoes of a run's markers and comment, but reads a marker that a person takes off", async () => {
  finishAtOnce();
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'] });
  await hasLabels(issue, ['go', 'parallax:done']);
  await stage.settle();
  // Reads begin in order, so once a new issue has its event, all that were asked for before have been sent.
  const readsOfIssue = async () => {
    const { number } = stage.repo.openIssue({ title: 'Later' });
    await eventually(async () => expect((await ticketEvents(stage))[0].ref).toBe(`acme/${stage.id}#${number}`));
    return world.github.requests.filter(({ path }) => path.endsWith(`/${stage.repo.id}/issues/1`)).length;
  };
  const echoes = stage.hook.deliveries.slice(-3);
  const before = await readsOfIssue();
  for (const echo of echoes) await stage.hook.deliver(echo);
  expect(await readsOfIssue()).toBe(before);

  issue.removeLabel('parallax:done');
  await stage.agent.run(2);
});

it('refuses a webhook with a wrong or missing signature, or past the size limit', async () => {
  const stage = await world.stage({ webhook: false });
  const path = new URL((await stage.project()).webhookUrl).pathname;
  const post = async (body, secret) => {
    const headers = secret ? { 'x-hub-signature-256': await sign(secret, body) } : {};
    const { status, body: answer } = await world.product.http('POST', path, { body, key: null, headers });
    return [status, answer.code];
  };
  expect(await post('{}', 'another secret')).toEqual([401, 'invalid_signature']);
  expect(await post('{}', undefined)).toEqual([401, 'invalid_signature']);
  expect(await post('not json', HOOK_SECRET)).toEqual([400, 'invalid_payload']);
  expect(await post(JSON.stringify({ zen: 'x'.repeat(3 * 2 ** 20) }), HOOK_SECRET)).toEqual([200, undefined]);
  expect(await post('x'.repeat(25 * 2 ** 20 + 1), HOOK_SECRET)).toEqual([413, 'too_large']);
  await stage.save({ webhookSecret: null });
  expect(await post('{}', HOOK_SECRET)).toEqual([401, 'no_webhook_secret']);
});

it('repeats a read that began before our own write landed, instead of taking it for a removal', async () => {
  const stage = await world.stage({ webhook: false });
  await stage.route({ match: labelled('go'), outcome: { labels: { add: ['seen'] } }, guard: { refire: 'per-change' } });
  const issue = stage.repo.openIssue({ title: 'Raced', labels: ['go'] });
  await stage.poll();
  const run = await stage.agent.run();
  await hasLabels(issue, ['go', 'parallax:in-progress']);

  const reply = latch();
  const stale = world.github.faults.add({ method: 'GET', path: '/issues', holdReply: reply.opened });
  await world.api.resync();
  await eventually(() => expect(stale.hits).toBe(1));
  run.complete('Done.');
  await hasLabels(issue, ['go', 'seen', 'parallax:done']);
  await eventually(async () => expect(await stage.pendingEffects()).toEqual([]));
  reply.open();
  await stage.settle();
  expect((await ticketEvents(stage)).map(({ cause }) => cause)).toEqual(['effect', 'poll']);
});

it('knows its own write when a read sees it before the tracker has answered', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), outcome: { labels: { add: ['seen'] } }, guard: { refire: 'per-change' } });
  const issue = stage.repo.openIssue({ title: 'Raced', labels: ['go'] });
  const run = await stage.agent.run();
  await stage.settle();

  const reply = latch();
  world.github.faults.add({ method: 'POST', path: '/issues/1/labels', holdReply: reply.opened });
  run.complete('Done.');
  await hasLabels(issue, ['go', 'seen', 'parallax:in-progress']);
  await stage.poll();
  reply.open();
  await stage.settle();
  expect(stage.agent.runs()).toHaveLength(1);
  expect((await ticketEvents(stage)).map(({ cause }) => cause)).toEqual(['effect', 'read']);
});

it('shows a bad token and an unreachable tracker, goes on with other projects, and recovers', async () => {
  const [refused, unreachable, sound] = [await world.stage(), await world.stage(), await world.stage()];
  await refused.save({ token: 'not-a-real-token' });
  world.github.faults.add({ path: new RegExp(`/${unreachable.id}/`), drop: true, times: Infinity });
  await world.api.resync();
  await eventually(async () => expect((await refused.project()).lastError).toMatch(/401.*token/));
  await eventually(async () => expect((await unreachable.project()).lastError).toContain('Cannot reach GitHub'));

  await sound.route({ match: labelled('go') });
  sound.repo.openIssue({ title: 'Unaffected', labels: ['go'] });
  await sound.agent.run();
  await refused.save();
  await refused.poll();
  expect((await refused.project()).lastError).toBeNull();
});

it.each([
  ['primary', (token) => world.github.exhaustQuota({ token, resetInSeconds: 2 })],
  ['secondary', () => world.github.secondaryLimit({ retryAfterSeconds: 2, status: 403 })],
])('waits out a %s rate limit without pressing on', async (kind, impose) => {
  const { token } = world.github.addUser(`limited-${kind}`);
  const stage = await world.stage({ webhook: false, project: { token } });
  await stage.route({ match: labelled('go') });
  stage.repo.openIssue({ title: 'Patience', labels: ['go'] });
  await Promise.all([beforeNextRequest(world.github, () => impose(token)), stage.save({ token, pollSeconds: 1 })]);

  await eventually(async () => expect((await stage.project()).lastError).toContain('rate limit'));
  await stage.agent.run();
  expect(world.github.violations).toBe(0);
});

it('takes an item that was closed in the second of the first poll for backlog too', async () => {
  const stage = await world.stage({
    webhook: false,
    seed: (repo) => repo.openIssue({ title: 'Closed', labels: ['go'] }).close(),
  });
  await stage.route({ match: { ...labelAdded('go'), state: { any: ['closed'] } } });
  stage.repo.openIssue({ title: 'Another, so that the list is read again' });
  await stage.settle();
  expect(await stage.runs()).toEqual([]);
});

it('counts a label on an old, closed issue that is reopened as added, and not those that it had', async () => {
  const seed = (repo) => (repo.openIssue({ title: 'Ancient', labels: ['old'] }).close(), world.github.advanceClock(5));
  const stage = await world.stage({ seed, webhook: false });
  await stage.route({ match: labelAdded('go'), prompt: '{{changes.labelsAdded}}' });
  stage.repo.item(1).reopen();
  stage.repo.item(1).addLabel('go');
  await stage.poll();
  expect((await stage.agent.run()).prompt).toMatch(/^go\n/);
});

it('goes on polling past an item whose history cannot be read, and takes that one in when it can', async () => {
  const stage = await world.stage({ webhook: false });
  finishAtOnce();
  await stage.route({ match: labelAdded('go') });
  const broken = world.github.faults.add({ path: `${stage.id}/issues/1/events`, status: 500, times: Infinity });
  const [first, second] = ['Broken', 'Sound'].map((title) => stage.repo.openIssue({ title, labels: ['go'] }));
  await stage.poll();
  await hasLabels(second, ['go', 'parallax:done']);
  broken.remove();
  await hasLabels(first, ['go', 'parallax:done']);
});
