import { MorningReports } from '#admin/insight';
import { Database } from '#platform/database';
import { FollowedShop } from '../pull-requests/followed-shop.js';
import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { labelled, useWorld } from '../support/world.js';
import { gateStep } from '../workflows/workflow-driver.js';

const HOUR = 3_600_000;

const world = useWorld({ idleAgents: 12 });

const report = (query = {}) => world.api.getReport({ query });

/** Waits until the row of this ref looks like `shape`. */
const rowLike = (ref, shape, query = {}) =>
  eventually(async () => {
    const rows = (await report(query)).items.filter((item) => item.ref === ref);
    expect(rows).toMatchObject([shape]);
    return rows[0];
  });

const refOf = (stage, item) => `acme/${stage.id}#${item.number}`;
const urlOf = (pull) => `${world.github.url}/${pull.repo.fullName}/pull/${pull.number}`;

function greenPull(stage) {
  const pull = stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
  pull.check({ name: 'ci', conclusion: 'success' });
  return pull;
}

it('has one row for an item, with the cost of its fixes and reviews, and follows its pull request to the merge', async () => {
  const [stage, reviewer] = [await world.stage(), world.agent()];
  const execution = { verify: ['auto'], reviewer: reviewer.profile };
  const route = await stage.route({ name: 'Implement', match: labelled('go'), execution });
  const ref = refOf(stage, stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] }));
  const run = await stage.agent.run();
  await rowLike(ref, { outcome: 'working', costUsd: null, unpricedRuns: 1, pullRequest: null });

  const pull = greenPull(stage);
  run.complete(`${urlOf(pull)} is ready.`, { costUsd: 0.1 });
  (await reviewer.run()).complete('Off by one.\nPARALLAX_SUMMARY: FAIL', { costUsd: 0.2 });
  (await stage.agent.run(2)).complete(`Mended ${urlOf(pull)}`, { costUsd: 0.3 });
  (await reviewer.run(2)).complete('PARALLAX_SUMMARY: PASS', { costUsd: 0.4 });
  const pullRequest = { id: null, ref: refOf(stage, pull), url: urlOf(pull), state: 'open', rounds: null };
  const spent = { runs: 4, costUsd: 1, unpricedRuns: 0 };
  await rowLike(ref, { title: 'Mend the cart', outcome: 'pull_request', pullRequest, needs: [], ...spent });

  pull.merge();
  await rowLike(ref, { outcome: 'merged', summary: 'Merged.', pullRequest: { state: 'merged' } });
  stage.repo.openIssue({ title: 'Mend the till', labels: ['go'] });
  const second = await stage.agent.run(3);
  second.spend({ costUsd: 0.5 });
  second.fail('No till');
  await stage.runLike({ status: 'failed' }, 5);

  const { routes, agents } = await report();
  const figures = { items: 2, pullRequests: 1, merged: 1, shareMerged: 1, costUsd: 1.5, costPerMergedUsd: 1.5 };
  expect(routes.find(({ id }) => id === route.id)).toMatchObject({ name: 'Implement', meanRounds: null, ...figures });
  expect(agents.find(({ id }) => id === stage.agent.profile)).toMatchObject(figures);
  expect(agents.map(({ id }) => id)).not.toContain(reviewer.profile);
});

it('counts the rounds of a followed pull request, shows its hold, and says who merged or closed it', async () => {
  const shop = await FollowedShop.simulated(world, { realGit: false });
  const route = await shop.follow({ merge: 'green' }, { execution: { verify: ['auto'] } });
  const begin = async (nth, files) => {
    const issue = shop.repo.openIssue({ title: 'Gift cards', labels: ['go'] });
    const run = await shop.agent.run(nth);
    const pull = shop.repo.openPull({ title: 'By Hermes', files, by: shop.agent.login });
    run.complete(`Opened PR ${shop.slug}#${pull.number}.`, { costUsd: 1 });
    return { pull, ref: `${shop.slug}#${issue.number}` };
  };
  const { pull, ref } = await begin(1, { 'ci.txt': 'red' });
  const round = await shop.agent.run(2);
  await rowLike(ref, { outcome: 'pull_request', pullRequest: { state: 'open', rounds: 1 }, needs: [] });
  pull.push(shop.agent.login, { 'ci.txt': 'green', 'cart.test.js': '// expect(total).toBe(3);\n' });
  round.complete('Mended.', { costUsd: 2 });
  const { id, headSha, reason } = await shop.pullLike(ref, { need: 'weakened-tests' });
  await rowLike(ref, { pullRequest: { id }, needs: [{ kind: 'pull_request', detail: reason }], costUsd: 3 });
  await world.api.resumePullRequest({ path: { id }, body: { headSha } });
  await rowLike(ref, { outcome: 'merged', summary: 'Merged by Parallax after 1 repair round.', needs: [] });

  const second = await begin(3, { 'ci.txt': 'red' });
  const secondRound = await shop.agent.run(4);
  second.pull.close();
  await shop.pullLike(second.ref, { state: 'closed' });
  secondRound.cancel();
  await shop.runLike({ endedAt: expect.any(String) }, 4);
  await rowLike(second.ref, { outcome: 'closed', pullRequest: { state: 'closed' } });
  const { openedAt, mergedAt } = await shop.pullLike(ref, { state: 'merged' });
  expect((await report()).routes.find(({ id }) => id === route.id)).toMatchObject({
    items: 2,
    shareMerged: 0.5,
    meanRounds: 1,
    medianSecondsToMerge: expect.closeTo(Math.max(0, Date.parse(mergedAt) - Date.parse(openedAt)) / 1000, 1),
    costPerMergedUsd: 4,
  });
  await shop.settle();
});

it('says what became of each issue, puts what needs a person first, and never shows an unknown cost as $0', async () => {
  const since = new Date().toISOString();
  const stage = await world.stage();
  await stage.route({ match: labelled('go') });
  await stage.route({ match: labelled('hold'), execution: { requireApproval: true } });
  const open = (title, label = 'go') => refOf(stage, stage.repo.openIssue({ title, labels: [label] }));
  const refs = {};
  const endings = {
    done: (run) => run.complete('PARALLAX_SUMMARY: It was a typo'),
    failed: (run) => run.fail('The disk is full'),
    question: (run) => run.complete('PARALLAX_QUESTION: Which currency?', { costUsd: 0.25 }),
    working: () => undefined,
  };
  for (const [index, [outcome, end]] of Object.entries(endings).entries()) {
    refs[outcome] = open(`\u001b[2J${outcome}`);
    end(await stage.agent.run(index + 1));
    await rowLike(refs[outcome], { outcome });
  }
  refs.waiting = open('waiting');
  refs.held = open('held', 'hold');
  refs.dropped = open('dropped', 'hold');
  const { requestId } = await rowLike(refs.dropped, { outcome: 'held' });
  await world.api.dropRequest({ path: { id: requestId } });
  await stage.settle();

  const { items, totals } = await report({ since });
  const asks = `${stage.agent.profile} asks: Which currency?`;
  expect(items).toMatchObject([
    { ref: refs.question, outcome: 'question', needs: [{ kind: 'open_question', detail: asks }], costUsd: 0.25 },
    { ref: refs.held, outcome: 'held', needs: [{ kind: 'held_request' }], runs: 0, costUsd: null, unpricedRuns: 0 },
    { ref: refs.failed, outcome: 'failed', summary: 'Hermes failed the run: The disk is full.', needs: [] },
    {
      ref: refs.done,
      summary: `Unverified. ${stage.agent.profile} says: It was a typo.`,
      costUsd: null,
      unpricedRuns: 1,
    },
    { ref: refs.working, outcome: 'working' },
    { ref: refs.waiting, outcome: 'waiting' },
    { ref: refs.dropped, outcome: 'dropped' },
  ]);
  expect(totals).toMatchObject({
    items: 7,
    needingPerson: 2,
    costUsd: 0.25,
    shareMerged: null,
    costPerMergedUsd: null,
  });
  expect(await report({ since, limit: 1 })).toMatchObject({ items: [{ ref: refs.question }], totals: { items: 7 } });

  const { stdout } = await world.product.cli('report', '--since', since, '--limit', '4');
  expect(stdout).toMatch(/^7 items, 2 need you, 1 failed, 1 done in the last \w.*Spent: at least \$0\.25\./);
  expect(stdout).toMatch(/Question .*\$0\.25.*\n.*NEEDS YOU: .*Which currency\?/);
  expect(stdout).toMatch(/Done .* unknown /);
  expect(stdout).toContain('3 more items are not shown.');
  expect(stdout).toMatch(/A route +4 /);
  expect(stdout).not.toMatch(/\$0\.00|rt_/);
  expect(stdout).not.toContain('\u001b');
  const printed = JSON.parse((await world.product.cli('report', '--since', '12h', '--json')).stdout);
  expect(printed.items).toContainEqual(items[0]);

  await world.api.dropRequest({ path: { id: items[5].requestId } });
  (await stage.agent.run(4)).complete();
  await world.api.replyToQuestion({ path: { id: items[0].runId }, body: { answer: 'Euros' } });
  (await stage.agent.run(5)).complete('Done', { costUsd: 0.5 });
  await rowLike(refs.question, { outcome: 'done', needs: [], runs: 2, costUsd: 0.75 });
});

it('has a row for a card and for an item at a gate, and counts the runs that have no item', async () => {
  const since = new Date().toISOString();
  const stage = await world.stage();
  await world.api.createRun({ body: { agentProfile: stage.agent.profile, prompt: 'Tidy up' } });
  (await stage.agent.run()).fail('No broom');
  const { card } = await world.api.createCard({ body: { title: 'Paint', assignee: { agent: stage.agent.profile } } });
  (await stage.agent.run(2)).complete('Painted', { costUsd: 2 });
  await rowLike(card.ref, { title: 'Paint', outcome: 'done', costUsd: 2 });
  const { totals, routes } = await report({ since });
  expect(totals.period).toMatchObject({ runs: 2, withoutItem: 1, failedWithoutItem: 1, costUsd: 2 });
  expect(routes).toMatchObject([{ id: 'manual', name: 'No route', items: 1 }]);

  await world.api.saveWorkflow({ body: { id: 'ship', name: 'Ship', steps: [gateStep('ok')] } });
  await stage.route({ match: labelled('go'), target: { workflowId: 'ship' } });
  const ref = refOf(stage, stage.repo.openIssue({ title: 'Release', labels: ['go'] }));
  const { needs } = await rowLike(ref, { needs: [{ kind: 'gate' }], unpricedRuns: 0 });
  await world.api.approveGate({ path: { id: needs[0].id } });
  await rowLike(ref, { outcome: 'done', needs: [] });
});

it('has one row for an issue that two projects watch', async () => {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), guard: { refire: 'once', markers: false } });
  const issue = stage.repo.openIssue({ title: 'Twice', labels: ['go'] });
  (await stage.agent.run()).complete('One', { costUsd: 1 });
  await stage.runLike({ status: 'completed' });
  await stage.save({ id: 'twin' });
  await eventually(async () =>
    expect((await world.api.getProject({ path: { id: 'twin' } })).project.lastPolledAt).not.toBeNull(),
  );
  await stage.route({ match: labelled('again'), trigger: { type: 'ticket', projectId: 'twin' } });
  await stage.settle();
  issue.addLabel('again');
  await world.api.resync();
  (await stage.agent.run(2)).complete('Two', { costUsd: 2 });
  await rowLike(refOf(stage, issue), { outcome: 'done', runs: 2, costUsd: 3 });
});

it('reads none of the items and runs from before its period', async () => {
  const OLD = 2000;
  const stage = await world.stage();
  await stage.route({ match: labelled('go') });
  stage.repo.openIssue({ title: 'The model for the old ones', labels: ['go'] });
  (await stage.agent.run()).complete('Done');
  const { id } = await stage.runLike({ status: 'completed' });
  await stage.settle();

  const db = world.product.get(Database);
  const rowsRead = async () => {
    const { rows } = await db.one`
      SELECT sum(seq_tup_read + idx_tup_fetch)::integer AS rows FROM pg_stat_xact_user_tables WHERE relname IN ('runs', 'items')`;
    return rows;
  };
  const undo = new Error('The old rows are rolled back.');
  const measured = db.transaction(async () => {
    const { orgId } = await db.one`SELECT org_id FROM runs WHERE id = ${id}`;
    await db.sql`SET LOCAL session_replication_role = replica`;
    await db.sql`
      INSERT INTO items (id, org_id, project_uid, key, watched, snapshot)
      SELECT -n, i.org_id, project_uid, 'old' || n, false, snapshot || jsonb_build_object('ref', 'old/shop#' || n)
      FROM runs JOIN items i ON i.id = item_id, generate_series(1, ${OLD}::integer) n WHERE runs.id = ${id}`;
    await db.sql`
      INSERT INTO runs SELECT old.* FROM runs, generate_series(1, ${OLD}::integer) n, jsonb_populate_record(runs, jsonb_build_object(
        'id', 'old' || n, 'request_id', 'old' || n, 'item_id', -n, 'ended_at', '2020-01-01', 'updated_at', '2020-01-01')) old
      WHERE runs.id = ${id}`;
    await db.sql`ANALYZE runs, items`;
    const before = await rowsRead();
    const { items } = await world.product.get(MorningReports).make(orgId, new Date(Date.now() - HOUR), 200);
    expect(items.map(({ runId }) => runId)).toContain(id);
    const read = (await rowsRead()) - before;
    expect(read).toBeGreaterThan(0);
    expect(read).toBeLessThan(OLD / 2);
    throw undo;
  });
  await expect(measured).rejects.toBe(undo);
});

it('refuses a period or a limit that is too large', async () => {
  const refusal = await world.product.cli('report', '--since', '93d');
  expect(refusal).toMatchObject({ code: 1, stderr: expect.stringContaining('at most 92 days ago') });
  await expect(report({ limit: 10_001 })).rejects.toMatchObject({ status: 400 });
  await expect(report({ since: 'yesterday' })).rejects.toMatchObject({ status: 400 });
});

itWithClock(
  'leaves out what ended before the period, but not what still needs a person or its earlier cost',
  async () => {
    const stage = await world.stage();
    await stage.route({ match: labelled('go') });
    const old = refOf(stage, stage.repo.openIssue({ title: 'Old', labels: ['go'] }));
    (await stage.agent.run()).complete('Done', { costUsd: 1 });
    const asked = refOf(stage, stage.repo.openIssue({ title: 'Asked', labels: ['go'] }));
    (await stage.agent.run(2)).complete('PARALLAX_QUESTION: Why?', { costUsd: 2 });
    const { runId } = await rowLike(asked, { outcome: 'question' });
    await stage.settle();

    await world.product.advance(25 * HOUR);
    expect(await report()).toMatchObject({
      items: [{ ref: asked }],
      totals: { costUsd: 2, period: { costUsd: null } },
    });
    await rowLike(old, { outcome: 'done' }, { since: new Date(Date.now() - 26 * HOUR).toISOString() });
    await world.api.replyToQuestion({ path: { id: runId }, body: { answer: 'Because' } });
    (await stage.agent.run(3)).complete('Done', { costUsd: 4 });
    await rowLike(asked, { outcome: 'done', costUsd: 6 });
    expect((await report()).totals.period).toMatchObject({ runs: 1, costUsd: 4 });
  },
);
