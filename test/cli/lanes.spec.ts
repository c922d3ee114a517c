import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callCli } from '../support/call-cli.js';
import { eventually } from '../support/eventually.js';
import { launch } from '../support/product.js';
import { CONFINED, describeInSandbox } from '../support/sandbox.js';
import { commit, useWorkshop } from '../support/workshop.js';
import { aRoute, labelled } from '../support/world.js';

const open = useWorkshop();

const AGENT = 'agents:\n  - { profile: coder, executor: command, command: [cat], repositories: [shop] }\n';

function cli(shop, config, ...args) {
  writeFileSync(join(shop.dataDir, 'parallax.yaml'), config);
  return callCli(args, { HOME: shop.repo.folder, PARALLAX_DATA_DIR: shop.dataDir });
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

describeInSandbox("preflight's own lane", () => {
  const agentFor = (repositories) => ({
    profile: 'coder',
    executor: 'command',
    command: ['cat'],
    repositories: repositories.map(({ name }) => name),
  });

  function start(shop, repositories, more = {}, ...flags) {
    const config = { agents: [agentFor(repositories)], repositories, ...more };
    writeFileSync(join(shop.dataDir, 'parallax.yaml'), JSON.stringify(config));
    return launch(['preflight', '--json', ...flags], {
      HOME: shop.notes,
      PARALLAX_DATA_DIR: shop.dataDir,
      ...CONFINED,
    });
  }

  async function findingsOf({ exited }, subjects = /^(lane|gate|setup) /) {
    return JSON.parse((await exited).stdout).checks.filter(({ subject }) => subjects.test(subject));
  }

  const tracesIn = ({ repo, dataDir }) => ({
    refs: repo.git('for-each-ref'),
    user: repo.snapshot(),
    data: readdirSync(dataDir).filter((name) => !['parallax.yaml', 'audit.jsonl', 'node-path'].includes(name)),
  });

  it('runs the set-up and the gates on the base, shows how a failure ends, and leaves nothing', async () => {
    const shop = open();
    const before = tracesIn(shop);
    const gates = {
      confined: `test -e installed && test ! -e ${shop.dataDir}/parallax.yaml`,
      red: 'seq 100; echo "Refused $SHOP_TOKEN"; exit 3',
    };
    const env = { SHOP_TOKEN: 'tangerine-walrus-42' };
    const trial = start(shop, [
      shop.repo.config({ setup: 'touch installed', gates, env }),
      shop.repo.config({ name: 'unset', setup: 'echo "No registry"; exit 4' }),
    ]);
    expect(await findingsOf(trial)).toMatchObject([
      { status: 'ok', subject: 'lane of shop', detail: expect.stringMatching(/its set-up passes/) },
      { status: 'ok', subject: 'gate confined of shop' },
      { status: 'failed', code: 'gate', detail: expect.stringMatching(/code 3\.\n +\| 82\n[^]*Refused \[secret\]$/) },
      { status: 'failed', subject: 'lane of unset', detail: expect.stringMatching(/code 4[^]*\| No registry$/) },
    ]);
    expect(trial.stderr).toMatch(/shop: The gate "red" is running/);
    expect(tracesIn(shop)).toEqual(before);
  });

  it('is spared by a runner that cleans up, and is removed after a kill and at an interrupt', async () => {
    const shop = open();
    await shop.work(commit('a.txt', 'a'));
    const before = tracesIn(shop);
    const reachGate = async () => {
      const trial = start(shop, [shop.repo.config({ gates: { slow: 'sleep 60' } })]);
      await eventually(() => expect(trial.stderr).toMatch(/"slow" is running/));
      return trial;
    };
    const killed = await reachGate();
    await shop.cleanUp();
    expect([shop.repo.git('branch', '--list', 'parallax/preflight*'), shop.warnings]).toEqual([
      expect.stringMatching(/preflight/),
      [],
    ]);
    killed.child.kill('SIGKILL');
    await killed.exited;

    const interrupted = await reachGate();
    interrupted.child.kill('SIGINT');
    expect(await findingsOf(interrupted)).toMatchObject([{ status: 'failed', detail: 'It was interrupted.' }]);
    expect(tracesIn(shop)).toEqual(before);
  });

  it('names the cause for a clone in which no lane can be made', async () => {
    const clone = (name, attributes, settings) => {
      const { repo } = open({}, { '.gitattributes': attributes, 'a.bin': 'data' });
      for (const setting of Object.entries(settings)) repo.git('config', ...setting);
      return repo.config({ name, gates: {} });
    };
    const unlocked = { 'filter.git-crypt.smudge': '"git-crypt" smudge', 'filter.git-crypt.required': 'true' };
    const signing = { 'commit.gpgsign': 'true', 'gpg.format': 'ssh', 'user.signingkey': '/nowhere/key' };
    const shop = open();
    const repositories = [
      clone('crypt', '*.bin filter=git-crypt', unlocked),
      clone('large', '*.bin filter=lfs', { 'filter.lfs.process': '', 'filter.lfs.smudge': '' }),
      clone('signed', '', signing),
    ];
    const hasLfs = spawnSync('git', ['lfs', 'version']).status === 0;
    const causes = [/filter "git-crypt"/, hasLfs ? /git lfs install/ : /git-lfs is not installed/, /cannot sign/];
    expect(await findingsOf(start(shop, repositories, {}, '--mode', 'runner'))).toMatchObject(
      causes.map((cause) => ({ status: 'failed', code: 'no_lane', detail: expect.stringMatching(cause) })),
    );
  });

  it('fails a route whose push or pull request could not work', async () => {
    const shop = open();
    const repositories = [
      shop.repo.config({ name: 'locked' }),
      shop.repo.config({ name: 'nameless', push: true }),
      shop.repo.config({ name: 'ready', push: true, github: 'acme/shop' }),
    ];
    const routes = repositories.map(({ name }) =>
      aRoute('board', 'coder', {
        name,
        match: labelled(name),
        execution: { lane: { repository: name, pullRequest: true } },
      }),
    );
    const trial = start(shop, repositories, { routes }, '--no-lanes');
    expect(await findingsOf(trial, /^(route|lane) /)).toMatchObject([
      { status: 'failed', code: 'lane', detail: expect.stringMatching(/Set "push: true"/) },
      { status: 'failed', code: 'lane', detail: expect.stringMatching(/Set "github: /) },
      { status: 'failed', code: 'no_project', subject: 'route ready' },
    ]);
  });
});
