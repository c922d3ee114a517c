import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { Dice } from '../../apps/drill/src/dice.js';
import { waitFor } from '../../scripts/support/wait-for.js';
import { copyMigratedDatabase } from '../support/database-templates.js';
import { eventually } from '../support/eventually.js';
import { LoopDisk, testsWithDisk } from '../support/loop-disk.js';
import { freePort, launch, newAdminKey, Product, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, COMMENT, hermesAgent, HOOK_SECRET, labelAdded } from '../support/world.js';

const withDisk = testsWithDisk('power cuts');
const { TEST_SEED = 'power', TEST_CUTS = '4' } = process.env;

let disk, dataDir, product, github, hermes;

beforeEach(async () => {
  disk = new LoopDisk();
  dataDir = join(disk.path, 'home', 'parallax');
  const env = { HOME: scratchFolder(), PARALLAX_DATA_DIR: dataDir, PARALLAX_PORT: String(await freePort()) };
  product = new Product('up', env);
});

afterEach(async () => {
  await Promise.all([product.kill(), github?.close(), hermes?.close()]);
  github = hermes = undefined;
  disk.remove();
});

async function cutPower() {
  await product.kill();
  disk.cutPower();
}

const textOf = (name) => readFileSync(join(dataDir, name), 'utf8');

withDisk('a first start that is cut again and again ends whole, with the key that it showed', async () => {
  const dice = new Dice(TEST_SEED);
  for (const [name, spreadMs] of [
    ['database.new/PG_VERSION', 200],
    ['database', 200],
    ['secret.key', 50],
  ]) {
    const { child } = (product.process = launch(['up'], product.env));
    await waitFor(name, () => child.exitCode !== null || existsSync(join(dataDir, name)), 200_000);
    await sleep(dice.below(spreadMs));
    expect(child.exitCode === null || product.log).toBe(true);
    await cutPower();
  }
  await product.start();
  const files = ['secret.key', 'parallax.yaml', 'client.json', 'runner/identity.json'];
  const before = files.map(textOf);
  await cutPower();

  expect(files.map(textOf)).toEqual(before);
  await product.start();
  expect(await product.callCli('status')).toMatchObject({ code: 0, stdout: expect.stringContaining('healthy') });
  expect(textOf('secret.key')).toBe(before[0]);
});

withDisk('cuts under load lose nothing that was acknowledged, and run nothing twice', async () => {
  const dice = new Dice(TEST_SEED);
  github = await GithubSimulator.start();
  hermes = await HermesSimulator.start({ profiles: {}, maxConcurrentRuns: 0 });
  hermes.behaviour = (run) => void setTimeout(() => run.complete('Done.'), 20);
  const repo = github.addRepo('acme', 'shop');
  // A command has no idempotency key, so only the runner's journal keeps it from running twice.
  const starts = join(scratchFolder(), 'starts');
  writeFileSync(starts, '');
  const command = ['sh', '-c', 'read ref && echo "$ref" >> "$0"; cat > /dev/null; sleep 0.1', starts];
  const project = { id: 'shop', provider: 'github', filters: { owner: 'acme', repo: 'shop' }, pollSeconds: 1 };
  copyMigratedDatabase(dataDir);
  product = new Product('up', { ...product.env, PARALLAX_ADMIN_KEY: newAdminKey() });
  product.writeConfig({
    agents: [hermesAgent(hermes, 'ada'), { profile: 'script', executor: 'command', command }],
    projects: [{ ...project, apiUrl: github.url, token: github.maintainer.token, webhookSecret: HOOK_SECRET }],
    // Without markers, the tracker cannot make up for a database that has forgotten.
    routes: ['ada', 'script'].map((name) =>
      aRoute('shop', name, {
        name,
        match: labelAdded(name),
        guard: { refire: 'once', markers: false },
        outcome: COMMENT,
      }),
    ),
  });
  disk.unmount();
  disk.mount();
  await product.start();
  const shop = async () => (await product.api.getProject({ path: { id: 'shop' } })).project;
  await eventually(async () => expect((await shop()).lastPolledAt).not.toBeNull());
  repo.addWebhook({ url: (await shop()).webhookUrl, secret: HOOK_SECRET });

  const cards = [];
  const issues = { ada: [], script: [] };
  const commandStarts = () => readFileSync(starts, 'utf8').split('\n').filter(Boolean);
  async function addCardsUntilCut() {
    // Not through the SDK, which would keep trying after the cut.
    for (;;) cards.push((await product.http('POST', '/v1/cards', { body: { title: 'A card' } })).body.card.id);
  }
  async function expectEveryCard() {
    const stored = [];
    for (let cursor; cursor !== null;) {
      const page = await product.api.listCards({ query: { limit: 200, cursor } });
      stored.push(...page.cards.map(({ id }) => id));
      cursor = page.nextCursor;
    }
    expect(cards.filter((id) => !stored.includes(id))).toEqual([]);
  }

  for (let cut = 0; cut < Number(TEST_CUTS); cut++) {
    const adding = addCardsUntilCut().catch(() => undefined);
    const [cardsBefore, runsBefore] = [cards.length, hermes.runs.length];
    for (const label of ['ada', 'script', 'ada', 'script', 'ada'])
      issues[label].push(repo.openIssue({ title: 'Work', labels: [label] }));
    await waitFor('work under way', () => cards.length > cardsBefore && hermes.runs.length > runsBefore);
    await sleep(dice.below(400));
    await cutPower();
    await adding;
    await product.start();
    await expectEveryCard();
  }

  const all = [...issues.ada, ...issues.script];
  // A comment that was cut off waits for its lease to end.
  await eventually(() => expect(all.filter(({ comments }) => !comments.length)).toEqual([]), 150_000);
  await eventually(async () => expect((await product.api.listQueue()).requests).toEqual([]));
  expect(all.map(({ comments }) => comments.length)).toEqual(all.map(() => 1));
  expect(hermes.runs.map(({ prompt }) => prompt.split('\n')[0]).sort()).toEqual(
    issues.ada.map(({ number }) => `acme/shop#${number}`).sort(),
  );
  expect(commandStarts().length).toBeGreaterThan(0);
  expect(commandStarts()).toEqual([...new Set(commandStarts())]);
  expect((await product.api.listRuns({ query: { limit: 200 } })).runs).toHaveLength(all.length);
});

withDisk('a backup and a restore are on the disk when they say that they are done', async () => {
  const source = await Product.prepare({ verb: 'server', env: { DATABASE_URL: '', REDIS_URL: '' } });
  copyMigratedDatabase(source.dataDir);
  const env = { ...source.env, PARALLAX_SECRET_KEY: 'the-secret-key-0123456789' };
  product = await new Product('server', env).start();
  await product.api.createCard({ body: { title: 'Kept' } });
  await product.stop();
  const file = join(disk.path, 'monday.backup');
  expect((await runCli(['backup', file], env)).code).toBe(0);
  disk.cutPower();

  product = new Product('server', { ...env, PARALLAX_DATA_DIR: dataDir });
  expect(await runCli(['restore', file], product.env)).toMatchObject({ code: 0 });
  disk.cutPower();
  await product.start();
  expect((await product.api.listCards()).cards).toMatchObject([{ title: 'Kept' }]);
});
