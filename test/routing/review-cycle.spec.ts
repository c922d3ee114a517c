import { useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 12 });

const reviewRoutes = {
  'while-matched': (login) => ({ match: { reviewers: { any: [login] } }, guard: { refire: 'while-matched' } }),
  'per-change': (login) => ({ match: { reviewersAdded: { any: [login] } }, guard: { refire: 'per-change' } }),
};

describe.each([
  ['while-matched', 'polling', false],
  ['while-matched', 'webhook', true],
  ['per-change', 'polling', false],
])('a %s review route, by %s', (guard, _, webhook) => {
  it('gives three rounds three runs: asked again in mid-round, and between two polls', async () => {
    const stage = await world.stage({ webhook });
    const { login } = stage.agent;
    await stage.route({
      type: 'pr_review_requested',
      target: { agentRef: { githubLogin: login } },
      ...reviewRoutes[guard](login),
    });
    const pull = stage.repo.openPull({ title: 'Checkout' });
    pull.requestReview(login);
    await stage.settle();

    const first = await stage.agent.run();
    pull.review({ state: 'CHANGES_REQUESTED' }, login);
    await stage.settle();
    pull.push();
    pull.requestReview(login);
    await stage.settle();
    await stage.queueLike([{ waitingFor: 'item-in-flight' }]);
    first.complete('Needs work.');

    const second = await stage.agent.run(2);
    await stage.settle();
    // No poll sees the reviewer leave the list, and the head stays as it is.
    pull.review({ state: 'CHANGES_REQUESTED' }, login);
    pull.requestReview(login);
    await stage.poll();
    second.complete('Still needs work.');

    const third = await stage.agent.run(3);
    pull.review({ state: 'APPROVED' }, login);
    third.complete('Approved.');
    await stage.runLike({ status: 'completed' }, 3);
    pull.push();
    await stage.settle();
    expect(stage.agent.runs()).toHaveLength(3);
  });
});

it('sees a new request when the last round left the reviewer pending, with no other change', async () => {
  const stage = await world.stage({ webhook: false });
  const { login } = stage.agent;
  world.hermes.behaviour = (run) => run.complete('Only commented.');
  await stage.route({ type: 'pr_review_requested', ...reviewRoutes['while-matched'](login) });
  const pull = stage.repo.openPull({ title: 'Checkout', reviewers: [login] });
  await stage.poll();
  await stage.runLike({ status: 'completed' });
  await stage.settle();

  pull.removeReviewRequest(login);
  pull.requestReview(login);
  await stage.poll();
  await stage.runLike({ status: 'completed' }, 2);
});

it('holds a reviewer and an author that send a pull request back and forth', async () => {
  const stage = await world.stage();
  const [reviewer, author] = [stage.agent, world.agent()];
  await stage.route({ type: 'pr_review_requested', ...reviewRoutes['while-matched'](reviewer.login) });
  await stage.route({
    type: 'pr_review',
    target: { agentRef: { githubLogin: author.login } },
    execution: { session: 'item' },
    match: { reviewState: { any: ['changes_requested'] } },
    prompt: '{{review.author}} says {{review.state}}: {{review.body}}',
  });
  const pull = stage.repo.openPull({ title: 'Never good enough', by: author.login });
  world.hermes.behaviour = (run) => {
    if (run.profile === reviewer.profile) pull.review({ state: 'CHANGES_REQUESTED', body: 'No.' }, reviewer.login);
    else {
      pull.push(author.login);
      pull.requestReview(reviewer.login, author.login);
    }
    run.complete('Done.');
  };
  pull.requestReview(reviewer.login);

  await stage.queueLike([{ status: 'held', heldFor: 'chain-depth' }]);
  await stage.settle();
  expect((await stage.runs()).map(({ depth }) => depth)).toEqual([1, 2, 3, 4, 5]);
  const [first, second] = author.runs();
  expect(first.prompt).toMatch(`${reviewer.login} says changes_requested: No.`);
  expect(second.sessionId).toBe(first.sessionId);
  expect(new Set(reviewer.runs().map(({ sessionId }) => sessionId)).size).toBe(3);
});
