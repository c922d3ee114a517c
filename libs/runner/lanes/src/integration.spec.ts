import { commit, failedChecks, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const BRANCH = 'parallax/integration/main';

const integrate = (shop, lanes, order = {}) =>
  shop.work('touch "$NOTES/ran"', { key: 'merge', integration: { lanes }, ...order });
const statusesIn = ({ evidence }) => evidence.merges.map(({ status }) => status);
const filesOn = (shop) => shop.repo.git('ls-tree', '--name-only', BRANCH).split('\n').join(' ');
const tipsOf = (shop, lanes) => lanes.map(({ branch }) => shop.repo.git('rev-parse', branch));

it('merges lanes in order with the gates after each, pushes, and runs no agent', async () => {
  const shop = open({ push: true, gates: { list: 'echo *.txt' } });
  const a = await shop.resultOf('a', commit('a.txt', 'a'));
  const lanes = [a, await shop.resultOf('b', commit('b.txt', 'b'))];
  lanes.push(await shop.resultOf('c', commit('c.txt', 'c'), { parents: [a] }));
  const { status, output, evidence } = await integrate(shop, lanes, { push: true });
  expect([status, output, shop.note('ran')]).toEqual(['completed', expect.stringMatching(/3 merged/), undefined]);
  expect(evidence).toMatchObject({
    lane: { branch: BRANCH, base: a.base, commit: shop.repo.remoteGit('rev-parse', BRANCH), isPushed: true },
    diff: { filesChanged: 3 },
    checks: [{ name: 'integration', passed: true }],
    gates: [{ output: 'a.txt app.txt b.txt c.txt' }],
    merges: ['a.txt app.txt', 'a.txt app.txt b.txt', 'a.txt app.txt b.txt c.txt'].map((listing) => ({
      status: 'merged',
      wasRebased: false,
      gates: [{ output: listing }],
    })),
  });
  expect(evidence.commits.map(({ sha }) => sha)).toEqual(expect.arrayContaining(lanes.map((lane) => lane.commit)));
});

it('rebases copies of stale lanes, knows them again, and takes only what is new', async () => {
  const lines = (...changed) => ['1', '2', '3', '4', '5'].map((n) => (changed.includes(n) ? `${n}!` : n)).join('\n');
  const shop = open({ gates: {} }, { 'app.txt': `${lines()}\n` });
  const a = await shop.resultOf('a', commit('app.txt', lines('1')));
  const child = await shop.resultOf('child', commit('app.txt', lines('1').replace('1!', '1?')), { parents: [a] });
  // Near enough to change the patch's context, so that the copies' patches differ from the lanes'.
  shop.repo.pushFromElsewhere({ 'app.txt': `${lines('4')}\n` });
  const first = await integrate(shop, [a, child]);
  expect(first.evidence.merges).toMatchObject([a, child].map(() => ({ status: 'merged', wasRebased: true })));
  expect(tipsOf(shop, [a, child])).toEqual([a.commit, child.commit]);

  const again = await integrate(shop, [a, child]);
  expect([statusesIn(again), again.evidence.lane]).toEqual([['already_merged', 'already_merged'], first.evidence.lane]);

  const base = shop.repo.pushFromElsewhere({ 'new.txt': 'x' });
  const longer = { ...a, commit: shop.repo.commit({ 'more.txt': 'x' }, 'More', shop.folderOf('a')) };
  await shop.cleanUp();
  const later = await integrate(shop, [longer]);
  expect([statusesIn(later), later.evidence.lane.base]).toEqual([['merged'], base]);
  expect([filesOn(shop), shop.repo.git('show', `${BRANCH}:app.txt`)]).toEqual([
    'app.txt more.txt new.txt',
    '1?\n2\n3\n4!\n5',
  ]);
});

it.each([
  { status: 'conflict', second: commit('a.txt', 'other'), conflicts: ['a.txt'] },
  { status: 'gates_failed', second: commit('b.txt', 'b'), conflicts: [] },
])('stops at $status with nothing lost', async ({ status, second, conflicts }) => {
  const shop = open({ push: true, gates: { apart: 'test ! -e a.txt || test ! -e b.txt' } });
  const lanes = [];
  for (const [key, script] of Object.entries({ a: commit('a.txt', 'a'), b: second, c: commit('c.txt', 'c') }))
    lanes.push(await shop.resultOf(key, script));
  const before = shop.repo.snapshot();
  const result = await integrate(shop, lanes, { push: true });
  expect(result.evidence.merges).toMatchObject([
    { status: 'merged' },
    { status, conflicts },
    { status: 'not_reached' },
  ]);
  expect([failedChecks(result), result.evidence.lane.isPushed]).toEqual([['integration'], false]);
  expect([filesOn(shop), shop.repo.snapshot()]).toEqual(['a.txt app.txt check.sh', before]);
  expect(tipsOf(shop, lanes)).toEqual(lanes.map((lane) => lane.commit));
});

it('stops when the base conflicts with the branch, and refuses a branch that is checked out', async () => {
  const shop = open();
  const a = await shop.resultOf('a', commit('app.txt', 'a'));
  const { commit: tip } = (await integrate(shop, [a])).evidence.lane;
  shop.repo.pushFromElsewhere({ 'app.txt': 'theirs' });
  const stopped = await integrate(shop, [a]);
  expect([stopped.output, statusesIn(stopped)]).toEqual([expect.stringMatching(/of main conflict/), ['not_reached']]);

  shop.repo.git('checkout', BRANCH);
  expect(await integrate(shop, [a])).toEqual({ status: 'failed', error: expect.stringMatching(/is checked out in/) });
  expect(shop.repo.git('rev-parse', BRANCH)).toBe(tip);
});
