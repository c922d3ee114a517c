import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';

// The stages write with the maintainer's token, so our own writes look exactly like that person's.
const world = useWorld();
const PER_CHANGE = { refire: 'per-change' };
const finishAtOnce = () => (world.hermes.behaviour = (run) => run.complete('Done.'));

describe.each([
  ['polling', false],
  ['webhook', true],
])('by %s', (_, webhook) => {
  it("a per-change route ignores our writes and its agent's work, and fires for a person's", async () => {
    const stage = await world.stage({ webhook });
    const { login } = stage.agent;
    const outcome = { ...COMMENT, labels: { add: ['seen'] } };
    await stage.route({ type: 'pr_event', match: labelled('work'), guard: PER_CHANGE, outcome });
    const pull = stage.repo.openPull({ title: 'Checkout', labels: ['work'] });
    await stage.settle();

    const run = await stage.agent.run();
    pull.push(login);
    pull.comment('Pushed a fix.', login);
    pull.addLabel('agent-note', login);
    pull.edit({ title: 'Checkout, mended', body: 'Details.' }, login);
    await stage.settle();
    // No poll comes between this push and the end of the run.
    pull.push(login);
    run.complete('Done.');
    await hasLabels(pull, ['work', 'agent-note', 'seen', 'parallax:done']);
    await stage.settle();
    expect(stage.agent.runs()).toHaveLength(1);
    expect(await stage.queue()).toEqual([]);

    pull.push();
    await stage.settle();
    const second = await stage.agent.run(2);
    // A person's push in mid-run, hidden behind the agent's own.
    pull.push();
    pull.push(login);
    await stage.settle();
    await stage.queueLike([{ waitingFor: 'item-in-flight' }]);
    finishAtOnce();
    second.complete('Done.');
    await stage.runLike({ status: 'completed' }, 3);
    await stage.settle();
    expect(stage.agent.runs()).toHaveLength(3);
    expect(pull.comments.filter(({ author }) => author !== login)).toHaveLength(3);
  });

  it('triage hands over to a second route, and a shadowed catch-all stays quiet', async () => {
    const stage = await world.stage({ webhook });
    const [builder, catchAll] = [world.agent(), world.agent()];
    finishAtOnce();
    await stage.route({
      match: labelled('triage'),
      priority: 10,
      outcome: { labels: { add: ['build'], remove: ['triage'] } },
    });
    await stage.route({
      match: labelled('build'),
      priority: 5,
      agent: builder,
      outcome: { labels: { add: ['built'] } },
    });
    const { id: routeId } = await stage.route({ priority: -1, agent: catchAll });
    const issue = stage.repo.openIssue({ title: 'Crash', labels: ['triage'] });
    await stage.poll();

    await hasLabels(issue, ['build', 'built', 'parallax:done']);
    issue.edit({ title: 'Crash on start' });
    await stage.settle();
    expect(await stage.runs()).toMatchObject([
      { agentProfile: stage.agent.profile, depth: 1 },
      { agentProfile: builder.profile, depth: 2 },
    ]);
    const [latest] = await stage.events({ type: 'ticket' });
    expect(latest.decision.candidates).toContainEqual(expect.objectContaining({ routeId, verdict: 'shadowed' }));

    stage.repo.openIssue({ title: 'Unlabelled' });
    await stage.poll();
    await catchAll.run();
  });
});

it("counts what the agent's login does after its run as a person's change", async () => {
  const stage = await world.stage();
  finishAtOnce();
  await stage.route({ match: labelled('go'), guard: PER_CHANGE });
  const issue = stage.repo.openIssue({ title: 'Shared login', labels: ['go'] });
  await hasLabels(issue, ['go', 'parallax:done']);
  await stage.settle();
  issue.edit({ title: 'Edited by hand' }, stage.agent.login);
  await stage.agent.run(2);
});

it('fires a per-change route again each time a person puts back the label that it removes', async () => {
  const stage = await world.stage({ webhook: false });
  finishAtOnce();
  await stage.route({ match: labelAdded('go'), guard: PER_CHANGE, outcome: { labels: { remove: ['go'] } } });
  const issue = stage.repo.openIssue({ title: 'Again' });
  for (let round = 1; round <= 3; round++) {
    issue.addLabel('go');
    await stage.poll();
    await stage.runLike({ status: 'completed' }, round);
    await hasLabels(issue, ['parallax:done']);
  }
  await stage.settle();
  expect(stage.agent.runs()).toHaveLength(3);
});

it('holds two routes that relabel each other after five runs', async () => {
  const stage = await world.stage();
  finishAtOnce();
  for (const [from, to] of [
    ['ping', 'pong'],
    ['pong', 'ping'],
  ]) {
    await stage.route({
      match: labelAdded(from),
      guard: PER_CHANGE,
      outcome: { labels: { add: [to], remove: [from] } },
    });
  }
  stage.repo.openIssue({ title: 'Rally', labels: ['ping'] });
  await stage.queueLike([{ status: 'held', reason: expect.stringContaining('loop') }]);
  await stage.settle();
  expect((await stage.runs()).map(({ depth }) => depth)).toEqual([1, 2, 3, 4, 5]);
});

it.each(Object.entries({ labelled, labelAdded }))(
  'fires a while-matched route once for each stretch of matching, with %s',
  async (_, clause) => {
    const stage = await world.stage();
    finishAtOnce();
    await stage.route({ match: clause('go'), guard: { refire: 'while-matched', markers: false } });
    const issue = stage.repo.openIssue({ title: 'Stretch', labels: ['go'] });
    await stage.runLike({ status: 'completed' });
    issue.edit({ title: 'Still matching' });
    await stage.settle();
    expect(stage.agent.runs()).toHaveLength(1);

    issue.removeLabel('go');
    await stage.settle();
    issue.addLabel('go');
    await stage.runLike({ status: 'completed' }, 2);
    expect(issue.labels).toEqual(['go']);
  },
);

it('routes a review request to the agent with that login, apart from the pull request event', async () => {
  const stage = await world.stage();
  const watcher = world.agent();
  finishAtOnce();
  const target = { agentRef: { githubLogin: stage.agent.login.toUpperCase() } };
  await stage.route({
    type: 'pr_review_requested',
    target,
    prompt: 'Review {{repo.slug}} {{pr.number}} for {{pr.reviewers}}',
  });
  await stage.route({ type: 'pr_event', agent: watcher, match: { reviewersAdded: { any: [stage.agent.login] } } });
  const pull = stage.repo.openPull({ title: 'Review me', reviewers: [world.github.addUser('someone').login] });
  await stage.settle();
  expect(await stage.runs()).toEqual([]);

  pull.requestReview(stage.agent.login);
  expect((await stage.agent.run()).prompt).toMatch(`Review acme/${stage.id} 1 for someone, ${stage.agent.login}`);
  await watcher.run();
});

it.each([
  { marker: 'parallax:done', guard: { refire: 'once' }, blocked: true },
  { marker: 'parallax:failed', guard: { refire: 'once', markers: false }, blocked: false },
  { marker: 'parallax:done', guard: PER_CHANGE, blocked: false },
  { marker: 'Parallax:In-Progress', guard: PER_CHANGE, blocked: true },
])("someone else's $marker blocks $guard: $blocked", async ({ marker, guard, blocked }) => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), guard });
  const issue = stage.repo.openIssue({ title: 'Marked', labels: ['go', marker] });
  await stage.settle();
  const [{ decision }] = await stage.events({ type: 'ticket' });
  expect(decision).toMatchObject(blocked ? { reason: 'marker' } : { outcome: 'dispatched' });

  if (blocked) issue.removeLabel(marker);
  await stage.agent.run();
});

it('keeps its claim when the route is deleted and saved again, and when the project is', async () => {
  const stage = await world.stage();
  finishAtOnce();
  const route = { id: 'kept', match: labelled('go'), guard: { refire: 'once', markers: false } };
  await stage.route(route);
  stage.repo.openIssue({ title: 'Once', labels: ['go'] });
  await stage.runLike({ status: 'completed' });

  await world.api.deleteRoute({ path: { id: 'kept' } });
  await world.api.deleteProject({ path: { id: stage.id } });
  await stage.route(route);
  await stage.save();
  await eventually(async () =>
    expect((await stage.events())[0]).toMatchObject({ cause: 'project-saved', decision: { reason: 'duplicate' } }),
  );
  expect(stage.agent.runs()).toHaveLength(1);
});
