// Hermes pushes for itself, so these need no git.
import { LinearSimulator } from '#simulators';
import { DIRECT_CLIENT } from '#sources/port';
import { eventually } from '../support/eventually.js';
import { itWithClock } from '../support/in-process.js';
import { labelAdded, latch, Stage, useWorld } from '../support/world.js';
import { FollowedShop } from './followed-shop.js';

const world = useWorld();
const containing = (text) => expect.stringContaining(text);
const simulated = (project = {}) => FollowedShop.simulated(world, { realGit: false, project });

/** The agent's nth run opens a pull request with these files, and cites it. */
async function cite(shop, files, nth = 1) {
  const run = await shop.agent.run(nth);
  const pull = shop.repo.openPull({ title: 'By Hermes', files, by: shop.agent.login });
  run.complete(`Opened PR ${shop.slug}#${pull.number}.`);
  return Object.assign(pull, { ref: `${shop.slug}#${pull.number}` });
}

async function handedOver(follow, project = {}) {
  const shop = await simulated(project);
  await shop.follow(follow, { type: 'pr_event', match: labelAdded('follow'), prompt: 'Keep it tidy.' });
  const handOver = (fields) => {
    const pull = shop.repo.openPull({ title: 'Mine', by: 'ada', ...fields });
    pull.addLabel('follow', 'ada');
    return Object.assign(pull, { ref: `${shop.slug}#${pull.number}` });
  };
  return { shop, handOver };
}

it('starts no agent for a flake or a red base, and updates the branch once the base is mended', async () => {
  const { shop, handOver } = await handedOver({});
  const flaky = handOver({ files: { 'ci.txt': 'flaky' } });
  await shop.pullLike(flaky.ref, { need: 'review', rounds: 0, flakes: [{ check: 'test', sha: flaky.headSha }] });
  // Left open, it would conflict with the red base, and rightly get a round.
  flaky.close('ada');

  await shop.forge.push('main', { 'ci.txt': 'red' }, { by: 'ada' });
  const victim = handOver({ files: { 'new.txt': 'new' } });
  const { headSha } = await shop.pullLike(victim.ref, { need: 'red-base', reason: containing('main fails test too') });
  const mended = await shop.forge.push('main', { 'ci.txt': null }, { by: 'ada' });
  const updated = await shop.pullLike(victim.ref, { need: 'review', rounds: 0, flakes: [] });
  expect(shop.repo.git.commit(updated.headSha).parents).toEqual([headSha, mended]);
  expect(shop.agent.runs()).toEqual([]);
});

it('follows what Hermes opened for a Linear ticket in the same session, holds a skipped test, and finishes the ticket', async () => {
  const linear = await LinearSimulator.start();
  onTestFinished(() => linear.close());
  const shop = await simulated();
  const team = linear.addTeam('ENG');
  const filters = { team: 'ENG', repository: shop.slug };
  await world.api.saveProject({
    body: {
      id: 'eng',
      provider: 'linear',
      apiUrl: linear.url,
      token: linear.maintainer.token,
      filters,
      pollSeconds: 3600,
    },
  });
  const tickets = new Stage(world, 'eng');
  await tickets.polledAfter();
  await shop.follow({ merge: 'green' }, { projectId: 'eng', execution: { verify: ['auto'] } });
  const ticket = team.openIssue({ title: 'Gift cards', labels: ['go'] });
  await tickets.poll();
  const pull = await cite(shop, { 'ci.txt': 'red' });

  const round = await shop.agent.run(2);
  expect(round.prompt).toMatch(/^Repair the pull request[^]*Expected 3, and got 4/);
  expect(round.sessionId).toBe(shop.agent.runs()[0].sessionId);
  pull.push(shop.agent.login, { 'ci.txt': 'green', 'cart.test.js': '// expect(total).toBe(3);\n' });
  await shop.forge.push('main', { 'other.txt': 'other' }, { by: 'ada' });
  round.complete('Mended.');
  const held = await shop.pullLike(ticket.identifier, { need: 'weakened-tests', reason: containing('cart.test.js') });
  await world.api.resumePullRequest({ path: { id: held.id }, body: { headSha: held.headSha, need: held.need } });

  // Without gates, the checks have to pass on a head that has the newest base.
  const merged = await shop.pullLike(ticket.identifier, { state: 'merged', rounds: 1, itemRef: ticket.identifier });
  expect(shop.repo.git.commit(merged.headSha).parents[0]).toBe(held.headSha);
  await eventually(() => expect(ticket.state).toBe('Done'));
});

it('asks a person when the rounds are spent, gives more when told to go on, and stops when told to', async () => {
  const shop = await simulated();
  await shop.follow({ maxRounds: 1 }, { type: 'comment', match: { command: '/follow' }, prompt: 'Keep it tidy.' });
  const pull = shop.repo.openPull({ title: 'Mine', files: { 'ci.txt': 'red' }, by: 'ada' });
  const ref = `${shop.slug}#${pull.number}`;
  pull.comment('/follow', 'ada');
  const round = await shop.agent.run();
  expect(round.prompt).toContain('Keep it tidy.');
  pull.push(shop.agent.login, { 'try.txt': 'once' });
  round.complete('Tried.');

  const { id, headSha } = await shop.pullLike(ref, { need: 'rounds-spent', rounds: 1 });
  await world.api.resumePullRequest({ path: { id }, body: { headSha } });
  await shop.agent.run(2);
  expect((await world.product.cli('prs', 'stop', ref)).stdout).toContain('stopped following it');
  await shop.runLike({ status: 'canceled', error: containing('no longer followed') }, 3);
  await shop.statusLike(pull, /no longer follows[^]*stopped following it/);
  await expect(world.api.resumePullRequest({ path: { id }, body: { headSha } })).rejects.toMatchObject({
    code: 'not_held',
  });
  expect(pull.state).toBe('open');
});

it("holds a stranger's commit wherever it is in the branch, and says that a fork cannot be repaired", async () => {
  const { shop, handOver } = await handedOver({ merge: 'approved' });
  const pull = handOver({ files: { 'new.txt': 'new' } });
  await shop.pullLike(pull.ref, { need: 'review' });
  const foreign = pull.push('eve', { 'evil.txt': 'evil' });
  const headSha = pull.push('ada', { 'good.txt': 'good' });
  await shop.review(pull, { verdict: 'approved' });
  await shop.pullLike(pull.ref, {
    headSha,
    need: 'stranger-pushed',
    reason: containing(`eve pushed ${foreign.slice(0, 10)}`),
  });

  const fork = handOver({ files: { 'ci.txt': 'red' }, isFork: true, by: 'bob' });
  await shop.pullLike(fork.ref, {
    need: 'cannot-push',
    canResume: false,
    reason: containing('in a fork, which Parallax may not push to'),
  });
  expect([pull.state, shop.agent.runs()]).toEqual(['open', []]);
});

it('steps past a refused merge, stops when the base turns red on its commit, and opens one revert', async () => {
  const { shop, handOver } = await handedOver({ merge: 'green' });
  const { repo } = shop;
  repo.ci.addJob('deploy', ({ branch, read }) => ({
    conclusion: branch === 'main' && read('bad.txt') ? 'failure' : 'success',
  }));
  world.github.faults.add({
    method: 'PUT',
    path: '/pulls/1/merge',
    status: 405,
    body: { message: 'A rule forbids it.' },
    times: Infinity,
  });
  const refused = handOver({ files: { 'refused.txt': 'x' } });
  await shop.pullLike(refused.ref, { need: 'merge-refused', reason: containing('A rule forbids it.') });

  const bad = handOver({ files: { 'bad.txt': 'x' } });
  const { id, headSha } = await shop.pullLike(bad.ref, {
    state: 'merged',
    need: 'broke-base',
    canRevert: true,
    reason: containing('deploy'),
  });
  const next = handOver({ files: { 'next.txt': 'x' } });
  await shop.pullLike(next.ref, { state: 'open', waitingFor: containing(`turned red on the merge of ${bad.ref}`) });
  expect(repo.git.tip(bad.head)).toBe(headSha);

  for (let asked = 0; asked < 2; asked++) await world.api.revertPullRequest({ path: { id }, body: { headSha } });
  await shop.pullLike(bad.ref, { revertUrl: containing('/pull/4'), canRevert: false });
  repo.pull(4).merge('ada');
  await shop.pullLike(next.ref, { state: 'merged' });
  await shop.pullLike(bad.ref, { need: null });
  expect(repo.items).toHaveLength(4);
});

it("goes through the forge's merge queue", async () => {
  const { shop, handOver } = await handedOver({ merge: 'green' });
  shop.repo.protect('main', { checks: ['test'], mergeQueue: true });
  const queueChecks = latch();
  shop.repo.ci.addJob('test', async ({ branch }) => {
    if (branch.startsWith('gh-readonly-queue/')) await queueChecks.opened;
    return { conclusion: 'success' };
  });
  const pull = handOver({ files: { 'new.txt': 'new' } });
  await shop.pullLike(pull.ref, { state: 'open', waitingFor: 'It is in the merge queue of main.' });
  queueChecks.open();
  await shop.pullLike(pull.ref, { state: 'merged', mergedBy: 'parallax' });
});

it('merges neither for an issue whose close no poll has seen, nor at a head that was pushed after the decision', async () => {
  const shop = await simulated();
  await shop.follow({ merge: 'approved' });
  const issues = [1, 2].map(() => shop.repo.openIssue({ title: 'Work', labels: ['go'] }));
  const pulls = [await cite(shop, { 'a.txt': 'a' }), await cite(shop, { 'b.txt': 'b' }, 2)];
  for (const { ref } of pulls) await shop.pullLike(ref, { need: 'review' });
  await shop.settle();
  const { itemRef } = await shop.pullLike(pulls[0].ref, {});
  const closed = issues.find(({ number }) => itemRef.endsWith(`#${number}`));

  const hooks = shop.repo.webhooks.splice(0);
  closed.close('ada');
  shop.repo.webhooks.push(...hooks);
  await shop.review(pulls[0], { verdict: 'approved' });
  await shop.pullLike(pulls[0].ref, { state: 'stopped', reason: containing(`${itemRef} was closed`) });

  const { opened, open } = latch();
  const merge = world.github.faults.add({ method: 'PUT', path: '/merge', holdRequest: opened });
  await shop.review(pulls[1], { verdict: 'approved' });
  await eventually(() => expect(merge.hits).toBe(1));
  const headSha = pulls[1].push('ada', { 'late.txt': 'late' });
  open();
  await shop.pullLike(pulls[1].ref, { headSha, need: 'review' });
  expect(pulls.map(({ state }) => state)).toEqual(['open', 'open']);
});

itWithClock('merges nothing while its route is paused', async () => {
  const { shop, handOver } = await handedOver({ merge: 'approved' });
  const pull = handOver({ files: { 'new.txt': 'new' } });
  const { routeId } = await shop.pullLike(pull.ref, { need: 'review' });
  await world.api.pause({ body: { routeId } });
  await shop.review(pull, { verdict: 'approved' });
  await shop.pullLike(pull.ref, { state: 'open', waitingFor: containing('paused the route') });
  await world.api.resume({ body: { routeId } });
  await world.product.advance(11_000);
  await shop.pullLike(pull.ref, { state: 'merged' });
});

itWithClock(
  "follows 200 quiet pull requests on less than a tenth of the hour's quota, though their base moves",
  async () => {
    const { github, product } = world;
    const { shop, handOver } = await handedOver({}, { pollSeconds: 30 });
    const others = Array.from({ length: 199 }, (_, index) =>
      shop.repo.openPull({ title: 'Quiet', files: { [`${index}.txt`]: 'x' } }),
    );
    const first = handOver({ files: { 'first.txt': 'x' } });
    await shop.poll();
    const { id } = await shop.pullLike(first.ref, { need: 'review' });
    await shop.statusLike(first, /Waiting for a person to review/);
    for (let poll = 0; poll < 3; poll++) await product.advance(31_000);

    // Handing all of them over would take minutes, so the rest get a copy of the first one's row.
    const summaries = await shop.forge.connect(DIRECT_CLIENT).forge.summaries(others.map(({ number }) => number));
    const copies = JSON.stringify([...summaries].map(([number, { fingerprint }]) => ({ number, fingerprint })));
    await product.sql`
    INSERT INTO pull_requests SELECT (jsonb_populate_record(p, jsonb_build_object('id', 'pr_' || c.number, 'number', c.number,
      'place', p.place + c.number, 'memory', jsonb_set(p.memory, '{lastLook,fingerprint}', to_jsonb(c.fingerprint))))).*
    FROM pull_requests p, jsonb_to_recordset(${copies}::jsonb) c (number integer, fingerprint text) WHERE p.id = ${id}`;

    const before = { points: github.pointsUsed, requests: github.quotaUsed, time: Date.now() };
    for (let poll = 0; poll < 10; poll++) {
      if (poll === 4) await shop.forge.push('main', { 'moved.txt': 'x' }, { by: 'ada' });
      await product.advance(30_100);
    }
    const anHour = 3_600_000 / (Date.now() - before.time);
    const points = github.pointsUsed - before.points;
    expect(points).toBeGreaterThanOrEqual(3 * 9);
    expect(points * anHour).toBeLessThan(500);
    expect((github.quotaUsed - before.requests) * anHour).toBeLessThan(500);

    // A poll alone, with no delivery, finds the one that has changed.
    others[150].close();
    await product.advance(30_100);
    await eventually(async () =>
      expect((await shop.detailOf({ id: `pr_${others[150].number}` })).pullRequest.state).toBe('closed'),
    );
  },
);
