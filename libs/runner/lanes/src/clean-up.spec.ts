import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Isolation } from '#runner/processes';
import { writeFiles } from '../../../../test/support/files.js';
import { commit, useWorkshop } from '../../../../test/support/workshop.js';
import { measureDiskUse } from './upkeep/disk-use.js';

const open = useWorkshop();
const { signal } = new AbortController();
const age = (path) => utimesSync(path, new Date(0), new Date(0));

it('frees the folder of work that is over, unless it holds something, and makes it again from the branch', async () => {
  const shop = open();
  await shop.work(commit('a.txt', 'a'));
  await shop.work(`${commit('b.txt', 'b')}; touch draft`, { key: 'draft' });
  await shop.work(
    'mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm Sub',
    {
      key: 'submodule',
    },
  );
  expect((await shop.lanes.free(['a', 'draft', 'submodule'], signal)).sort()).toEqual(['draft', 'submodule']);
  expect(existsSync(shop.folderOf('a'))).toBe(false);
  await shop.cleanUp();
  expect(shop.repo.git('show', 'parallax/a:a.txt')).toBe('a');
  expect((await shop.work(commit('c.txt', 'c'))).evidence.diff.files).toMatchObject([
    { path: 'a.txt' },
    { path: 'c.txt' },
  ]);
  expect(shop.warnings).toEqual([]);
});

it('frees an idle lane, removes its branch once that is merged, and forgets a lane that a person dropped', async () => {
  const shop = open();
  for (const key of ['a', 'b']) await shop.work(commit(`${key}.txt`, key), { key });
  age(`${shop.folderOf('a')}.used`);
  await shop.cleanUp();
  expect(await shop.lanes.keysOnDisk()).toEqual(['b']);

  shop.repo.git('push', 'origin', 'parallax/a:main');
  rmSync(shop.folderOf('b'), { recursive: true });
  shop.repo.git('branch', '-D', 'parallax/b');
  await shop.cleanUp();
  expect(readdirSync(join(shop.dataDir, 'lanes/shop'))).toEqual([]);
  const refs = ['heads/parallax', 'parallax/bases', 'parallax/lent'].map((name) => `refs/${name}`);
  expect(shop.repo.git('for-each-ref', ...refs)).toBe('');
});

it('removes the home and cache of what has long left the config, but no login', async () => {
  const { dataDir } = open();
  const isolation = new Isolation(dataDir);
  const [gone, back] = ['gone', 'back'].map((name) => join(isolation.loginFolder(name), '..'));
  for (const folder of [gone, back]) writeFiles(folder, { 'home/session': '', 'login/auth.json': '' });
  const cache = writeFiles(join(dataDir, 'sandbox/caches/old'), { 'agent/npm/x': '' });
  const homes = () => [gone, back].map((folder) => existsSync(join(folder, 'home')));
  await isolation.forgetAllBut({ agents: [], repositories: [] });
  expect([...homes(), existsSync(cache)]).toEqual([true, true, true]);

  for (const folder of [gone, back, cache]) age(join(folder, 'absent-since'));
  await isolation.forgetAllBut({ agents: ['back'], repositories: [] });
  expect([...homes(), existsSync(cache)]).toEqual([false, true, false]);
  expect(existsSync(join(gone, 'login/auth.json'))).toBe(true);
});

it('gives the last figure of a folder that there is no time to measure', async () => {
  const { dataDir } = open();
  writeFiles(dataDir, { 'lanes/shop/a/file': 'x'.repeat(100_000), 'lanes/shop/a.json': '' });
  const [measured] = await measureDiskUse(dataDir, signal);
  expect(measured).toMatchObject({ kind: 'lanes', isFresh: true });
  expect(measured.bytes).toBeGreaterThan(0);
  writeFiles(dataDir, { 'sandbox/caches/shop/file': '' });
  expect(await measureDiskUse(dataDir, AbortSignal.abort())).toMatchObject([
    { ...measured, isFresh: false },
    { kind: 'caches', bytes: null },
  ]);
});

it('keeps the stash and the mark of a lane whose move was cut off', async () => {
  const shop = open();
  await shop.work('echo draft > app.txt && git stash -q', { key: 'a' });
  await shop.work(commit('b.txt', 'b'), { key: 'b' });
  writeFiles(join(shop.dataDir, 'lanes/shop'), { 'a.unfinished': 'pxr_1', 'b.unfinished': 'pxr_2', 'b.keep': '' });
  await shop.cleanUp();
  expect(await shop.lanes.free(['a', 'b'], signal)).toEqual(['a', 'b']);
});

it('deletes the refs of a lane that has long been gone, and none of a lane that has its branch', async () => {
  const shop = open();
  const head = shop.repo.git('rev-parse', 'HEAD');
  const lasting = ['bases/live', 'dropped/live/1', 'fetched/refs%2Fheads%2Fmain', 'pushed/live'];
  const forAYear = ['fetched/refs%2Fheads%2Fparallax%2Fgone', 'retired/gone'];
  const brief = ['dropped/gone/1', 'fetched/refs%2Fpull%2F1%2Fhead', 'pushed/gone'];
  for (const name of [...lasting, ...forAYear, ...brief]) shop.repo.git('update-ref', `refs/parallax/${name}`, head);
  const leftAfter = async (days) => {
    const file = join(shop.dataDir, 'unused-refs/shop.json');
    const dated = Object.keys(JSON.parse(readFileSync(file, 'utf8'))).map((ref) => [
      ref,
      Date.now() - days * 86_400_000,
    ]);
    writeFiles(shop.dataDir, { 'unused-refs/shop.json': JSON.stringify(Object.fromEntries(dated)) });
    await shop.cleanUp();
    return shop.repo.git('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/parallax').split('\n');
  };
  await shop.cleanUp();
  expect(await leftAfter(89)).toEqual([...lasting, ...forAYear, ...brief, 'fetched/HEAD'].sort());
  expect(await leftAfter(91)).toEqual([...lasting, ...forAYear, 'fetched/HEAD'].sort());
  expect(await leftAfter(366)).toEqual([...lasting, 'fetched/HEAD'].sort());
});
