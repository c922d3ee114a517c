import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { faultsIn } from '#rules';
import { workConfined } from '../../../../../test/support/confined-workshop.js';
import { gitIn, GitRepository } from '../../../../../test/support/git-repository.js';
import { commit, useWorkshop } from '../../../../../test/support/workshop.js';

const open = useWorkshop();
const PUSH = { push: true };

const hasLfs = spawnSync('git', ['lfs', 'version']).status === 0;
if (!hasLfs) process.stderr.write('Skipped a test of Git LFS: git-lfs is not installed.\n');

(hasLfs ? it : it.skip)(
  "gives a fresh clone a confined agent's Git LFS file, unless it is sent elsewhere",
  async () => {
    const shop = open({ push: true });
    shop.repo.git('lfs', 'install', '--local');
    shop.repo.commit({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
    shop.repo.git('push', 'origin', 'main');
    expect(faultsIn((await workConfined(shop, commit('b.bin', 'large'), PUSH)).evidence)).toEqual([]);
    shop.repo.asColleague('parallax/a', (git, folder) => {
      git('lfs', 'install', '--local');
      git('lfs', 'pull');
      expect(readFileSync(join(folder, 'b.bin'), 'utf8')).toBe('large\n');
    });
    const redirect = `git config -f .lfsconfig lfs.url file://${shop.notes}/none; git add -A; git commit -qm Redirect`;
    expect(faultsIn((await shop.work(redirect, PUSH)).evidence)).toEqual([expect.stringContaining('.lfsconfig')]);
  },
);

describe('a submodule', () => {
  let library, first, second;
  beforeAll(() => {
    library = new GitRepository();
    [first, second] = ['1', '2', '3'].map((text) => library.commit({ 'lib.txt': text }));
    library.git('push', 'origin', 'main');
  });
  afterAll(() => library.remove());

  const point = (path, id) =>
    `mkdir -p ${path}; git update-index --add --cacheinfo 160000,${id},${path}; git commit -qm Point`;
  const declare = (path, url) =>
    `git config -f .gitmodules submodule.${path}.path ${path}; git config -f .gitmodules submodule.${path}.url ${url}; git add .gitmodules`;

  function openWithSubmodule() {
    const shop = open({ push: true });
    const url = `../../${library.folder.split('/').at(-1)}/remote.git`;
    shop.repo.commit({ '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ${url}\n` });
    shop.repo.git('update-index', '--add', '--cacheinfo', `160000,${first},lib`);
    shop.repo.git('commit', '--message=Add the library');
    shop.repo.git('push', 'origin', 'main');
    return shop;
  }

  it('may move to a commit that its remote has', async () => {
    const shop = openWithSubmodule();
    expect(faultsIn((await workConfined(shop, point('lib', second), PUSH)).evidence)).toEqual([]);
    shop.repo.asColleague('parallax/a', (git, folder) => {
      git('-c', 'protocol.file.allow=always', 'submodule', 'update', '--init');
      expect(gitIn(join(folder, 'lib'), 'rev-parse', 'HEAD')).toBe(second);
    });
  });

  it('stops the push when a fresh clone could not fill it, or the agent chose its address', async () => {
    const shop = openWithSubmodule();
    const local = library.commit({ 'lib.txt': 'never pushed' });
    const cases = [
      [`${point('lib', local)}; ${point('lib', second)}`, /no branch or tag of the submodule's remote/, false],
      [point('nested', first), /\.gitmodules has no address/, false],
      [`${declare('lib', library.path)}; git commit -qm Move`, /an address that the base branch does not have/, true],
      [`${declare('new', library.path)}; ${point('new', first)}`, /set submodule\.new\.url/, true],
    ];
    for (const [index, [script, detail, isFinal]] of cases.entries()) {
      const { evidence } = await shop.work(script, { key: `k${index}`, push: true });
      expect(evidence.checks).toEqual([
        { name: 'push', passed: false, isFinal, detail: expect.stringMatching(detail) },
      ]);
    }
    expect(shop.repo.remoteGit('branch', '--list', 'parallax/*')).toBe('');
    shop.repo.git('config', 'submodule.new.url', library.path);
    expect((await shop.work('true', { key: 'k3', push: true })).evidence.lane.isPushed).toBe(true);
  });
});
