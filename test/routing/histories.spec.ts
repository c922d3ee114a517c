import fc from 'fast-check';
import { eventually } from '../support/eventually.js';
import { aRoute, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld({ idleAgents: 4 });
const STRANGER = 'stranger';
const ISSUES = 3;

beforeAll(async () => {
  world.github.addUser(STRANGER, { role: 'read' });
  await world.api.saveBudgets({ body: { itemRunsPerHour: 1000 } });
});

const label = fc.constantFrom('a', 'b');
const issue = fc.nat(ISSUES - 1);
const route = fc.record({
  slot: fc.nat(2),
  match: fc.oneof(label.map(labelled), label.map(labelAdded)),
  refire: fc.constantFrom('once', 'per-change', 'while-matched'),
  enabled: fc.constantFrom(true, true, true, false),
  requireApproval: fc.constantFrom(false, false, true),
});
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ issue, toggle: label }) },
  { weight: 4, arbitrary: fc.record({ route }) },
  fc.record({ issue, edit: fc.nat() }),
  fc.record({ issue, toggle: fc.constant('parallax:done') }),
  fc.record({ filter: fc.option(label, { freq: 2 }) }),
  fc.record({ request: fc.nat(), release: fc.boolean() }),
);
const rounds = fc.array(fc.array(step, { minLength: 6, maxLength: 6 }), { minLength: 3, maxLength: 3 });
const histories = fc.sample(rounds, { seed: Number(process.env.TEST_SEED ?? 22), numRuns: 3 });

async function take(stage, { issue, toggle, edit, route, filter, request, release }) {
  const item = issue === undefined ? undefined : stage.repo.item(issue + 1);
  if (toggle && item.labels.includes(toggle)) item.removeLabel(toggle);
  else if (toggle) item.addLabel(toggle);
  if (edit !== undefined) item.edit({ body: `Edit ${edit}` }, issue ? undefined : STRANGER);
  if (filter !== undefined) await stage.save({ filters: filter ? { labels: [filter] } : {} });
  if (route) {
    const { slot, match, refire, enabled, requireApproval } = route;
    const fields = { id: `${stage.id}-${slot}`, match, enabled, guard: { refire }, execution: { requireApproval } };
    await world.api.saveRoute({ body: aRoute(stage.id, stage.agent.profile, fields) });
  }
  const queue = request === undefined ? [] : await stage.queue();
  const chosen = queue[request % queue.length];
  if (chosen && release && chosen.status === 'held') await world.api.releaseRequest({ path: { id: chosen.id } });
  else if (chosen) await world.api.dropRequest({ path: { id: chosen.id } });
  await stage.hook.settled();
  await world.product.drain();
}

/** Each route that matches an item, with the codes of its obstacles. */
async function matches(stage) {
  const found = [];
  for (let number = 1; number <= ISSUES; number++) {
    const ref = `acme/${stage.id}#${number}`;
    const { items } = await world.api.explain({ query: { ref } });
    for (const { routeId, matched, obstacles } of items.flatMap(({ routes }) => routes))
      if (matched) found.push({ ref, routeId, codes: obstacles.map(({ code }) => code) });
  }
  return found;
}

async function comeToRest(stage) {
  await eventually(async () => {
    await stage.settle();
    expect((await stage.queue()).filter(({ status }) => status === 'waiting')).toEqual([]);
    expect((await stage.runs()).filter(({ endedAt }) => !endedAt)).toEqual([]);
    expect(await stage.pendingEffects()).toEqual([]);
  });
}

// The agent is paused during each round, since "nothing is in its way" would otherwise last only for an instant.
it('in any history, a run follows where nothing is in its way, and a new prompt changes no run in a backtest', async () => {
  world.hermes.behaviour = (run) => run.complete('Done.');
  const seen = { promises: 0, requestsWithoutRun: 0 };
  let runsSoFar = 0;
  for (const history of histories) {
    const stage = await world.stage();
    const body = { agentProfile: stage.agent.profile };
    for (let index = 0; index < ISSUES; index++)
      stage.repo.openIssue({ title: `Issue ${index}`, labels: ['a'], by: index ? undefined : STRANGER });
    await stage.settle();

    for (const round of history) {
      await world.api.pause({ body });
      for (const one of round) await take(stage, one);
      await stage.settle();
      const promised = (await matches(stage)).filter(({ codes }) => codes.every((code) => code === 'agent-paused'));
      const before = (await stage.runs()).map(({ id }) => id);
      await world.api.resume({ body });
      await comeToRest(stage);

      const followed = (await stage.runs()).filter(({ id }) => !before.includes(id));
      for (const { ref, routeId } of promised)
        expect(followed).toContainEqual(expect.objectContaining({ triggerRef: ref, routeId }));
      expect((await matches(stage)).filter(({ codes }) => !codes.length)).toEqual([]);
      seen.promises += promised.length;
    }

    const runs = (await stage.runs()).length;
    runsSoFar += runs;
    seen.requestsWithoutRun += (await stage.events()).filter(({ type }) =>
      /^request\.(held|dropped)/.test(type),
    ).length;
    const saved = (await world.api.listRoutes()).routes;
    const reworded = saved.map((one) => ({ ...one, execution: { ...one.execution, prompt: 'Other words' } }));
    for (const routes of [[], reworded])
      expect(await world.api.backtest({ body: { routes } })).toMatchObject({
        unchanged: runsSoFar,
        differences: [],
        costChangeUsd: 0,
      });
  }
  expect(seen.promises).toBeGreaterThan(2);
  expect(seen.requestsWithoutRun).toBeGreaterThan(2);
});
