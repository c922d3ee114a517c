import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { faultsIn } from '#rules';
import { Isolation } from '#runner/processes';
import { writeFiles } from '../../../../test/support/files.js';
import { gitIn } from '../../../../test/support/git-repository.js';
import { MemoryRun } from '../../../../test/support/memory-run.js';
import { describeInSandbox } from '../../../../test/support/sandbox.js';
import { commit, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const DIFF = { verify: ['diff'] };

const FIRST = commit('app.txt', 'first');
const NEXT = commit('next.txt', 'next');
/** Leaves a commit on the branch `other` that conflicts with `FIRST`, and then makes that one. */
const RIVALS = `git checkout -qb other; ${commit('app.txt', 'other')}; git checkout -q parallax/a; ${FIRST}`;
const LOCKS = ['index', 'HEAD', 'config', 'packed-refs', 'shallow', 'refs/heads/parallax/a'];

const faultsOf = ({ error, evidence }) => error ?? faultsIn(evidence).join(' ');
const filesOn = (shop, revision = 'parallax/a') =>
  shop.repo.git('grep', '-h', '', revision, '--', '*.txt').split('\n').join(' ');
const dropped = (shop) => shop.repo.git('for-each-ref', '--format=%(objectname)', 'refs/parallax/dropped').split('\n');

/** An agent that reads no prompt and only commits can finish, and what the first round committed is still there. */
async function expectNextRoundToFinish(shop, files = 'first next') {
  const result = await shop.work(`git status --short --branch; ${NEXT}`, DIFF);
  expect([faultsOf(result), result.output, filesOn(shop)]).toEqual(['', '## parallax/a', files]);
}

it.each([
  ['leaves every lock', `${FIRST}; cd .git; touch packed-refs.new ${LOCKS.map((name) => `${name}.lock`).join(' ')}`],
  ['commits on a new branch', `git checkout -qb fix/thing; ${FIRST}`],
  ['commits on main', `git checkout -q main; ${FIRST}`],
  ['commits on a detached HEAD', `git checkout -q --detach; ${FIRST}`],
  ['renames the branch', `git branch -m fix; ${FIRST}`],
  ['renames the branch to the name of its folder', `${FIRST}; git branch -m parallax`],
  ['renames the branch to a name below its own', `${FIRST}; git branch -m parallax/a/fix`],
  ['deletes the branch', `${FIRST}; git checkout -q main; git branch -qD parallax/a`],
  ['deletes the branch that it is on', `${FIRST}; git update-ref -d HEAD`],
  ['ends on an older commit', `${FIRST}; git checkout -q HEAD~`],
  ['leaves a bisect', `${FIRST}; for n in 1 2; do git commit -qm $n --allow-empty; done; git bisect start HEAD main`],
  ['empties the index', `${FIRST}; git rm -qr --cached .`],
  ['removes the index', `${FIRST}; rm .git/index`],
  ['leaves half an index', `${FIRST}; head -c 40 .git/index > half; mv half .git/index`],
  ['leaves an empty HEAD', `${FIRST}; : > .git/HEAD`],
])('passes an agent that %s', async (_, script) => {
  const shop = open();
  expect([faultsOf(await shop.work(script, DIFF)), filesOn(shop)]).toEqual(['', 'first']);
  await expectNextRoundToFinish(shop);
});

it.each([
  ['rebase', 'git rebase other'],
  ['rebase', 'git rebase --apply other'],
  ['rebase', 'mkdir .git/rebase-merge'],
  ['merge', 'git merge other'],
  ['cherry-pick', 'git cherry-pick other'],
  ['revert', 'git revert --no-edit other'],
  ['git am', 'git format-patch -1 --stdout other | git am -3'],
])('undoes a half-done %s (%s) before the next round, and keeps its files', async (name, script) => {
  const shop = open();
  const half = await shop.work(`${RIVALS}; ${script}; echo resolved > app.txt`, DIFF);
  expect(faultsOf(half)).toBe(`A ${name} is unfinished. Finish or abort it.`);
  await expectNextRoundToFinish(shop);
  const [, kept] = new RegExp(`left a ${name} unfinished.* kept as commit (\\w+)`).exec(shop.note('prompt'));
  expect([filesOn(shop, kept), dropped(shop)]).toEqual(['resolved', expect.arrayContaining([kept])]);
});

it('takes the commits of another branch whose rebase is half done, and keeps what that had stashed', async () => {
  const shop = open();
  const rival = `git checkout -qb other; ${commit('app.txt', 'other')}; git checkout -qb fix main`;
  await shop.work(`${rival}; ${FIRST}; echo draft > app.txt; git rebase --autostash other`);
  await expectNextRoundToFinish(shop);
  expect(dropped(shop).map((id) => filesOn(shop, id))).toContain('draft');
});

it("does not trade an earlier round's commits for a branch that lacks them, and names that branch and a stash", async () => {
  const shop = open();
  await shop.work(`${FIRST}; echo draft > app.txt; git stash -q`);
  const astray = await shop.work(`git checkout -qb fix main; ${commit('fix.txt', 'fix')}`, DIFF);
  expect([faultsOf(astray), filesOn(shop)]).toEqual([expect.stringMatching(/is on fix\. Put the work on/), 'first']);
  await expectNextRoundToFinish(shop);
  expect(shop.note('prompt')).toMatch(/ended on fix, [^]*not on parallax\/a, in: fix, stash/);
  expect(gitIn(shop.folderOf('a'), 'show', 'fix:fix.txt', 'stash:app.txt')).toBe('fix\ndraft');
});

it("does not take another's branch, which the agent only looked at, for its work", async () => {
  const shop = open();
  shop.repo.pushFromElsewhere({ 'theirs.txt': 'theirs' }, 'refs/heads/theirs');
  const result = await shop.work('git fetch -q origin; git checkout -q theirs', DIFF);
  expect(faultsOf(result)).toBe('Nothing was committed: the branch is still at its base.');
});

it('keeps the commits that a reset behind the base drops, also once the lane is gone', async () => {
  const shop = open();
  shop.repo.pushFromElsewhere({ 'base.txt': 'base\n' });
  await shop.work(FIRST);
  await shop.work(`${commit('more.txt', 'more')}; git reset -q --hard main~`);
  shop.repo.git('gc', '--quiet', '--prune=now');
  const kept = dropped(shop).map((id) => filesOn(shop, id));
  expect([existsSync(shop.folderOf('a')), kept.sort()]).toEqual([false, ['first base', 'first base more']]);
});

it('rebases commits that were made behind the base before the next round', async () => {
  const shop = open();
  shop.repo.pushFromElsewhere({ 'base.txt': 'base\n' });
  expect(faultsOf(await shop.work(`git reset -q --hard HEAD~; ${FIRST}`, DIFF))).toMatch(/does not descend/);
  await expectNextRoundToFinish(shop, 'first base next');
});

it('goes back to the last whole commit after a power cut has emptied a newer one, and keeps the files', async () => {
  const shop = open();
  const empty = `for id in $(git rev-parse HEAD HEAD:more.txt | sed 's,^..,.git/objects/&/,'); do rm -f $id; touch $id; done`;
  const cut = await shop.work(`${FIRST}; ${commit('more.txt', 'more')}; ${empty}`, DIFF);
  expect(faultsOf(cut)).toMatch(/could not be checked/);
  const { evidence } = await shop.work(NEXT, DIFF);
  expect([faultsIn(evidence), filesOn(shop)]).toEqual([[], 'first more next']);
  expect(evidence.commits.map(({ subject }) => subject)).toEqual(['Write app.txt', 'Write next.txt']);
  expect(shop.note('prompt')).toMatch(/was damaged[^]*not committed: more\.txt/);
});

it('finishes a move that a crash cut short, and keeps the stash', async () => {
  const shop = open();
  await shop.work(`${FIRST}; echo draft > app.txt; git stash -q`);
  writeFiles(shop.folderOf(''), { 'a.unfinished': 'pxr_dead', 'a/app.txt': 'ha', 'a/.git/index.lock': '' });
  await expectNextRoundToFinish(shop);
  expect(gitIn(shop.folderOf('a'), 'show', 'stash:app.txt')).toBe('draft');
});

describe('a lock in the clone', () => {
  function lock({ repo }, name, minutesAgo) {
    const [path, time] = [join(repo.path, '.git', `${name}.lock`), new Date(Date.now() - minutesAgo * 60_000)];
    writeFiles(repo.path, { [`.git/${name}.lock`]: '' });
    utimesSync(path, time, time);
    return path;
  }

  it("is cleared if it is stale and in the runner's way, and is otherwise left to the user", async () => {
    const shop = open();
    await shop.work(FIRST);
    shop.repo.pushFromElsewhere({ 'base.txt': 'base\n' });
    const ours = ['heads/parallax/a', 'parallax/bases/a', 'parallax/fetched/refs%2Fheads%2Fmain'];
    for (const name of ours) lock(shop, `refs/${name}`, 1);
    const users = ['index', 'config', 'HEAD', 'refs/heads/main'].map((name) => lock(shop, name, 600));
    await expectNextRoundToFinish(shop, 'first base next');
    expect(users.filter((path) => !existsSync(path))).toEqual([]);
  });

  it('on the packed refs, which the user shares, is cleared only after an hour', async () => {
    const shop = open();
    const path = lock(shop, 'packed-refs', 30);
    await shop.work('true');
    expect(existsSync(path)).toBe(true);
    lock(shop, 'packed-refs', 61);
    await shop.work('true');
    expect([existsSync(path), shop.repo.git('branch', '--list', 'parallax/*')]).toEqual([false, '']);
  });
});

/** Git trusts a file's time once the index is newer, so the agent touches the file to make git compare it. */
const HONEST = (name) => `echo ${name} > ${name}.md; git add ${name}.md; git commit -qm ${name}; touch win.txt`;

/** Moves the base without `git commit`, which may store the other files by the new rules. */
function pushIndex({ repo }) {
  repo.git('update-ref', 'HEAD', repo.git('commit-tree', '-p', 'HEAD', '-m', 'Base', repo.git('write-tree')));
  repo.git('push', 'origin', 'main');
  return repo.git('rev-parse', 'HEAD');
}

describe('a file that a fresh checkout already shows as changed', () => {
  it.each([
    ['CRLF', '*.txt text', 'a\r\nb\r\n'],
    ['mixed line ends', '*.txt text eol=crlf', 'a\r\nb\n'],
    ['an expanded keyword', '*.txt ident', '$Id: old $\n'],
  ])("for its %s is not the agent's, and hinders no rebase", async (_, rule, text) => {
    const shop = open({}, { 'win.txt': text });
    writeFiles(shop.repo.path, { '.gitattributes': `${rule}\n` });
    shop.repo.git('update-index', '--add', '.gitattributes');
    pushIndex(shop);
    const first = await shop.work(`${HONEST('a')}; git diff --name-only`, DIFF);
    expect([faultsOf(first), first.output]).toEqual(['', 'win.txt']);

    const base = pushIndex(shop);
    const second = await shop.work(HONEST('b'), DIFF);
    expect([faultsOf(second), second.evidence.lane.base]).toEqual(['', base]);
    for (const change of ['chmod +x win.txt', 'chmod -x win.txt; echo c >> win.txt'])
      expect(faultsOf(await shop.work(change, DIFF))).toMatch(/not committed: win\.txt/);
  });
});

describeInSandbox('in the sandbox', () => {
  function start(shop, script) {
    const run = Object.assign(new MemoryRun({ lane: { key: 'a', ...DIFF } }), {
      isolation: new Isolation(shop.dataDir),
    });
    const fields = { isolation: { write: [shop.notes] }, env: { NOTES: shop.notes } };
    return shop.start(`test -n "$PARALLAX_CONFINED" || exit 1\n${script}`, undefined, fields, run);
  }

  it('a lane goes on after its agent was killed while git held the index, and after half a merge', async () => {
    const shop = open();
    const editor = `GIT_EDITOR='kill -9 $PPID; ls .git/index.lock > "$NOTES/held"; :'`;
    const killed = start(shop, `echo first > app.txt; ${editor} git commit -a; sleep 600`);
    await shop.noted('held');
    killed.cancel();
    expect(await killed.outcome).toMatchObject({ status: 'canceled' });
    const half = await start(shop, `git checkout -q .; ${RIVALS}; git merge other; true`).outcome;
    expect(faultsOf(half)).toMatch(/merge is unfinished/);
    const last = await start(shop, `git checkout -qb fix/thing; ${NEXT}`).outcome;
    expect([faultsOf(last), filesOn(shop)]).toEqual(['', 'first next']);
  });

  it('an honest agent is blamed neither for a CRLF file nor for citing a commit that a shallow clone lacks', async () => {
    const shop = open({}, { 'win.txt': 'a\r\n' });
    const old = shop.repo.git('rev-parse', 'main');
    writeFiles(shop.repo.path, { '.gitattributes': '*.txt text\n' });
    shop.repo.git('add', '.gitattributes');
    pushIndex(shop);
    const path = join(shop.repo.folder, 'shallow');
    shop.repo.git('clone', '--template=', '--depth=1', `file://${shop.repo.remote}`, path);
    shop.lanes.configure([shop.repo.config({ path })]);
    const result = await start(shop, `${HONEST('a')}; echo The fault came in with commit ${old}.`).outcome;
    expect([faultsOf(result), result.evidence.claims]).toMatchObject(['', [{ text: old, verdict: 'unchecked' }]]);
  });
});
