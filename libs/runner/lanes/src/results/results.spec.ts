import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../../../../test/support/files.js';
import { MemoryRun } from '../../../../../test/support/memory-run.js';
import { hasSandbox } from '../../../../../test/support/sandbox.js';
import { commit, useWorkshop } from '../../../../../test/support/workshop.js';
import { Mentions } from './find-results.js';

const open = useWorkshop();
const workshop = (fields = {}) =>
  open(fields, { '.gitignore': 'out\nnode_modules\nenv\n.env\n*.log\n', 'app.txt': 'one\n' });

/** Inside the sandbox, where there is one. `kept` has each file's text by its path. */
async function work(shop, script, order = {}, fields = {}) {
  const agent = hasSandbox ? { isolation: { write: [shop.notes] } } : {};
  const run = Object.assign(new MemoryRun({ lane: { key: 'a', ...order } }), fields);
  const { evidence } = await shop.start(`mkdir -p out; ${script}`, order, agent, run).outcome;
  const kept = Object.fromEntries((evidence.files ?? []).map(({ id, path }) => [path, String(run.files[id])]));
  return { ...evidence, kept };
}

it.each([
  ['a lane', {}],
  ['a read-only checkout', { readOnly: true }],
])('keeps the only result of a run in %s, and nothing that tools made or that is no regular file', async (_, order) => {
  const shop = workshop();
  const { kept, filesLeft } = await work(
    shop,
    `echo report > out/report.pdf; : > 'out/<b> a.csv'; echo A=1 > .env
     mkdir -p node_modules/x env/lib; touch node_modules/x/index.js env/pyvenv.cfg env/lib/a.py
     ln -s "$NOTES/prompt" out/link; ln -s "$NOTES" out/folder; mkfifo out/pipe
     echo "See $PWD/out/report.pdf, out/link and out/folder/prompt."`,
    order,
  );
  expect(Object.entries(kept)).toEqual([
    ['out/report.pdf', 'report\n'],
    ['out/<b> a.csv', ''],
  ]);
  expect(filesLeft).toBeUndefined();
  expect(existsSync(shop.folderOf('a'))).toBe(false);
  expect(readdirSync(join(shop.dataDir, 'checkouts'))).toEqual([]);
});

it('keeps only what the answer names beside commits, and never what was there before the agent', async () => {
  const shop = workshop();
  const script = `${commit('a.txt', 'a')}; echo 1 > out/shot.png; echo 2 > out/app.js; echo 3 > draft.md`;
  expect((await work(shop, `${script}; echo out/shot.png draft.md a.txt`)).kept).toEqual({ 'out/shot.png': '1\n' });
  expect((await work(shop, 'echo new > run.log; echo out/app.js')).kept).toEqual({ 'run.log': 'new\n' });
});

it('keeps nothing that the set-up made, and no copy of a file of the clone, even if the agent changed that', async () => {
  const shop = workshop({ setup: 'mkdir -p out; echo built > out/app.js', copy: ['local.log'] });
  writeFiles(shop.repo.config().path, { 'local.log': 'private' });
  const { kept, filesLeft } = await work(shop, 'echo more >> local.log; cat out/app.js > out/a.txt; echo out/app.js');
  expect([kept, filesLeft]).toEqual([{ 'out/a.txt': 'built\n' }, undefined]);
});

it('masks a secret in a text, and leaves other files with a secret on the runner', async () => {
  const shop = workshop();
  const { kept, files, filesLeft } = await work(
    shop,
    `echo key=walrus-42-walrus > out/a.txt; printf '\\0walrus-42-walrus' > out/b.bin; echo k > out/my.pem; echo out/my.pem`,
    {},
    { secrets: ['walrus-42-walrus'] },
  );
  expect([kept, files[0].isMasked]).toEqual([{ 'out/a.txt': 'key=[secret]\n' }, true]);
  expect(filesLeft).toMatchObject({ folder: shop.folderOf('a'), paths: ['out/my.pem', 'out/b.bin'] });
  expect(existsSync(join(filesLeft.folder, 'out/b.bin'))).toBe(true);
});

it.each([{}, { readOnly: true }])('leaves what is past the limit until a person lets it go: %j', async (order) => {
  const shop = workshop();
  const { files, filesLeft } = await work(
    shop,
    `for n in $(seq 100); do : > out/$n; done; echo long > out/z.pdf
     dd if=/dev/null of=out/film bs=1 seek=26214401 2>/dev/null; echo Made out/film and out/z.pdf.`,
    order,
  );
  expect([files.length, files[0].path]).toEqual([100, 'out/z.pdf']);
  expect(filesLeft).toMatchObject({
    count: 2,
    paths: ['out/film', 'out/99'],
    reason: expect.stringMatching(/25.0 MiB/),
  });
  const { folder } = filesLeft;
  await shop.cleanUp();
  await shop.lanes.free(['a'], new AbortController().signal);
  expect([existsSync(join(folder, 'out/film')), existsSync(join(folder, '.git'))]).toEqual([true, !order.readOnly]);
  rmSync(`${folder}.keep`);
  await shop.cleanUp();
  expect(readdirSync(join(folder, '..'))).toEqual([]);
});

it('sends a file from the next runner when this one stops before the server has it', async () => {
  const shop = workshop();
  const first = new MemoryRun({ lane: { key: 'a' } });
  first.sendFile = async () => (first.stop(), first.shutdown.throwIfAborted());
  const script = 'mkdir out; echo report >> out/report.pdf';
  expect(await shop.start(script, {}, {}, first).outcome).toBe('detached');

  shop.restart();
  const second = first.afterCrash();
  shop.lanes.reserve(second.request.runId, second.checkpoint);
  await shop.cleanUp();
  const { evidence } = await shop.start(script, {}, {}, second).outcome;
  expect(String(second.files[evidence.files[0].id])).toBe('report\n');
});

it('leaves the lane when the server refuses a file', async () => {
  const shop = workshop();
  const { filesLeft } = await work(shop, 'echo report > out/a', {}, { sendFile: async () => false });
  expect(readFileSync(join(filesLeft.folder, 'out/a'), 'utf8')).toBe('report\n');
});

it.each([
  ['See `out/a (1).pdf`.', 'out/a (1).pdf', true],
  ['It is in ./out/a.pdf.', 'out/a.pdf', true],
  ['out/a.pdf.bak, layout/a.pdf', 'out/a.pdf', false],
  ['報告はout/報告.pdfです', 'out/報告.pdf', true],
])('tells whether "%s" names %s', (answer, path, isNamed) => {
  expect(new Mentions(answer).has(path)).toBe(isNamed);
});
