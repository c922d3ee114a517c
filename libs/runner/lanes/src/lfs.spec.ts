import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn } from '../../../../test/support/git-repository.js';
import { MemoryRun } from '../../../../test/support/memory-run.js';
import { commit, failedChecks, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const PUSH = { verify: ['auto'], push: true };

const hasLfs = spawnSync('git', ['lfs', 'version']).status === 0;
if (!hasLfs) process.stderr.write('Skipped the tests of Git LFS: git-lfs is not installed.\n');

/** A repository that keeps its `.bin` files in Git LFS. */
function openWithLfs() {
  const shop = open({ push: true });
  shop.repo.git('lfs', 'install', '--local');
  shop.repo.commit({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
  shop.repo.git('push', 'origin', 'main');
  return shop;
}

function cloneAt({ repo }, revision) {
  const folder = mkdtempSync(join(repo.folder, 'fresh-'));
  gitIn(repo.folder, 'clone', '--no-checkout', `file://${repo.remote}`, folder);
  gitIn(folder, 'lfs', 'install', '--local');
  gitIn(folder, 'checkout', '--force', '--detach', revision);
  return folder;
}

const logoAt = (shop, revision) => readFileSync(join(cloneAt(shop, revision), 'logo.bin'), 'utf8');

(hasLfs ? describe : describe.skip)('pushing files that are in Git LFS', () => {
  it('gives a fresh clone the content of every commit, and runs no hook', async () => {
    const shop = openWithLfs();
    const hooks = join(shop.repo.path, '.git', 'hooks');
    mkdirSync(hooks, { recursive: true });
    writeFileSync(join(hooks, 'pre-push'), `#!/bin/sh\necho ran > '${shop.notes}/hook'\n`, { mode: 0o755 });
    const before = shop.repo.snapshot();
    const result = await shop.work(`${commit('logo.bin', 'red')}; ${commit('logo.bin', 'blue')}`, PUSH);
    expect([failedChecks(result), shop.note('hook')]).toEqual([[], undefined]);
    expect(shop.repo.remoteGit('show', 'parallax/a:logo.bin')).toMatch(/^oid sha256:/m);
    expect(['origin/parallax/a~', 'origin/parallax/a'].map((at) => logoAt(shop, at))).toEqual(['red\n', 'blue\n']);
    expect(shop.repo.snapshot()).toEqual(before);
  });

  it('does not blame the agent for a file that was committed without the filter', async () => {
    const shop = openWithLfs();
    shop.repo.pushFromElsewhere({ 'raw.bin': 'raw' });
    const script = 'echo two > app.txt; git commit -qm Two app.txt; touch raw.bin; git diff --name-only';
    const result = await shop.work(script, PUSH);
    expect([result.output, failedChecks(result)]).toEqual(['raw.bin', []]);
  });

  it("needs no copy of the versions that others pushed since the user's last fetch", async () => {
    const shop = openWithLfs();
    const colleague = cloneAt(shop, 'origin/main');
    for (const text of ['old', 'new']) shop.repo.commit({ 'theirs.bin': text }, 'Draw', colleague);
    gitIn(colleague, 'push', 'origin', 'HEAD:main');
    const { evidence } = await shop.work(commit('logo.bin', 'red'), PUSH);
    expect(evidence.checks.filter(({ passed }) => !passed)).toEqual([]);
    expect(logoAt(shop, 'origin/parallax/a')).toBe('red\n');
  });

  it.each([{ storage: undefined }, { storage: 'elsewhere' }])(
    'lets a lane read them from the store $storage without the remote, and shares no file with the clone',
    async ({ storage }) => {
      const shop = openWithLfs();
      if (storage) shop.repo.git('config', 'lfs.storage', storage);
      const colleague = cloneAt(shop, 'origin/main');
      shop.repo.commit({ 'logo.bin': 'red' }, 'Draw', colleague);
      gitIn(colleague, 'push', 'origin', 'HEAD:main');
      const look = 'cat logo.bin; find . -type f -links +1; git remote remove origin; rm logo.bin; git checkout -q .';
      const result = await shop.work(
        `${look}; cat logo.bin; ${commit('big.bin', 'x'.repeat(3000))}; touch *.bin`,
        PUSH,
      );
      expect([result.output, failedChecks(result)]).toEqual(['redred', []]);
    },
  );

  it('uploads no file that a link in the lane leads to, and none that holds a secret', async () => {
    const shop = openWithLfs();
    const link = 'f=$(find .git/lfs/objects -type f); mv $f "$NOTES/outside"; ln -s "$NOTES/outside" $f';
    const linked = await shop.work(`${commit('logo.bin', 'red')}; ${link}`, { push: true });
    const run = Object.assign(new MemoryRun({ lane: { key: 'b', ...PUSH } }), { secrets: ['dummy-token-123'] });
    const secret = await shop.start(commit('key.bin', 'dummy-token-123'), undefined, {}, run).outcome;
    expect([linked, secret].map(({ evidence }) => evidence.checks.at(-1).detail)).toEqual([
      expect.stringContaining('git lfs failed'),
      expect.stringMatching(/The file key\.bin in commit \w+ holds a secret/),
    ]);
    expect(existsSync(join(shop.repo.remote, 'lfs/objects'))).toBe(false);
  });

  it('pushes no branch when the content of a file is lost', async () => {
    const shop = openWithLfs();
    shop.repo.git('config', 'lfs.allowIncompletePush', 'true');
    const lose = 'git rm -q logo.bin; rm -r "$(git rev-parse --git-common-dir)/lfs/objects"';
    const result = await shop.work(`${commit('logo.bin', 'red')}; ${lose}; ${commit('app.txt', 'two')}`, PUSH);
    expect(result.evidence.checks.at(-1)).toMatchObject({
      name: 'push',
      passed: false,
      detail: expect.stringContaining('git lfs failed'),
    });
    expect(shop.repo.remoteGit('branch', '--list', 'parallax/*')).toBe('');
  });
});
