import { join } from 'node:path';
import { faultsIn } from '#rules';
import { workConfined } from '../../../../../test/support/confined-workshop.js';
import { commit, failedChecks, until, useWorkshop } from '../../../../../test/support/workshop.js';

const open = useWorkshop();
const PUSH = { verify: ['diff'], push: true };
const BRANCH = 'parallax/a';

/** A lane whose first round is pushed. */
async function pushed() {
  const shop = open({ push: true });
  await shop.work(commit('a.txt', 'a'), PUSH);
  return shop;
}

const subjects = ({ repo }, branch = BRANCH) => repo.remoteGit('log', '--format=%s', `main..${branch}`).split('\n');
const holds = ({ repo }, id) => repo.remoteGit('rev-list', BRANCH).includes(id);
const adviceIn = (shop) => /: (git (?:merge|reset) .*)/.exec(shop.note('prompt'))[1];

function expectPushed(shop, { evidence, error }) {
  expect([error, evidence && faultsIn(evidence)]).toEqual([undefined, []]);
  expect(evidence.lane).toMatchObject({ isPushed: true, commit: shop.repo.remoteGit('rev-parse', BRANCH) });
}

function rewrite({ repo }, ...args) {
  repo.asColleague(BRANCH, (git) => (git(...args), git('push', '--force', 'origin', 'HEAD')));
}

it("starts the agent on a reviewer's commit, which may change a protected file, and keeps it when the base moves", async () => {
  const shop = await pushed();
  const theirs = shop.repo.pushOnto(BRANCH, { 'review.txt': 'theirs', Makefile: 'all:' });
  shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
  const result = await workConfined(shop, `cat review.txt new.txt; ${commit('b.txt', 'b')}`, PUSH);
  expectPushed(shop, result);
  expect([result.output, holds(shop, theirs)]).toEqual(['theirsnew', true]);
  expect(failedChecks(await shop.work(commit('Makefile', 'mine:'), PUSH))).toEqual(['protected-paths']);
});

it('leaves a commit that arrives in mid-run, and has the next round put the unpushed work on it', async () => {
  const shop = await pushed();
  // The lane is rebased, so it no longer holds what the colleague builds on.
  shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
  const run = shop.start(`echo ran > "$NOTES/ran"; ${until('go')}; ${commit('a.txt', 'again')}`, PUSH);
  await shop.noted('ran');
  const theirs = shop.repo.pushOnto(BRANCH, { 'review.txt': 'theirs' });
  shop.signal('go');
  expect((await run.outcome).evidence.checks.at(-1)).toMatchObject({ name: 'push', passed: false, isFinal: false });
  expect(shop.repo.remoteGit('rev-parse', BRANCH)).toBe(theirs);

  expectPushed(shop, await shop.work('true', PUSH));
  expect([holds(shop, theirs), shop.repo.remoteGit('show', `${BRANCH}:a.txt`)]).toEqual([true, 'again']);
  expect(subjects(shop).filter((subject) => subject === 'Write a.txt')).toHaveLength(2);
});

it.each([
  { name: 'conflicts', work: commit('a.txt', 'mine'), finish: '-X ours' },
  { name: 'is not committed', work: 'echo draft > draft.txt', finish: `-q; ${commit('b.txt', 'b')}` },
])(
  'has the agent take the commits in when its own work $name, and pushes nothing until then',
  async ({ work, finish }) => {
    const shop = await pushed();
    await shop.work(work);
    const theirs = shop.repo.pushOnto(BRANCH, { 'a.txt': 'theirs' });
    const idle = await shop.work('true', { push: true });
    expect(faultsIn(idle.evidence)).toEqual([expect.stringContaining(`git merge ${theirs}`)]);
    expectPushed(shop, await shop.work(`${adviceIn(shop)} --no-edit ${finish}`, PUSH));
    expect(holds(shop, theirs)).toBe(true);
  },
);

it.each([
  { name: 'drops', script: `git reset -q --hard HEAD~; ${commit('b.txt', 'b')}` },
  { name: 'amends', script: 'echo mine > review.txt; git commit -qa --amend --no-edit' },
])("refuses a rewrite that $name a person's commit", async ({ script }) => {
  const shop = await pushed();
  const theirs = shop.repo.pushOnto(BRANCH, { 'review.txt': 'theirs' });
  const { evidence } = await shop.work(script, PUSH);
  expect(faultsIn(evidence)).toEqual([expect.stringMatching(`others pushed to ${BRANCH}: ${theirs.slice(0, 7)}`)]);
  expect(shop.repo.remoteGit('rev-parse', BRANCH)).toBe(theirs);
});

it('follows a force-push with the unpushed work, and does not bring back what it removed', async () => {
  const shop = await pushed();
  await shop.work(commit('unwanted.txt', 'x'), PUSH);
  await shop.work(commit('unpushed.txt', 'x'));
  rewrite(shop, 'reset', '--hard', 'HEAD~');
  expectPushed(shop, await shop.work('true', PUSH));
  expect(subjects(shop)).toEqual(['Write unpushed.txt', 'Write a.txt']);

  await shop.work('echo draft > draft.txt');
  rewrite(shop, 'reset', '--hard', 'HEAD~');
  const careless = await shop.work(commit('b.txt', 'b'), PUSH);
  expect(faultsIn(careless.evidence)).toEqual([expect.stringContaining('commits that somebody removed')]);
  expectPushed(shop, await shop.work('true', PUSH));
  expect(subjects(shop)).toEqual(['Write b.txt', 'Write a.txt']);
});

it('pushes a deleted branch anew, and starts afresh from one that was squashed into the base', async () => {
  const shop = await pushed();
  shop.repo.remoteGit('branch', '-D', BRANCH);
  expectPushed(shop, await shop.work(commit('b.txt', 'b'), PUSH));
  shop.repo.pushFromElsewhere({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  await shop.cleanUp();
  expectPushed(shop, await shop.work(commit('c.txt', 'c'), PUSH));
  expect(subjects(shop)).toEqual(['Write c.txt']);
});

it.each([['--no-tags'], ['--depth=1'], ['--filter=blob:none']])(
  'goes on from the remote on another runner, whose clone was made with %s',
  async (option) => {
    const shop = await pushed();
    const first = shop.repo.remoteGit('rev-parse', BRANCH);
    shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
    shop.repo.remoteGit('config', 'uploadpack.allowFilter', 'true');
    shop.configs[0].path = join(shop.repo.folder, 'other');
    shop.repo.git('clone', '--template=', option, `file://${shop.repo.remote}`, shop.configs[0].path);
    shop.dataDir = join(shop.repo.folder, 'other-data');
    shop.restart();
    const result = await shop.work(`cat a.txt; ${commit('b.txt', 'b')}`, PUSH);
    expectPushed(shop, result);
    expect([result.output, holds(shop, first), result.evidence.diff.filesChanged]).toEqual(['a', true, 2]);
    shop.repo.asColleague(BRANCH, (git) => git('fsck', '--full'));
  },
);

it('merges what a person pushed to an integration branch', async () => {
  const shop = open({ push: true });
  const integrate = async (key) => {
    const lanes = [await shop.resultOf(key, commit(`${key}.txt`, key))];
    return shop.work('true', { key: 'integration', push: true, integration: { lanes } });
  };
  await integrate('a');
  const theirs = shop.repo.pushOnto('parallax/integration/main', { 'review.txt': 'theirs' });
  expect((await integrate('b')).evidence.lane.isPushed).toBe(true);
  expect(shop.repo.remoteGit('rev-list', 'parallax/integration/main')).toContain(theirs);
});
