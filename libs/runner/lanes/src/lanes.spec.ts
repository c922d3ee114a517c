import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../../../test/support/files.js';
import { gitIn } from '../../../../test/support/git-repository.js';
import { commit, failedChecks, reasonOf, until, useWorkshop } from '../../../../test/support/workshop.js';
import { listLanes } from './upkeep/survey.js';

const open = useWorkshop();
const DIFF = { verify: ['diff'] };
const RAN = 'echo ran > "$NOTES/ran"';

const failure = (pattern) => ({ status: 'failed', error: expect.stringMatching(pattern) });
const pathsIn = ({ evidence }) => evidence.diff.files.map(({ path }) => path);

describe('choosing the repository', () => {
  it.each([
    { order: { repository: 'blog' }, error: /has no repository "blog". It has: shop/ },
    { order: { source: 'acme/blog' }, error: /has no repository acme\/blog. It has: shop/ },
    { order: { verify: ['gate:lint'] }, error: /no gate lint. It has: test/ },
    { order: { verify: ['gates'] }, fields: { gates: undefined }, error: /has none/ },
    { order: { push: true }, error: /does not allow/ },
    { order: { pull: 7 }, error: /pull request #7/ },
    { fields: { base: 'gone' }, error: /no branch "gone"/ },
    { fields: { remote: 'upstream' }, error: /no remote "upstream"/ },
    { fields: { path: '/no/such/folder' }, error: /no such folder/ },
    { order: DIFF, agent: { repositories: undefined }, error: /needs a lane/ },
  ])('fails up front with $error', async ({ order, fields, agent, error }) => {
    const shop = open({ github: 'acme/shop', ...fields });
    expect([await shop.work(RAN, order, agent), shop.note('ran')]).toEqual([failure(error), undefined]);
  });

  it("takes the item's among several, and does without a lane where it may", async () => {
    const shop = open({ github: 'acme/shop' });
    shop.lanes.configure([shop.repo.config({ name: 'broken', path: shop.notes }), ...shop.configs]);
    const both = { repositories: ['broken', 'shop'] };
    expect((await shop.work('true', { source: 'Acme/Shop' }, both)).evidence.lane.repository).toBe('shop');
    expect(await shop.work('true', {}, both)).toEqual(failure(/several repositories: broken, shop/));
    const plain = { status: 'completed', output: shop.notes };
    const inherited = { repository: 'blog', isOptional: true };
    expect(await shop.work('pwd', { ...inherited, readOnly: true })).toEqual(plain);
    expect(await shop.work('pwd', inherited)).toEqual(failure(/no repository "blog"/));
    expect(await shop.work('pwd', { verify: ['auto'] }, { repositories: undefined })).toEqual(plain);
    expect((await shop.work('true', null)).evidence.lane.branch).toMatch(/^parallax\/run-pxr_/);
  });
});

describe('a lane', () => {
  it("runs beside another, from the fresh base, and leaves the user's checkout alone", async () => {
    const shop = open();
    const base = shop.repo.pushFromElsewhere({ 'new.txt': 'x' });
    shop.repo.commit({ 'unpushed.txt': 'x' });
    writeFiles(shop.repo.path, { 'app.txt': 'half done', 'draft.txt': 'x' });
    const before = shop.repo.snapshot();
    const script = (key, other) => `touch "$NOTES/${key}"; ${until(other)}; ${commit(`${key}.txt`, key)}`;
    const [a, b] = await Promise.all([
      shop.work(script('a', 'b'), { key: 'a', verify: ['auto'] }),
      shop.work(script('b', 'a'), { key: 'b', verify: ['auto'] }),
    ]);
    expect([a, b].map(pathsIn)).toEqual([['a.txt'], ['b.txt']]);
    expect([a, b].flatMap(failedChecks)).toEqual([]);
    expect([a.evidence.lane.base, b.evidence.lane.base, shop.repo.snapshot()]).toEqual([base, base, before]);
  });

  it('is shared in turns by runs with one key', async () => {
    const shop = open();
    const first = shop.start(`${RAN}; ${until('go')}; ${commit('a.txt', 'a')}`);
    await shop.noted('ran');
    const [second, third] = [shop.start(commit('b.txt', 'b')), shop.start(commit('c.txt', 'c'))];
    for (const run of [second, third]) await reasonOf(run, `in use by ${first.request.runId}`);
    third.cancel();
    expect(await third.outcome).toEqual({ status: 'canceled' });
    shop.signal('go');
    expect(pathsIn(await second.outcome)).toEqual(['a.txt', 'b.txt']);
  });

  it('waits for a remote that is away, and can be canceled meanwhile', async () => {
    const shop = open();
    renameSync(shop.repo.remote, `${shop.repo.remote}.away`);
    const [patient, hasty] = [shop.start('true'), shop.start('true', { key: 'b' })];
    for (const run of [patient, hasty]) await reasonOf(run, /remote "origin" of "shop" cannot be read/);
    expect([patient.progress.status, patient.checkpoint]).toEqual(['queued', null]);
    hasty.cancel();
    expect(await hasty.outcome).toEqual({ status: 'canceled' });
    renameSync(`${shop.repo.remote}.away`, shop.repo.remote);
    expect(await patient.outcome).toMatchObject({ status: 'completed' });
  });

  it("starts from a pull request's head, or from the checkout's branch when there is no remote", async () => {
    const shop = open();
    const head = shop.repo.pushFromElsewhere({ 'pr.txt': 'x' }, 'refs/pull/7/head');
    expect((await shop.work('git rev-parse HEAD', { pull: 7 })).output).toBe(head);
    shop.repo.git('remote', 'remove', 'origin');
    shop.repo.git('checkout', '-b', 'trunk');
    const base = shop.repo.commit({ 'local.txt': 'x' });
    expect((await shop.work('true')).evidence.lane).toMatchObject({ base, baseBranch: 'trunk' });
  });

  it("never takes over the user's branch, and commits under the user's name if there is one", async () => {
    const shop = open();
    shop.repo.git('branch', 'parallax/a');
    expect(await shop.work(RAN)).toEqual(failure(/parallax\/a that Parallax did not make/));
    shop.repo.git('config', 'user.name', 'Grace');
    const { output } = await shop.work(`${commit('a.txt', 'a')}; git log -1 --format='%an %ae'`, { key: 'b' });
    expect(output).toMatch(/^Grace \S+@/);
    expect(shop.repo.git('branch', '--list', 'parallax/a')).toContain('parallax/a');
  });

  it('is only copied for a read-only run', async () => {
    const shop = open();
    const vandal = `cat app.txt; ${commit('app.txt', 'scribble')}`;
    expect((await shop.work(vandal, { readOnly: true })).output).toBe('one');
    const { commit: tip } = await shop.resultOf('a', commit('app.txt', 'two'));
    expect(await shop.work(vandal, { readOnly: true })).toMatchObject({
      output: 'two',
      evidence: { lane: { branch: null, commit: tip } },
    });
    expect([shop.repo.git('rev-parse', 'parallax/a'), readdirSync(join(shop.dataDir, 'checkouts'))]).toEqual([tip, []]);
  });

  it.each([
    {
      name: 'half made',
      harm: (folder) => (rmSync(join(folder, 'app.txt')), writeFiles(`${folder}/..`, { 'a.unfinished': '' })),
    },
    {
      name: 'so little made that no fetch works',
      harm: (folder, { repo }) => {
        repo.pushFromElsewhere({ 'new.txt': 'x' });
        rmSync(folder, { recursive: true });
        repo.git('worktree', 'add', '--detach', folder);
        writeFiles(repo.path, {
          '.git/worktrees/a/HEAD': `${'0'.repeat(40)}\n`,
          '.git/worktrees/a/locked': 'initializing',
        });
        writeFiles(`${folder}/..`, { 'a.unfinished': 'pxr_dead' });
      },
    },
    { name: 'deleted', harm: (folder) => rmSync(folder, { recursive: true }) },
    { name: 'cut off from its repository', harm: (folder) => rmSync(join(folder, '.git'), { recursive: true }) },
  ])('is mended when its folder is $name', async ({ harm }) => {
    const shop = open();
    await shop.work(commit('a.txt', 'a'));
    harm(shop.folderOf('a'), shop);
    const result = await shop.work(commit('b.txt', 'b'), DIFF);
    expect([pathsIn(result), failedChecks(result)]).toEqual([['a.txt', 'b.txt'], []]);
  });
});

describe('a child', () => {
  it("starts at its parent's very commit, and at a merge of several parents and a newer base", async () => {
    const shop = open();
    const a = await shop.resultOf('a', commit('a.txt', 'a'));
    expect(await shop.resultOf('child', commit('c.txt', 'c'), { parents: [a] })).toMatchObject({ base: a.commit });

    shop.repo.pushFromElsewhere({ 'new.txt': 'x' });
    const remote = { ref: 'far', branch: 'parallax/far', base: a.base };
    const far = { ...remote, commit: shop.repo.pushFromElsewhere({ 'far.txt': 'x' }, 'refs/heads/parallax/far') };
    const order = { key: 'child', parents: [a, far], ...DIFF };
    const result = await shop.work('echo *.txt', order);
    expect([result.output, pathsIn(result)]).toEqual(['a.txt app.txt c.txt far.txt new.txt', ['c.txt']]);
    expect((await shop.work('true', order)).evidence.lane).toEqual(result.evidence.lane);
  });

  it('fails on a parent that conflicts or cannot be had, but not on one that was squashed and built upon', async () => {
    const shop = open();
    const [a, b] = [await shop.resultOf('a', commit('app.txt', 'a')), await shop.resultOf('b', commit('app.txt', 'b'))];
    const child = (...parents) => shop.work('cat app.txt', { key: 'child', parents });
    expect(await child(a, b)).toEqual(failure(/board#b .* conflicts .* in: app\.txt/));
    expect(await child({ ...a, branch: '--help:*', commit: '1'.repeat(40) })).toEqual(failure(/board#a.* is neither/));
    for (const line of ['a\n', 'later\n']) shop.repo.pushFromElsewhere({ 'app.txt': line });
    expect((await child(a)).output).toBe('later');
  });
});

describe('a stale base', () => {
  it('is rebuilt under a lane without work, and rebased under one with commits', async () => {
    const shop = open();
    await shop.work('touch draft');
    rmSync(join(shop.folderOf('a'), 'draft'));
    const first = shop.repo.pushFromElsewhere({ 'new.txt': '1' });
    expect((await shop.work(`git rev-parse HEAD; ${commit('a.txt', 'a')}`)).output).toBe(first);

    shop.repo.git('config', 'rebase.updateRefs', 'true');
    shop.repo.git('branch', 'mine', 'parallax/a');
    const before = shop.repo.snapshot();
    const base = shop.repo.pushFromElsewhere({ 'new.txt': '2' });
    const result = await shop.work('cat new.txt', DIFF);
    expect(result).toMatchObject({ output: '2', evidence: { lane: { base }, commits: [{ subject: 'Write a.txt' }] } });
    expect([failedChecks(result), shop.repo.snapshot()]).toEqual([[], before]);
  });

  it('is left to the agent on a conflict, and fails the checks until it has rebased', async () => {
    const shop = open();
    const old = await shop.resultOf('a', commit('app.txt', 'mine'));
    const base = shop.repo.pushFromElsewhere({ 'app.txt': 'theirs\n' });
    const idle = await shop.work('true', DIFF);
    expect([failedChecks(idle), idle.evidence.lane]).toMatchObject([
      ['descends'],
      { base: old.base, commit: old.commit },
    ]);
    const [advice] = /git rebase --onto .*/.exec(shop.note('prompt'));
    const done = await shop.work(`${advice} -X theirs`, DIFF);
    expect([failedChecks(done), done.evidence.lane.base, done.evidence.commits.length]).toEqual([[], base, 1]);
  });

  it('costs no uncommitted work', async () => {
    const shop = open();
    await shop.work('echo draft > app.txt');
    const base = shop.repo.pushFromElsewhere({ 'new.txt': 'x' });
    expect((await shop.work('cat app.txt')).output).toBe('draft');
    expect(shop.note('prompt')).toMatch(new RegExp(`not committed: app.txt[^]*--onto ${base}`));
  });
});

it('is cleaned up only when it holds nothing that the base lacks, and is not in use', async () => {
  const shop = open();
  const keys = async () => (await listLanes(shop.dataDir, shop.configs[0])).map(({ key }) => key);
  await shop.work('true', { key: 'empty' });
  await shop.work('echo x > draft.txt', { key: 'dirty' });
  await shop.work(`git checkout -q --detach; ${commit('d.txt', 'd')}`, { key: 'detached' });
  await shop.work(commit('o.txt', 'o'), { key: 'open' });
  await shop.work(commit('m.txt', 'm'), { key: 'merged' });
  writeFiles(shop.folderOf(''), { 'locked.keep': '' });
  await shop.work('true', { key: 'locked' });
  await shop.work('echo x > app.txt; git stash -q', { key: 'stashed' });
  const squashed = await shop.resultOf('squashed', `${commit('s.txt', 's')}; ${commit('t.txt', 't')}`);
  shop.repo.git('push', 'origin', 'parallax/merged:main');
  shop.repo.pushFromElsewhere({ 's.txt': 's\n', 't.txt': 't\n' });
  shop.start(`${RAN}; sleep 600`, { key: 'busy' });
  await shop.noted('ran');
  expect(await listLanes(shop.dataDir, shop.configs[0])).toMatchObject([
    { key: 'busy' },
    { key: 'detached', commitsAhead: 1, uncommitted: false },
    { key: 'dirty', commitsAhead: 0, uncommitted: true, merged: false, path: shop.folderOf('dirty') },
    { key: 'locked' },
    { key: 'merged', merged: true },
    { key: 'open', commitsAhead: 1, uncommitted: false, merged: false, branch: 'parallax/open' },
    { key: 'squashed', commitsAhead: 2, merged: true },
    { key: 'stashed', commitsAhead: 0, uncommitted: true },
  ]);

  const stray = join(shop.dataDir, 'checkouts', 'pxr_gone-1');
  gitIn(shop.repo.path, 'worktree', 'add', '--detach', stray);
  await shop.cleanUp();
  const kept = ['busy', 'detached', 'dirty', 'locked', 'open', 'stashed'];
  const folders = readdirSync(shop.folderOf('')).filter((name) => !name.includes('.'));
  expect(shop.repo.git('for-each-ref', 'refs/parallax/lent/lanes/merged', 'refs/parallax/lent/checkouts')).toBe('');
  expect([await keys(), folders.sort(), existsSync(stray)]).toEqual([kept, kept, false]);
  expect(readFileSync(join(shop.folderOf('dirty'), 'draft.txt'), 'utf8')).toBe('x\n');
  expect([shop.repo.git('rev-parse', 'refs/parallax/retired/squashed'), shop.warnings]).toEqual([squashed.commit, []]);
});
