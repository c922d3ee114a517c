import { join } from 'node:path';
import { faultsIn } from '#rules';
import { workConfined } from '../../../../../test/support/confined-workshop.js';
import { commit, failedChecks, until, useWorkshop } from '../../../../../test/support/workshop.js';

const open = useWorkshop();

const onPull = (branches = {}, order = {}) => ({
  key: 'pull',
  pull: 2,
  pullBranches: { head: 'feat', base: 'main', isFork: false, ...branches },
  verify: ['diff'],
  push: true,
  ...order,
});

/** Its author has changed a protected file. */
function openWithPull(fields = {}) {
  const shop = open({ push: true, github: 'acme/shop', ...fields });
  const head = shop.repo.pushFromElsewhere({ 'app.txt': 'feat\n', Makefile: 'all:' }, 'refs/heads/feat');
  shop.repo.remoteGit('update-ref', 'refs/pull/2/head', head);
  return { shop, head };
}

const pathsIn = ({ evidence }) => evidence.diff.files.map(({ path }) => path);
const branchesOf = ({ repo }) => repo.remoteGit('branch', '--format=%(refname:short)').split('\n');

it("adds to a person's branch, and judges only what the run and its fixes added", async () => {
  const { shop, head } = openWithPull();
  shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
  const result = await workConfined(shop, commit('a.txt', 'a'), onPull({}, { verify: ['auto'] }));
  expect([faultsIn(result.evidence), pathsIn(result), branchesOf(shop)]).toEqual([[], ['a.txt'], ['feat', 'main']]);
  expect(result.evidence.lane).toMatchObject({ branch: 'feat', base: head, isPushed: true });
  expect(shop.repo.remoteGit('rev-parse', 'feat', 'feat~')).toBe(`${result.evidence.lane.commit}\n${head}`);

  const fix = await shop.work('true', onPull({}, { isFix: true }));
  expect([failedChecks(fix), pathsIn(fix)]).toEqual([[], ['a.txt']]);
  expect(failedChecks(await shop.work('git commit -q --allow-empty -m Nothing', onPull()))).toEqual(['changed']);
  expect(failedChecks(await shop.work(commit('Makefile', 'mine:'), onPull()))).toEqual(['protected-paths']);
});

it('adds to its own pull request in the lane that opened it', async () => {
  const shop = open({ push: true, github: 'acme/shop' });
  const first = await shop.resultOf('a', commit('a.txt', 'a'), { push: true });
  const result = await workConfined(shop, commit('b.txt', 'b'), onPull({ head: 'parallax/a' }, { key: 'a' }));
  expect([failedChecks(result), pathsIn(result), branchesOf(shop)]).toEqual([[], ['b.txt'], ['main', 'parallax/a']]);
  expect(shop.repo.remoteGit('rev-parse', 'parallax/a~')).toBe(first.commit);
  const again = await shop.work(commit('c.txt', 'c'), { verify: ['diff'], push: true });
  expect([failedChecks(again), pathsIn(again)]).toEqual([[], ['a.txt', 'b.txt', 'c.txt']]);
});

it.each([
  { name: 'rebase', script: 'git rebase -X theirs origin/main', count: '1' },
  { name: 'merge', script: 'git merge --no-edit -X ours origin/main', count: '2' },
])('passes and pushes a $name that resolves a conflict', async ({ script, count }) => {
  const { shop } = openWithPull();
  const main = shop.repo.pushFromElsewhere({ 'app.txt': 'main\n', 'check.sh': 'true' });
  const { evidence } = await workConfined(shop, script, onPull());
  expect([faultsIn(evidence), evidence.unchecked]).toEqual([[], undefined]);
  expect(evidence.lane).toMatchObject({ base: main, commit: shop.repo.remoteGit('rev-parse', 'feat') });
  expect(shop.repo.remoteGit('rev-list', '--count', 'main..feat')).toBe(count);
  expect(failedChecks(await shop.work(commit('a.txt', 'a'), onPull()))).toEqual([]);
});

it('does not push a rebase over a commit that arrives meanwhile, and passes it in the fix, in a shallow clone', async () => {
  const { shop } = openWithPull();
  const main = shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
  shop.configs[0].path = join(shop.repo.folder, 'shallow');
  shop.repo.git('clone', '--template=', '--depth=1', `file://${shop.repo.remote}`, shop.configs[0].path);
  shop.restart();
  const run = shop.start(`git rebase origin/main; echo ran > "$NOTES/ran"; ${until('go')}`, onPull());
  await shop.noted('ran');
  const late = shop.repo.pushOnto('feat', { 'late.txt': 'late' }, 'Late');
  shop.signal('go');
  expect([failedChecks(await run.outcome), shop.repo.remoteGit('rev-parse', 'feat')]).toEqual([['push'], late]);

  expect(failedChecks(await shop.work('git rebase origin/main', onPull({}, { isFix: true })))).toEqual([]);
  expect(shop.repo.remoteGit('rev-parse', 'feat~2')).toBe(main);
  expect(shop.repo.remoteGit('log', '-2', '--format=%s', 'feat')).toBe('Late\nChange from elsewhere');
});

it("sends back a gate that the pull request broke, since it is not the base's fault", async () => {
  const { shop } = openWithPull();
  shop.repo.pushOnto('feat', { 'app.txt': 'broken' });
  const { gates } = (await shop.work(commit('a.txt', 'a'), onPull({}, { verify: ['auto'] }))).evidence;
  expect(gates.map(({ exitCode, failsOnBase }) => [exitCode, failsOnBase])).toEqual([[1, undefined]]);
});

it("refuses a rebase that leaves out the author's commit, or that slips in a protected change", async () => {
  const { shop, head } = openWithPull();
  shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
  const dropped = await shop.work(`git reset -q --hard origin/main; ${commit('a.txt', 'a')}`, onPull());
  expect(failedChecks(dropped)).toContain('descends');
  const slip = 'git rebase origin/main; echo true > check.sh; git commit -qa --amend --no-edit';
  expect(failedChecks(await shop.work(slip, onPull({}, { key: 'other' })))).toEqual(['protected-paths']);
  expect(shop.repo.remoteGit('rev-parse', 'feat')).toBe(head);
});

it.each([
  { branches: { isFork: true }, error: /#2, and cannot. Its branch is in a fork/ },
  { branches: { head: 'main', base: 'feat' }, error: /main, a base branch/ },
  { branches: { base: 'release' }, fields: { base: 'feat' }, error: /feat, a base branch/ },
  { branches: { head: 'gone' }, error: /has no branch gone/ },
  { branches: { head: 'a:b' }, error: /is not known/ },
  { branches: { head: 'namesake', isFork: undefined }, error: /does not hold its commits/ },
  {
    order: { opensPullRequest: true, source: 'acme/shop' },
    fields: { github: undefined },
    error: /"github: acme\/shop"/,
  },
])('fails before the agent with $error', async ({ branches, fields, order, error }) => {
  const { shop } = openWithPull(fields);
  shop.repo.remoteGit('branch', 'namesake', 'main');
  const result = await shop.work('true', onPull(branches, order));
  expect([result, shop.note('prompt')]).toEqual([{ status: 'failed', error: expect.stringMatching(error) }, undefined]);
});

it('says that the pull request is unchanged when the run does not push, and reads its newest head', async () => {
  const { shop } = openWithPull();
  const { evidence } = await shop.work(commit('a.txt', 'a'), onPull({ isFork: true }, { push: undefined }));
  expect(evidence.unchecked).toEqual([expect.stringContaining('The pull request #2 is unchanged')]);
  const newest = shop.repo.pushOnto('feat', { 'more.txt': 'x' });
  expect((await shop.work('git rev-parse HEAD', onPull({}, { push: undefined, readOnly: true }))).output).toBe(newest);
});
