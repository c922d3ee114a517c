import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitIn } from '../../../test/support/git-repository.js';
import { commit, failedChecks, useWorkshop } from '../../../test/support/workshop.js';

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

  it("needs no copy of the versions that others pushed since the user's last fetch", async () => {
    const shop = openWithLfs();
    const colleague = cloneAt(shop, 'origin/main');
    for (const text of ['old', 'new']) shop.repo.commit({ 'theirs.bin': text }, 'Draw', colleague);
    gitIn(colleague, 'push', 'origin', 'HEAD:main');
    const { evidence } = await shop.work(commit('logo.bin', 'red'), PUSH);
    expect(evidence.checks.filter(({ passed }) => !passed)).toEqual([]);
    expect(logoAt(shop, 'origin/parallax/a')).toBe('red\n');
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
