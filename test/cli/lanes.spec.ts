import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '../support/product.js';
import { commit, useWorkshop } from '../support/workshop.js';

const open = useWorkshop();

const AGENT = 'agents:\n  - { profile: coder, executor: command, command: [cat], repositories: [shop] }\n';

function cli(shop, config, ...args) {
  writeFileSync(join(shop.dataDir, 'parallax.yaml'), config);
  return runCli(args, { HOME: shop.repo.folder, PARALLAX_DATA_DIR: shop.dataDir });
}

it('lists lanes without a server, and those of the other repositories when one is broken', async () => {
  const shop = open();
  await shop.work(`${commit('a.txt', 'a')}; touch draft`);
  const table = await cli(shop, 'repositories: [{ name: shop, path: ../shop }]', 'lanes');
  expect([table.code, table.stdout.split('\n')[1].split(/ +/)]).toEqual([
    0,
    ['shop', 'parallax/a', '1', 'yes', 'no', expect.stringMatching(/^\d/), 'KiB', shop.folderOf('a')],
  ]);
  const json = await cli(
    shop,
    'repositories: [{ name: gone, path: gone }, { name: shop, path: ~/shop }]',
    'lanes',
    '--json',
  );
  expect([json.code, json.stderr]).toEqual([1, expect.stringMatching(/"gone" cannot be listed/)]);
  expect(JSON.parse(json.stdout).lanes).toMatchObject([{ branch: 'parallax/a', commitsAhead: 1, uncommitted: true }]);
});

it('validates repositories, by line', async () => {
  const shop = open();
  const problemsIn = async (entries) => (await cli(shop, `${AGENT}repositories:\n${entries}`, 'validate')).stderr;
  expect(await problemsIn('  - { name: shops, path: . }')).toMatch(/line 2: agents\[0\]\.repositories\[0\].*"shops"/);
  expect(await problemsIn('  - name: shop\n    path: .\n    base: --all\n    protect: [../x]\n    gate: x')).toMatch(
    /line 6: repositories\[0\]\.base[^]*line 7: repositories\[0\]\.protect\[0\][^]*line 8: .*Did you mean "gates"/,
  );
});

it('checks each repository in preflight', async () => {
  const shop = open();
  const entries = ['name: shop', 'name: idle', 'name: wrong, base: trunk'].map(
    (fields) => `{ ${fields}, path: ~/shop }`,
  );
  const { stdout } = await cli(
    shop,
    `${AGENT}repositories: [${entries.join()}]`,
    'preflight',
    '--json',
    '--mode',
    'runner',
  );
  expect(JSON.parse(stdout).checks.filter(({ subject }) => subject.startsWith('repository'))).toMatchObject([
    { status: 'ok', detail: `${shop.repo.path}, from origin/main, with 0 gates` },
    { status: 'warning', detail: 'No agent works in it.' },
    { status: 'failed', detail: expect.stringMatching(/no branch "trunk"/) },
  ]);
});
