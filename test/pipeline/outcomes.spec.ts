import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelled, latch, useWorld } from '../support/world.js';

const world = useWorld();

async function started(route = {}, project = {}, webhook = true) {
  const stage = await world.stage({ project, webhook });
  await stage.route({ match: labelled('go'), outcome: COMMENT, ...route });
  const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'] });
  if (!webhook) await stage.poll();
  const run = await stage.agent.run();
  await stage.settle();
  const runId = (await stage.runLike({})).id;
  const effects = async () => (await world.api.listEffects({ query: { runId } })).effects.toReversed();
  return { stage, issue, run, runId, effects };
}

it('posts one comment although the reply to it was lost, and a server error came first', async () => {
  const { issue, run, effects } = await started();
  world.github.faults.add({ method: 'POST', path: '/comments', status: 500 });
  world.github.faults.add({ method: 'POST', path: '/comments', loseReply: true });
  run.complete('Done.');
  await hasLabels(issue, ['go', 'parallax:done']);
  expect(issue.comments).toHaveLength(1);
  expect((await effects())[1]).toMatchObject({ kind: 'comment', status: 'landed', attempts: 3 });
});

it('starts the agent without waiting for the marker, and still writes in order', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), outcome: COMMENT });
  const marker = latch();
  world.github.faults.add({ method: 'POST', path: '/issues/1/labels', holdRequest: marker.opened });
  const issue = stage.repo.openIssue({ title: 'Work', labels: ['go'] });
  (await stage.agent.run()).complete('Done.');
  await stage.runLike({ status: 'completed' });
  expect(issue).toMatchObject({ labels: ['go'], comments: [] });
  marker.open();
  await hasLabels(issue, ['go', 'parallax:done']);
});

it("creates missing labels, encodes odd names, and leaves a person's labels alone", async () => {
  const odd = 'area/ui: #1? 🎁';
  const { stage, issue, run } = await started({
    outcome: { labels: { add: ['needs/review: 50%'], remove: [odd, 'absent'] } },
  });
  issue.addLabel(odd);
  issue.addLabel('by-hand');
  run.complete('Done.');
  await hasLabels(issue, ['go', 'by-hand', 'needs/review: 50%', 'parallax:done']);
  expect(stage.repo.labels).toContainEqual(expect.objectContaining({ name: 'needs/review: 50%', color: 'f97316' }));
  expect(issue.comments).toEqual([]);
});

it('shows a permanent error on the run, lands the other effects, and sends it again when asked', async () => {
  const { stage, issue, run, runId, effects } = await started();
  world.github.faults.add({ method: 'POST', path: '/comments', status: 403, body: { message: 'Issue is locked' } });
  run.complete('Done.');
  await hasLabels(issue, ['go', 'parallax:done']);
  await stage.runLike({ status: 'completed', effectError: expect.stringContaining('Issue is locked') });
  expect((await effects())[1]).toMatchObject({ status: 'failed', attempts: 1 });

  await world.api.retryEffects({ path: { id: runId } });
  await eventually(() => expect(issue.comments).toHaveLength(1));
  await stage.runLike({ effectError: null });
  expect(stage.agent.runs()).toHaveLength(1);
});

it('does not send a failed in-progress marker again once the run is over', async () => {
  world.github.faults.add({ method: 'POST', path: '/issues/1/labels', status: 403 });
  const { stage, issue, run, runId, effects } = await started();
  run.complete('Done.');
  await hasLabels(issue, ['go', 'parallax:done']);
  await world.api.retryEffects({ path: { id: runId } });
  await stage.settle();
  expect((await effects())[0].status).toBe('superseded');
  expect(issue.labels).toEqual(['go', 'parallax:done']);
});

it('parks its writes at a secondary limit, then lands them', async () => {
  const { issue, run } = await started({}, { token: world.github.addUser('writer').token }, false);
  // The read at a run's end goes out beside its first write, and a request already sent cannot heed a later refusal.
  const comment = latch();
  world.github.faults.add({ method: 'POST', path: '/comments', holdRequest: comment.opened });
  const reads = () => world.github.requests.filter(({ path, status }) => status && path.endsWith('/issues/1')).length;
  const readsBefore = reads();
  run.complete('Done.');
  await eventually(() => expect(reads()).toBeGreaterThan(readsBefore));
  world.github.secondaryLimit({ retryAfterSeconds: 1, status: 429, method: 'POST' });
  comment.open();
  await hasLabels(issue, ['go', 'parallax:done']);
  expect(issue.comments).toHaveLength(1);
  expect(world.github.requests.filter(({ status }) => status === 429)).toHaveLength(1);
  expect(world.github.violations).toBe(0);
});

it('never writes to the same number in another repository', async () => {
  const { stage, run } = await started();
  const stranger = world.github.addRepo('acme', 'elsewhere').openIssue({ title: 'Unrelated' });
  await stage.save({ filters: { repo: 'elsewhere' } });
  run.complete('Done.');
  await stage.runLike({ status: 'completed', effectError: expect.stringContaining('no longer watches') });
  await stage.settle();
  expect(stranger).toMatchObject({ labels: [], comments: [] });
});

it("keeps a failure's text as text in the comment", async () => {
  const { issue, run } = await started({ name: 'Route `x` @everyone' });
  run.fail('boom ``` @maintainer <!-- hidden');
  await hasLabels(issue, ['go', 'parallax:failed']);
  expect(issue.comments[0].body).toContain('`` Route `x` @everyone ``');
  expect(issue.comments[0].body).toMatch(/\n````\n.*boom ``` @maintainer <!-- hidden\n````$/);
});

it.each([
  [undefined, 'Ask `@acme/everyone`.'],
  [true, 'Ask @acme/everyone.'],
])(
  'keeps a summary from swallowing the receipt, and from mentioning people unless that is %s',
  async (mentions, ask) => {
    const { issue, run } = await started({ outcome: { postComment: { target: 'ticket', mentions } } });
    run.complete('PARALLAX_SUMMARY: Ask @acme/everyone. ![x](https://x.test/a.png)\n<details>');
    await hasLabels(issue, ['go', 'parallax:done']);
    expect(issue.comments[0].body).toContain(`${ask} \\![x](https://x.test/a.png)\n&lt;details>\n\n---\n**Unverified`);
  },
);

it('acts as a GitHub App, and renews its token', async () => {
  const { appId, privateKey } = world.github.addApp({ slug: 'dispatcher' });
  const stage = await world.stage({ project: { token: null, app: { appId, privateKey } } });
  world.hermes.behaviour = (run) => run.complete('Done.');
  await stage.route({ match: labelled('go'), outcome: COMMENT });
  const { headers } = world.github.requests.findLast(({ path }) => path.endsWith('/pulls'));
  world.github.revokeToken(headers.authorization.replace('Bearer ', ''));
  const issue = stage.repo.openIssue({ title: 'As an App', labels: ['go'] });
  await hasLabels(issue, ['go', 'parallax:done']);
  expect(issue.comments).toMatchObject([{ author: 'dispatcher[bot]' }]);
});
