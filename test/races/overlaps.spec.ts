import fc from 'fast-check';
import { eventually } from '../support/eventually.js';
import { query, SIZE } from '../support/storage.js';
import { COMMENT, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';

// Queries overlap only on a real Postgres, so these need every size.
const world = useWorld({ idleAgents: 18 });
const LABELS = ['a', 'b', 'c'];

// A history: people change two issues, while their webhooks come late, twice, out of order or never, between polls.
const issueIndex = fc.nat(1);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ toggle: fc.constantFrom(...LABELS), issue: issueIndex }) },
  { weight: 1, arbitrary: fc.record({ rename: fc.nat(99), issue: issueIndex }) },
  { weight: 2, arbitrary: fc.record({ comment: fc.constant(true), issue: issueIndex }) },
  { weight: 5, arbitrary: fc.record({ deliver: fc.array(fc.nat(999), { minLength: 1, maxLength: 3 }) }) },
  { weight: 1, arbitrary: fc.record({ poll: fc.constant(true) }) },
);
// Each size has histories of its own.
const SEEDS = { embedded: 20261225, postgres: 2, redis: 3 };
const histories = fc.sample(fc.array(step, { minLength: 30, maxLength: 40 }), { seed: SEEDS[SIZE], numRuns: 3 });

it.each(histories.map((history, index) => ({ history, index })))(
  'history $index ends in the true item state, doubles no run, and backtests to the decisions that were made',
  async ({ history }) => {
    await world.api.saveBudgets({ body: { itemRunsPerHour: 1000 } });
    const seed = (repo) => [1, 2].map((number) => repo.openIssue({ title: `Issue ${number}` }));
    const stage = await world.stage({ seed, webhook: { mode: 'drop' } });
    const [commenter, quiet] = [world.agent(), world.agent()];
    world.hermes.behaviour = (run) => run.complete('Done.');
    const routes = [
      await stage.route({ name: 'once', match: labelled('a'), priority: 3, outcome: { labels: { add: ['seen'] } } }),
      await stage.route({ name: 'each', match: labelAdded('b'), priority: 2, guard: { refire: 'per-change' } }),
      await stage.route({ name: 'stretch', match: labelled('c'), agent: quiet, guard: { refire: 'while-matched' } }),
      await stage.route({
        name: 'talk',
        type: 'comment',
        match: { command: '/go' },
        agent: commenter,
        prompt: '{{comment.args}}',
      }),
    ];

    // Other tests' posted events are replayed too.
    const { unchanged: earlier } = await world.api.backtest({ body: { routes } });
    const added = [0, 1].map(() => ({ a: 0, b: 0, c: 0 }));
    let comments = 0;
    for (const { toggle, rename, comment, deliver, poll, issue: index } of history) {
      const issue = index === undefined ? undefined : stage.repo.item(index + 1);
      if (toggle && issue.labels.includes(toggle)) issue.removeLabel(toggle);
      else if (toggle) {
        issue.addLabel(toggle);
        added[index][toggle]++;
      }
      if (rename !== undefined) issue.edit({ title: `Renamed ${rename}` });
      if (comment) issue.comment(`/go ${++comments}`);
      if (deliver)
        await Promise.all(
          deliver.map((pick) => stage.hook.deliver(stage.hook.deliveries[pick % stage.hook.deliveries.length])),
        );
      if (poll) await world.api.resync();
    }
    await stage.settle();
    for (const delivery of stage.hook.deliveries.toReversed()) await stage.hook.deliver(delivery);
    await eventually(async () => {
      await stage.settle();
      expect(await stage.queue()).toEqual([]);
      expect((await stage.runs()).filter(({ status }) => status !== 'completed')).toEqual([]);
    });

    const runs = await stage.runs();
    for (const index of [0, 1]) {
      const issue = stage.repo.item(index + 1);
      const ref = `acme/${stage.id}#${issue.number}`;
      const [stored] = (await world.api.explain({ query: { ref } })).items;
      expect([stored.title, stored.labels.sort()]).toEqual([issue.title, [...issue.labels].sort()]);
      const count = (name) =>
        runs.filter(({ triggerRef, routeName }) => triggerRef === ref && routeName === name).length;
      expect(count('once')).toBeLessThanOrEqual(Math.min(1, added[index].a));
      expect(count('once')).toBeGreaterThanOrEqual(Number(issue.labels.includes('a')));
      expect(count('each')).toBeLessThanOrEqual(added[index].b);
      expect(count('stretch')).toBeLessThanOrEqual(added[index].c);
    }
    const answered = commenter.runs().flatMap(({ prompt }) => prompt.split('\n')[0].split(', ').map(Number));
    expect(answered.sort((a, b) => a - b)).toEqual(Array.from({ length: comments }, (_, index) => index + 1));

    // With another priority, each counts as a draft, and is replayed from the start.
    for (const draft of [routes, routes.map((route) => ({ ...route, priority: route.priority + 10 }))]) {
      const result = await world.api.backtest({ body: { routes: draft } });
      expect(result).toMatchObject({ unchanged: earlier + runs.length, differingDecisions: 0, differences: [] });
    }
    await world.api.saveBudgets({ body: {} });
  },
);

it("does not overshoot the organization's cap when agents start at the same moment", async () => {
  const agents = Array.from({ length: 8 }, () => world.agent());
  const runsToday = async () => (await world.api.getBudgets()).used[0].runs;
  world.hermes.behaviour = (run) => run.complete('Done.');
  for (let round = 1; round <= 3; round++) {
    const runsPerDay = (await runsToday()) + 2;
    await world.api.saveBudgets({ body: { organization: { runsPerDay } } });
    await world.api.pause({ body: { all: true } });
    await Promise.all(
      agents.map(({ profile }) => world.api.createRun({ body: { agentProfile: profile, prompt: 'Work' } })),
    );
    await world.api.resume({ body: { all: true } });
    await eventually(async () => expect((await world.api.listQueue()).waiting).toBe(0));
    expect([await runsToday(), (await world.api.listQueue()).held]).toEqual([runsPerDay, 6 * round]);
  }
  await world.api.dropRequests({ body: { status: 'held' } });
  await world.api.saveBudgets({ body: {} });
});

// No second connection can open the embedded database.
(SIZE === 'embedded' ? it.skip : it)(
  "goes on when a newer replica's migration outdates its prepared statements",
  async () => {
    const stage = await world.stage();
    await stage.route({ match: labelAdded('go'), outcome: { ...COMMENT, labels: { add: ['reviewed'] } } });
    world.hermes.behaviour = (run) => run.complete('Done.');
    for (const table of ['projects', 'items']) {
      await query(world.product.env.DATABASE_URL, `ALTER TABLE ${table} ADD COLUMN from_the_future integer`);
      await hasLabels(stage.repo.openIssue({ title: table, labels: ['go'] }), ['go', 'reviewed', 'parallax:done']);
      await stage.settle();
    }
    expect(stage.agent.runs()).toHaveLength(2);
  },
);
