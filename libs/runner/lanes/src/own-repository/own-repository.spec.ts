import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { faultsIn } from '#rules';
import { writeFiles } from '../../../../../test/support/files.js';
import { gitIn } from '../../../../../test/support/git-repository.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { commit, failedChecks, useWorkshop } from '../../../../../test/support/workshop.js';
import { Repository } from '../git/repository.js';
import { BatchSearch } from '../pushing/secret-scan.js';
import { listLanes } from '../upkeep/survey.js';
import { withoutCredentials } from './git-folder.js';

const open = useWorkshop();
const AUTO = { verify: ['auto'] };
const HONEST = commit('app.txt', 'two');

/** A dummy program, which notes that it ran. */
function trapIn(shop) {
  const trap = join(shop.notes, 'trap');
  writeFileSync(trap, `#!/bin/sh\necho "$0 $*" >> '${shop.notes}/ran'\n`, { mode: 0o755 });
  return trap;
}

const PLANT = `plant() {
  dir=$(git rev-parse --absolute-git-dir); mkdir -p "$dir/hooks" "$dir/info"
  for hook in post-checkout post-index-change reference-transaction pre-push pre-commit; do cp "$NOTES/trap" "$dir/hooks/$hook"; done
  echo '* filter=x' > "$dir/info/attributes"
  git config -f "$NOTES/included" core.fsmonitor "$NOTES/trap"
  for key in core.fsmonitor filter.x.clean filter.x.smudge remote.x.uploadpack; do git config $key "$NOTES/trap"; done
  git config remote.x.promisor true; git config remote.x.url .; git config include.path "$NOTES/included"
  touch *.txt
}`;

describe('what an agent or a gate plants', () => {
  it('never runs, also for a person afterwards, and the honest commit is verified and pushed', async () => {
    const shop = open({ push: true, gates: { test: `${PLANT}; sh check.sh && plant` } });
    trapIn(shop);
    shop.repo.git('config', 'submodule.sub.url', join(shop.notes, 'sub.git'));
    const before = shop.repo.snapshot();
    const nest = `git init -q sub; (cd sub; echo s > s.txt; git add .; git commit -qm Sub; git clone -q --bare . "$NOTES/sub.git")
      git config -f .gitmodules submodule.sub.path sub; git config -f .gitmodules submodule.sub.url "$NOTES/sub.git"`;
    const meddle = 'git branch -f main; git tag mine; git replace HEAD~ HEAD; (cd sub; plant); plant';
    const result = await shop.work(`${PLANT}; ${nest}; ${HONEST} 2>/dev/null; ${meddle}`, { ...AUTO, push: true });
    expect([faultsIn(result.evidence), result.evidence.lane.isPushed]).toEqual([[], true]);
    gitIn(shop.folderOf('a'), 'status');
    gitIn(shop.folderOf('a'), 'commit', '--allow-empty', '--message=By a person');
    expect([shop.note('ran'), shop.repo.snapshot()]).toEqual([undefined, before]);

    // As while an agent is at work, or after the runner was killed.
    for (const folder of [shop.folderOf('a'), join(shop.folderOf('a'), 'sub')])
      gitIn(folder, 'config', 'core.fsmonitor', join(shop.notes, 'trap'));
    await shop.cleanUp();
    expect(await listLanes(shop.dataDir, shop.configs[0])).toMatchObject([{ commitsAhead: 2, uncommitted: false }]);
    writeFiles(shop.folderOf('a'), { 'sub/s.txt': 'changed' });
    expect(await listLanes(shop.dataDir, shop.configs[0])).toMatchObject([{ uncommitted: true }]);
    expect([shop.note('ran'), existsSync(join(shop.repo.path, '.git/hooks'))]).toEqual([undefined, false]);
  });

  it("is not run by a filter or merge driver of the user's, when the lane is rebased", async () => {
    const shop = open({}, { 'app.txt': '1\n2\n3\n4\n5\n', '.gitattributes': '*.txt filter=mine merge=mine\n' });
    trapIn(shop);
    for (const name of ['filter.mine.smudge', 'filter.mine.clean', 'merge.mine.driver'])
      shop.repo.git('config', name, 'sh tool.sh');
    await shop.work(`echo 6 >> app.txt; cp "$NOTES/trap" tool.sh; ${commit('b.txt', 'b')}`);
    shop.repo.pushFromElsewhere({ 'app.txt': '0\n1\n2\n3\n4\n5\n' });
    const result = await shop.work('echo $(cat app.txt)', { verify: ['diff'] });
    expect([result.output, failedChecks(result), shop.note('ran')]).toEqual(['0 1 2 3 4 5 6', [], undefined]);
  });

  it.each([
    ['a link', 'ln -s "$CLONE/.git" .git'],
    ['a file', 'echo "gitdir: $CLONE/.git" > .git'],
    ['a folder of links', 'mkdir .git; ln -s "$CLONE"/.git/* .git; echo "$CLONE/.git" > .git/commondir'],
  ])('is not followed when `.git` is %s to the clone, and the files are kept', async (_, replace) => {
    const shop = open();
    const before = shop.repo.snapshot();
    const result = await shop.work(`CLONE='${shop.repo.path}'; ${HONEST}; rm -rf .git; ${replace}`, AUTO);
    expect(faultsIn(result.evidence).join()).toMatch(/not committed: app\.txt/);
    expect(gitIn(shop.folderOf('a'), 'status', '--short', '--branch')).toBe('## parallax/a\n M app.txt');
    expect(shop.repo.snapshot()).toEqual(before);
  });

  it("brings no other repository's commit into the clone", async () => {
    const shop = open();
    const other = shop.repo.pushFromElsewhere({ 'private.txt': 'x' }, 'refs/heads/private');
    const objects = join(shop.repo.remote, 'objects');
    const lead = `echo ${objects} >> .git/objects/info/alternates; ln -s ${objects}/?? .git/objects`;
    const result = await shop.work(`${lead}; git update-ref HEAD ${other}`, AUTO);
    expect(result).toMatchObject({ status: 'failed', error: expect.stringMatching(/could not be checked/) });
    expect(() => shop.repo.git('cat-file', '-e', other)).toThrow();
  });
});

describe("a lane's repository", () => {
  it.each([
    ['https://ada:dummy@example.com/a/b.git?token=dummy', 'https://example.com/a/b.git'],
    ['https://dummy@example.com/a/b', 'https://example.com/a/b'],
    ['https://ada:du/mmy@example.com/a/b', undefined],
    ['ssh://git:dummy@example.com/a/b', 'ssh://git@example.com/a/b'],
    ['git@example.com:a/b.git', 'git@example.com:a/b.git'],
    ['ext::tunnel dummy', undefined],
  ])('has the remote %s as %s', (url, bare) => expect(withoutCredentials(url)).toBe(bare));

  it("has the user's name, tags, base and ignored files, no credential, and borrows only the shared folders", async () => {
    const shop = open();
    const url = 'https://ada:dummy-password@git.invalid/acme/shop';
    shop.repo.git('remote', 'set-url', 'origin', url);
    shop.repo.git('config', `url.${shop.repo.remote}.insteadOf`, url);
    shop.repo.git('config', 'http.extraHeader', 'Authorization: dummy-password');
    shop.repo.git('config', 'user.name', 'Grace "G" Hopper');
    shop.repo.git('tag', '--annotate', '--message=One', 'v1');
    writeFiles(shop.repo.path, { '.git/info/exclude': '*.log\n' });
    const look =
      'git config user.name; git describe --abbrev=0; git diff --name-only origin/main; git log --format=%s main..';
    const { output } = await shop.work(
      `touch a.log; ${HONEST}; ${look}; grep -rl dummy-password .; git remote get-url origin`,
    );
    expect(output).toBe('Grace "G" Hopper\nv1\napp.txt\nWrite app.txt\nhttps://git.invalid/acme/shop');
    const lenders = readFileSync(join(shop.folderOf('a'), '.git/objects/info/alternates'), 'utf8');
    expect(await (await Repository.open(shop.configs[0])).sharedFolders()).toEqual([lenders.trim()]);
  });

  it('works on a shallow clone that borrows objects itself', async () => {
    const shop = open();
    shop.repo.pushFromElsewhere({ 'new.txt': 'x' });
    const path = join(shop.repo.folder, 'shallow');
    gitIn(shop.repo.folder, 'clone', '--depth=1', `--reference=${shop.repo.path}`, `file://${shop.repo.remote}`, path);
    shop.lanes.configure([shop.repo.config({ path })]);
    const result = await shop.work(`${HONEST}; git rev-list --count HEAD`, AUTO);
    expect([result.output, faultsIn(result.evidence)]).toEqual(['2', []]);
    expect(await (await Repository.open(shop.repo.config({ path }))).sharedFolders()).toEqual(
      [path, shop.repo.path].map((clone) => join(clone, '.git/objects')),
    );
  });

  it("follows the clone's branch, never undoes a person's commit there, and outlasts a gc", async () => {
    const shop = open();
    await shop.work(`${commit('a.txt', 'a')}; git branch first`);
    shop.repo.git('switch', '--discard-changes', '-C', 'parallax/a', 'main');
    shop.repo.commit({ 'b.txt': 'b' });
    shop.repo.git('switch', 'main');
    expect((await shop.work('echo *.txt')).output).toBe('app.txt b.txt');

    shop.repo.git('branch', '--force', 'parallax/a', 'main');
    shop.repo.git('reflog', 'expire', '--expire=now', '--all');
    shop.repo.git('gc', '--prune=now');
    gitIn(shop.folderOf('a'), 'fsck', '--connectivity-only');
    shop.repo.git('switch', 'parallax/a');
    const theirs = shop.repo.commit({ 'c.txt': 'c' });
    shop.repo.git('switch', 'main');
    shop.repo.commit({ 'd.txt': 'd' }, 'In the lane', shop.folderOf('a'));
    writeFiles(shop.folderOf('a'), { 'draft.txt': 'x' });
    expect((await shop.work('true')).evidence.lane.commit).toBe(theirs);
    const [advice] = /git rebase --onto .*/.exec(shop.note('prompt'));
    const result = await shop.work(`rm draft.txt; ${advice} -q; echo *.txt`, AUTO);
    expect([result.output, failedChecks(result)]).toEqual(['app.txt c.txt d.txt', []]);
  });
});

describe('a lane that is a worktree of the clone', () => {
  function addWorktree(shop, key) {
    shop.repo.git('update-ref', `refs/parallax/bases/${key}`, 'main');
    shop.repo.git('worktree', 'add', '-b', `parallax/${key}`, shop.folderOf(key), 'main');
    return shop.folderOf(key);
  }

  it.each([
    { when: 'at once', harm: () => {} },
    {
      when: 'after a crash half way',
      harm: (folder) => (rmSync(join(folder, '.git')), writeFiles(folder, { '.git/HEAD': '' })),
    },
  ])('is converted $when, with its commits, staged and new files, submodule and lock', async ({ harm }) => {
    const shop = open();
    const folder = addWorktree(shop, 'a');
    addWorktree(shop, 'spent');
    gitIn(folder, '-c', 'protocol.file.allow=always', 'submodule', 'add', shop.repo.remote, 'sub');
    const tip = shop.repo.commit({ 'a.txt': 'a' }, 'Work', folder);
    writeFiles(folder, { 'staged.txt': 'staged' });
    gitIn(folder, 'add', 'staged.txt');
    writeFiles(folder, { 'staged.txt': 'later', 'new.txt': 'new', 'sub/app.txt': 'changed' });
    shop.repo.git('worktree', 'lock', folder);
    const status = gitIn(folder, 'status', '--short', '--branch');
    harm(folder);
    await shop.cleanUp();
    expect(await listLanes(shop.dataDir, shop.configs[0])).toMatchObject([
      { key: 'a', commit: tip, uncommitted: true },
    ]);

    expect((await shop.work('git status --short --branch')).output).toBe(status);
    expect(shop.repo.git('worktree', 'list').split('\n')).toHaveLength(1);
    shop.repo.git('gc', '--prune=now');
    expect(gitIn(folder, 'show', ':staged.txt')).toBe('staged');
    expect(readdirSync(shop.folderOf('')).sort()).toEqual(['a', 'a.json', 'a.keep', 'a.prepared', 'a.used']);
  });
});

describe('a commit that holds a known secret', () => {
  const SECRET = 'dummy-token-123';

  it.each([
    {
      where: 'a binary file that a later commit removes',
      script: `(head -c 200000 /dev/zero; echo ${SECRET}) > key.dat; git add .; git commit -qm Key; git rm -q key.dat`,
      place: 'The file key.dat in commit',
    },
    {
      where: 'its message',
      script: `git commit -q --allow-empty -m ${SECRET}`,
      place: 'The message or author of commit',
    },
    { where: 'a file name', script: `touch ${SECRET}; git add .; git commit -qm Key`, place: 'A file name in commit' },
  ])('in $where is not pushed', async ({ script, place }) => {
    const shop = open({ push: true });
    const run = Object.assign(new MemoryRun({ lane: { key: 'a', push: true } }), { secrets: [SECRET, 'two'] });
    const { evidence } = await shop.start(`${script}; ${HONEST}`, undefined, {}, run).outcome;
    expect(evidence.checks).toMatchObject([
      {
        name: 'push',
        passed: false,
        detail: expect.stringContaining(`${place} ${evidence.commits[0].sha.slice(0, 7)}`),
      },
    ]);
    expect(evidence.checks[0].detail).not.toContain(SECRET);
    expect(shop.repo.remoteGit('branch', '--list', 'parallax/*')).toBe('');
  });

  it('is found however the output of git is cut, and never across two objects', () => {
    const objects = ['ends in dummy-', 'token-123 begins', '', `a ${SECRET} b`];
    const output = Buffer.from(objects.map((text, id) => `${id} blob ${text.length}\n${text}\n`).join(''));
    for (let size = 1; size <= output.length; size++) {
      const search = new BatchSearch([Buffer.from(SECRET)]);
      for (let at = 0; at < output.length; at += size) search.add(output.subarray(at, at + size));
      expect(search.finding).toEqual({ id: '3', type: 'blob' });
    }
  });
});
