import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GithubSimulator, HermesSimulator, SlackSimulator, WebhookReceiver } from '#simulators';
import { copyMigratedDatabase } from '../support/database-templates.js';
import { eventually } from '../support/eventually.js';
import { LoopDisk, testsWithDisk } from '../support/loop-disk.js';
import { freePort, newAdminKey, Product, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, COMMENT, hasLabels, hermesAgent, labelled } from '../support/world.js';

const withDisk = testsWithDisk('a full disk');

let disk, product, github, hermes, slack, receiver, channel, repo;

beforeEach(async () => {
  disk = new LoopDisk();
  github = await GithubSimulator.start();
  hermes = await HermesSimulator.start({ profiles: {}, behaviour: (run) => run.complete('Done.') });
  slack = await SlackSimulator.start();
  receiver = await WebhookReceiver.start();
  receiver.secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
  channel = slack.addChannel();
  repo = github.addRepo('acme', 'shop');
  product = new Product('up', {
    HOME: scratchFolder(),
    PARALLAX_DATA_DIR: join(disk.path, 'parallax'),
    PARALLAX_PORT: String(await freePort()),
    PARALLAX_ADMIN_KEY: newAdminKey(),
  });
  copyMigratedDatabase(product.dataDir);
  const project = { id: 'shop', provider: 'github', filters: { owner: 'acme', repo: 'shop' }, pollSeconds: 1 };
  product.writeConfig({
    agents: [hermesAgent(hermes, 'ada')],
    projects: [{ ...project, apiUrl: github.url, token: github.maintainer.token }],
    routes: [aRoute('shop', 'ada', { match: labelled('go'), outcome: COMMENT })],
    slack: { webhookUrl: channel.url, events: ['disk.full'] },
    webhooks: [{ id: 'ops', url: receiver.url, secret: receiver.secret, events: ['disk.*'] }],
  });
});

afterEach(async () => {
  await product.callCli('stop');
  await Promise.all([product.kill(), ...[github, hermes, slack, receiver].map((simulator) => simulator.close())]);
  disk.remove();
});

const health = () => product.http('GET', '/health');
const headlines = () => channel.messages.map(({ text }) => text);
const webhookTypes = () => receiver.events.map(({ type }) => type);

/** Resolves to the titles of the cards that were taken, and to the answer that ended it. */
async function addCardsUntilRefused() {
  for (const titles = []; ;) {
    const body = { title: `Card ${titles.length}`, body: randomBytes(24_000).toString('base64') };
    const answer = await product.http('POST', '/v1/cards', { body });
    if (answer.status !== 201) return { titles, refusal: answer };
    titles.push(body.title);
  }
}

withDisk.each([
  ['with no byte free', 0],
  ['without room for the next file of the log', 8],
])('a disk %s is reported everywhere, and work goes on once there is room', async (_, leavingMb) => {
  // In the background, so that its log is on that disk too.
  expect(await runCli(['start'], product.env)).toMatchObject({ code: 0 });
  await eventually(async () => expect((await product.api.listProjects()).projects[0].lastPolledAt).not.toBeNull());
  disk.fill({ leavingMb });
  const { titles, refusal } = await addCardsUntilRefused();
  const issue = repo.openIssue({ title: 'Work', labels: ['go'] });

  expect(refusal).toMatchObject({ status: 507, body: { code: 'disk_full' } });
  expect(await health()).toMatchObject({ status: 503, body: { error: expect.stringContaining('The disk is full') } });
  expect(await product.callCli('status')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The disk is full'),
  });
  await eventually(() =>
    expect([headlines(), webhookTypes()]).toEqual([['The disk of the database is full'], ['disk.full']]),
  );

  disk.makeRoom();
  await eventually(async () => expect((await health()).status).toBe(200));
  expect(readFileSync(join(product.dataDir, 'parallax.log'), 'utf8')).toMatch(/disk is full[^]*Work goes on again/);
  await hasLabels(issue, ['go', 'parallax:done']);
  expect([hermes.runs.length, issue.comments.length]).toEqual([1, 1]);
  const stored = [];
  for (let cursor; cursor !== null;) {
    const page = await product.api.listCards({ query: { limit: 200, cursor } });
    stored.push(...page.cards.map(({ title }) => title));
    cursor = page.nextCursor;
  }
  expect(stored.sort()).toEqual(titles.sort());
  await eventually(() =>
    expect([headlines(), webhookTypes()]).toEqual([
      ['The disk of the database is full', 'The disk of the database is no longer full'],
      ['disk.full', 'disk.recovered'],
    ]),
  );
});

withDisk('a start on a full disk names the cause, and the next one works', async () => {
  const elsewhere = { ...product.env, PARALLAX_DATA_DIR: join(disk.path, 'new') };
  const namesTheCause = { code: 1, stderr: expect.stringMatching(/The disk .*is full/) };
  disk.fill({ leavingMb: 10 });
  expect(await runCli(['up'], elsewhere)).toMatchObject(namesTheCause);
  disk.fill();
  expect(await runCli(['up'], product.env)).toMatchObject(namesTheCause);
  expect(await runCli(['start'], product.env)).toMatchObject(namesTheCause);
  disk.makeRoom();
  await product.start();
  expect((await health()).status).toBe(200);
});
