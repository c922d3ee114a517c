import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { gitIn, GitRepository } from '../support/git-repository.js';
import { BIN, launch, Product, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, COMMENT, hasLabels, hermesAgent, labelAdded, labelled } from '../support/world.js';
import { signedInPerson } from '../support/people.js';
import { gateStep, Workflows } from '../workflows/workflow-driver.js';

/** What `.ci/install-release` prints. */
const RELEASE = process.env.TEST_RELEASE;

const WORK = 'echo round >> rounds.txt && git add . && git -c user.name=A -c user.email=a@example.com commit -qm Round';

/** The release runs once. Each test has a project, an agent and a GitHub account of its own in what it leaves. */
const OWNERS = ['plain', 'unaware', 'aware', 'taken', 'later', 'restored'];
const CARDS = ['1', '2', '3'];

(RELEASE ? describe : describe.skip)('what the last release stored', () => {
  let github, repository, product, api, readerKey, browser, backup;
  const shops = {};

  const lineOf = async ({ id }) => (await api.listQueue()).requests.filter(({ routeId }) => routeId === `${id}-added`);
  const lineLike = (shop, shape) => eventually(async () => expect(await lineOf(shop)).toMatchObject(shape));
  const cardLike = (id, shape) =>
    eventually(async () => expect((await api.getCard({ path: { id } })).card).toMatchObject(shape));
  const commentCounts = ({ issues }) => Object.values(issues).map(({ comments }) => comments.length);

  async function poll(ids) {
    const since = Date.now();
    await api.resync();
    await eventually(async () => {
      const { projects } = await api.listProjects();
      const polled = projects.filter(({ lastPolledAt }) => Date.parse(lastPolledAt) > since).map(({ id }) => id);
      expect(polled).toEqual(expect.arrayContaining(ids));
    });
  }

  /** What a person would miss, without the fields that change by themselves. */
  async function contents(shop) {
    const completed = async (agentProfile) =>
      (await api.listRuns({ query: { status: 'completed', agentProfile } })).runs;
    const runs = [...(await completed('worker')), ...(await completed(shop.id))];
    return {
      runs: runs.map(({ id, triggerRef, summary, usage, createdAt }) => ({
        id,
        triggerRef,
        summary,
        usage,
        createdAt,
      })),
      transcript: (await api.listRunEvents({ path: { id: runs.at(-1).id } })).events,
      routes: (await api.listRoutes()).routes.map(({ id, match, execution }) => ({ id, match, execution })),
      line: (await lineOf(shop)).map(({ id, ref, routeId }) => ({ id, ref, routeId })),
      card: (({ title, body, column, rounds }) => ({ title, body, column, rounds }))(
        (await api.getCard({ path: { id: '1' } })).card,
      ),
      messages: (await api.listMessages({ path: { name: 'general' } })).messages,
      budgets: (await api.getBudgets()).budgets,
      keys: (await api.listKeys()).keys.map(({ id, name, scope }) => ({ id, name, scope })),
    };
  }

  async function startRelease() {
    github = await GithubSimulator.start();
    repository = new GitRepository();
    for (const id of OWNERS)
      shops[id] = { id, hermes: await HermesSimulator.start(), repo: github.addRepo(id, 'shop'), issues: {} };
    const route = (id, name, fields) =>
      aRoute(id, id, { id: `${id}-${name}`, name, prompt: '{{ticket.title}}', outcome: COMMENT, ...fields });
    const project = { provider: 'github', apiUrl: github.url, token: github.maintainer.token, pollSeconds: 3600 };
    const config = {
      agents: [
        ...OWNERS.map((id) => hermesAgent(shops[id].hermes, id, { githubLogin: github.addUser(`${id}-bot`).login })),
        { profile: 'worker', executor: 'command', command: ['sh', '-c', WORK], repositories: ['shop'] },
      ],
      repositories: [repository.config()],
      projects: OWNERS.map((id) => ({ ...project, id, filters: { owner: id, repo: 'shop' } })),
      routes: OWNERS.flatMap((id) => [
        // Its requests name their agent by a login, which the release stored without a provider.
        route(id, 'added', {
          trigger: { type: 'ticket', projectId: id, provider: 'github' },
          match: labelAdded('go'),
          target: { agentRef: { githubLogin: `${id}-bot` } },
          guard: { refire: 'per-change' },
        }),
        route(id, 'unmarked', { match: labelled('quiet'), guard: { refire: 'once', markers: false } }),
      ]),
    };
    product = await Product.prepare({ config });
    rmSync(join(product.dataDir, 'database'), { recursive: true, force: true });
    product.bin = RELEASE;
    ({ api } = await product.start());
    await poll(OWNERS);
  }

  /** In each project the release finishes some work, has one run under way, and leaves the rest waiting or held. */
  async function fillLines() {
    const all = Object.values(shops);
    const open = async (title, label, by = undefined) => {
      for (const { id, repo, issues } of all)
        issues[title] = repo.openIssue({ title, labels: [label], assignees: [`${id}-bot`], by });
      await poll(OWNERS);
    };
    for (const { hermes } of all) hermes.behaviour = (run) => (run.say('Working.'), run.complete('Done.'));
    await open('finished', 'go');
    await open('finished without a marker', 'quiet');
    for (const shop of all) await eventually(() => expect(commentCounts(shop)).toEqual([1, 1]));
    for (const { hermes } of all) hermes.behaviour = undefined;
    await open('under way', 'go');
    for (const { issues } of all) await hasLabels(issues['under way'], ['go', 'parallax:in-progress']);
    await open('waiting', 'go');
    await open('by a stranger', 'go', github.addUser('stranger', { role: 'read' }).login);
    for (const shop of all) await lineLike(shop, [{ status: 'waiting' }, { status: 'held' }]);
  }

  /** The second lane stops in a rebase, with a new commit. The third has the locks of a git that was killed. */
  function harmLanes() {
    const second = join(product.dataDir, 'lanes/shop/board-2');
    expect(() => gitIn(second, 'rebase', '--force-rebase', '--exec=false', 'main')).toThrow(/execution failed/);
    repository.commit({ 'half.txt': 'half' }, 'In the rebase', second);
    writeFiles(join(repository.path, '.git'), {
      'worktrees/board-3/index.lock': '',
      'refs/heads/parallax/board-3.lock': '',
    });
  }

  function rename(id, nameInConfig) {
    shops[id].repo.rename(id, 'store');
    const config = JSON.parse(readFileSync(product.configPath, 'utf8'));
    config.projects.find((project) => project.id === id).filters.repo = nameInConfig;
    product.writeConfig(config);
  }

  beforeAll(async () => {
    await startRelease();
    await fillLines();
    for (const id of CARDS) {
      await api.createCard({ body: { title: 'Rounds', body: 'Add one 🎉', assignee: { agent: 'worker' } } });
      await cardLike(id, { column: 'review' });
    }
    await api.sendMessage({ path: { name: 'general' }, body: { body: 'Good night' } });
    await api.saveBudgets({ body: { agents: { plain: { runsPerDay: 40 } } } });
    readerKey = (await api.createKey({ body: { scope: 'user', readOnly: true, name: 'Wall screen' } })).key;
    const owner = await api.createKey({ body: { scope: 'user', name: 'Laptop' } });
    const link = (await product.http('POST', '/v1/sign-in-links', { key: owner.key })).body;
    browser = { ownerId: owner.id, key: (await api.signIn({ body: { code: link.url.split('#code=')[1] } })).key };
    const flows = new Workflows(api);
    const gate = await flows.gate(await flows.run({ id: 'signed', steps: [gateStep('ship')] }));
    await product.http('POST', `/v1/gates/${gate.id}/approve`, { key: browser.key, body: { note: 'Fine' } });
    await flows.like(gate.workflowRunId, { status: 'completed' });
    await eventually(async () =>
      expect((await api.listRuns({ query: { status: 'running' } })).runs).toHaveLength(OWNERS.length),
    );
    for (const shop of [shops.plain, shops.restored]) shop.stored = await contents(shop);
    await product.kill();

    backup = join(scratchFolder(), 'backup');
    expect(await launch(['backup', backup], product.env, undefined, RELEASE).exited).toMatchObject({ code: 0 });
    harmLanes();
    rename('unaware', 'shop');
    rename('aware', 'store');
    rename('taken', 'store');
    github.addRepo('taken', 'shop');
    product.bin = BIN;
    await product.start();
  });

  afterAll(async () => {
    await product?.kill();
    await Promise.all([github, ...Object.values(shops).map(({ hermes }) => hermes)].map((server) => server.close()));
    repository.remove();
  });

  async function expectWhole(shop) {
    expect(await contents(shop)).toMatchObject(shop.stored);
    expect((await product.http('GET', '/v1/runs', { key: readerKey })).status).toBe(200);
    const statusOfBrowser = async () => (await product.http('GET', '/v1/me', { key: browser.key })).status;
    expect(await statusOfBrowser()).toBe(200);
    await api.revokeKey({ path: { id: browser.ownerId } });
    expect(await statusOfBrowser()).toBe(401);
    const { keys } = await api.listKeys();
    expect(keys.find(({ id }) => id === browser.ownerId).madeBy).toBe('PARALLAX_ADMIN_KEY');

    // A person's answer continues the chain of signatures that the release began.
    const flows = new Workflows(api);
    const gate = await flows.gate(await flows.start('signed'));
    await (await signedInPerson(product, api, 'member')).api.approveGate({ path: { id: gate.id } });
    const verified = JSON.parse((await product.callCli('log', 'verify', '--json')).stdout);
    expect(verified).toMatchObject({ ok: true, checked: 2 });
  }

  async function expectLineToBeWorkedOnce(shop) {
    const { id, issues, hermes } = shop;
    await hasLabels(issues.waiting, ['go', 'parallax:done']);
    await poll([id]);
    await lineLike(shop, [{ status: 'held' }]);
    await api.releaseRequest({ path: { id: (await lineOf(shop))[0].id } });
    await hasLabels(issues['by a stranger'], ['go', 'parallax:done']);
    await poll([id]);
    await lineLike(shop, []);
    expect(hermes.runs.map(({ prompt }) => prompt.split('\n')[0])).toEqual(Object.keys(issues));
  }

  async function expectToCarryOn(shop) {
    await poll([shop.id]);
    shop.hermes.behaviour = (run) => run.complete('Done.');
    shop.hermes.runs.at(-1).complete('Done.');
    await expectLineToBeWorkedOnce(shop);
    expect(commentCounts(shop)).toEqual([1, 1, 1, 1, 1]);
  }

  it('opens whole from its data folder, with its run and its line', async () => {
    await expectWhole(shops.plain);
    await expectToCarryOn(shops.plain);
  });

  it.each([
    ['as it was left', '1', ''],
    ['after a half-done rebase', '2', 'half'],
    ['after stale locks', '3', ''],
  ])('carries on in a lane %s', async (_, id, kept) => {
    await api.sendCardBack({ path: { id }, body: { body: 'Once more.' } });
    await cardLike(id, { column: 'review', rounds: 2, lastResult: 'completed' });
    expect(repository.git('show', `parallax/board-${id}:rounds.txt`)).toBe('round\nround');
    const dropped = repository.git('for-each-ref', '--format=%(refname)', `refs/parallax/dropped/board-${id}`);
    expect(dropped && repository.git('show', `${dropped}:half.txt`)).toBe(kept);
  });

  it.each([
    ['keeps the old name', 'unaware'],
    ['has the new name', 'aware'],
    ['has the new name, and another repository the old', 'taken'],
    ['has the new name, at a stop after the upgrade', 'later'],
  ])('follows a repository that is renamed during a stop, if the config %s', async (_, id) => {
    if (id === 'later') {
      await poll([id]);
      await product.kill();
      rename(id, 'store');
      await product.start();
    }
    await expectToCarryOn(shops[id]);
    expect((await api.listRuns({ query: { ref: `${id}/store#1` } })).runs).toMatchObject([{ title: 'finished' }]);
  });

  // It comes last, since it replaces the product.
  it('opens whole from its backup, with its line', async () => {
    const [old, dataDir, shop] = [product, scratchFolder(), shops.restored];
    await old.kill();
    for (const name of ['secret.key', 'parallax.yaml']) copyFileSync(join(old.dataDir, name), join(dataDir, name));
    product = new Product('up', { ...old.env, HOME: dataDir, PARALLAX_DATA_DIR: dataDir });
    expect(await runCli(['restore', backup], product.env)).toMatchObject({ code: 0 });
    await product.start();
    // The runner of the new data folder has a key of its own.
    shop.stored.keys = expect.arrayContaining(shop.stored.keys);
    await expectWhole(shop);

    shop.hermes.behaviour = (run) => run.complete('Done.');
    shop.hermes.runs.at(-1).cancel();
    await api.resume({ body: { all: true } });
    await expectLineToBeWorkedOnce(shop);
  });
});
