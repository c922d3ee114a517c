import { eventually } from '../support/eventually.js';
import { query, SIZE } from '../support/storage.js';
import { COMMENT, hasLabels, labelAdded, latch, useWorld } from '../support/world.js';

const world = useWorld();
const route = { match: labelAdded('go'), outcome: { ...COMMENT, labels: { add: ['reviewed'] } } };
const FINISHED = ['go', 'reviewed', 'parallax:done'];

// No second process can open the embedded database.
(SIZE === 'embedded' ? it.skip : it)(
  "goes on when a newer replica's migration outdates its prepared statements",
  async () => {
    const stage = await world.stage();
    await stage.route(route);
    world.hermes.behaviour = (run) => run.complete('Done.');
    for (const table of ['projects', 'items']) {
      await query(world.product.env.DATABASE_URL, `ALTER TABLE ${table} ADD COLUMN from_the_future integer`);
      await hasLabels(stage.repo.openIssue({ title: table, labels: ['go'] }), FINISHED);
      await stage.settle();
    }
    expect(stage.agent.runs()).toHaveLength(2);
  },
);

it('after kill -9 in mid-run, picks up the same Hermes run, keeps the line, and sees what happened meanwhile', async () => {
  const stage = await world.stage();
  await stage.route(route);
  const issues = ['Running', 'Waiting', 'Labelled while down'].map((title) => stage.repo.openIssue({ title }));
  issues[0].addLabel('go');
  const run = await stage.agent.run();
  issues[1].addLabel('go');
  await stage.settle();

  await world.product.kill();
  issues[2].addLabel('go');
  await world.product.start();
  await stage.queueLike([{ title: 'Waiting' }, { title: 'Labelled while down' }]);
  expect(stage.agent.runs()).toHaveLength(1);

  world.hermes.behaviour = (next) => next.complete('Done.');
  run.complete('PARALLAX_SUMMARY: Survived.');
  for (const issue of issues) await hasLabels(issue, FINISHED);
  await stage.settle();
  await stage.runLike({ status: 'completed', hermesRunId: run.id, summary: 'Survived.' });
  expect(issues.map(({ comments }) => comments.length)).toEqual([1, 1, 1]);
  expect(stage.agent.runs()).toHaveLength(3);
});

it('doubles nothing when killed between a write and its answer, to Hermes and to GitHub', async () => {
  const [creating, commenting] = [await world.stage(), await world.stage()];
  await Promise.all([creating.route(route), commenting.route(route)]);
  const never = latch().opened;
  const commented = commenting.repo.openIssue({ title: 'Killed in its comment', labels: ['go'] });
  const finishing = await commenting.agent.run();
  world.github.faults.add({ method: 'POST', path: '/comments', holdReply: never });
  world.hermes.faults.add({ method: 'POST', path: '/v1/runs', holdReply: never });
  const created = creating.repo.openIssue({ title: 'Killed in its create', labels: ['go'] });
  const run = await creating.agent.run();
  finishing.complete('Done.');
  await eventually(() => expect(commented.comments).toHaveLength(1));

  await world.product.kill();
  run.complete('Finished while nobody watched.');
  await world.product.start();
  for (const [stage, issue] of [
    [creating, created],
    [commenting, commented],
  ]) {
    await hasLabels(issue, FINISHED);
    await stage.settle();
    expect(issue.comments).toHaveLength(1);
    expect(stage.agent.runs()).toHaveLength(1);
  }
});
