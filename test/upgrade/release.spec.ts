import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GithubSimulator, HermesSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { GitRepository } from '../support/git-repository.js';
import { BIN, launch, Product, runCli } from '../support/product.js';
import { scratchFolder } from '../support/storage.js';
import { aRoute, COMMENT, hasLabels, hermesAgent, labelAdded, labelled } from '../support/world.js';

/** What `.ci/install-release` prints. */
const RELEASE = process.env.TEST_RELEASE;

const WORK = 'echo round >> rounds.txt && git add . && git -c user.name=A -c user.email=a@example.com commit -qm Round';

(RELEASE ? describe : describe.skip)('what the last release stored', () => {
  let github, hermes, repository, product, api, issues, stored, readerKey, browser;

  const requestsLike = (shape) => eventually(async () => expect((await api.listQueue()).requests).toMatchObject(shape));
  const cardLike = (shape) =>
    eventually(async () => expect((await api.getCard({ path: { id: '1' } })).card).toMatchObject(shape));
  const titlesRun = () => hermes.runs.map(({ prompt }) => prompt.split('\n')[0]);

  async function poll() {
    const since = Date.now();
    await api.resync();
    await eventually(async () =>
      expect(
        Date.parse((await api.listProjects()).projects.find(({ id }) => id === 'shop').lastPolledAt),
      ).toBeGreaterThan(since),
    );
  }

  /** What a person would miss, without the fields that change by themselves. */
  async function contents() {
    const { runs } = await api.listRuns({ query: { status: 'completed' } });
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
      line: (await api.listQueue()).requests.map(({ id, ref, routeId }) => ({ id, ref, routeId })),
      card: (({ title, body, column, rounds }) => ({ title, body, column, rounds }))(
        (await api.getCard({ path: { id: '1' } })).card,
      ),
      messages: (await api.listMessages({ path: { name: 'general' } })).messages,
      budgets: (await api.getBudgets()).budgets,
      keys: (await api.listKeys()).keys.map(({ id, name, scope }) => ({ id, name, scope })),
    };
  }

  // The release finishes some work, has one run under way, leaves the rest waiting or held, and is killed.
  beforeEach(async () => {
    [github, hermes] = await Promise.all([GithubSimulator.start(), HermesSimulator.start()]);
    repository = new GitRepository();
    const repo = github.addRepo('acme', 'shop');
    const route = (id, fields) =>
      aRoute('shop', 'coder', { id, name: id, prompt: '{{ticket.title}}', outcome: COMMENT, ...fields });
    const project = { id: 'shop', provider: 'github', apiUrl: github.url, token: github.maintainer.token };
    const config = {
      agents: [
        hermesAgent(hermes, 'coder'),
        { profile: 'worker', executor: 'command', command: ['sh', '-c', WORK], repositories: ['shop'] },
      ],
      repositories: [repository.config()],
      projects: [{ ...project, filters: { owner: 'acme', repo: 'shop' }, pollSeconds: 3600 }],
      routes: [
        route('added', { match: labelAdded('go'), guard: { refire: 'per-change' } }),
        route('unmarked', { match: labelled('quiet'), guard: { refire: 'once', markers: false } }),
      ],
    };
    product = await Product.prepare({ config });
    rmSync(join(product.dataDir, 'database'), { recursive: true, force: true });
    product.bin = RELEASE;
    ({ api } = await product.start());
    await poll();

    issues = {};
    const open = async (title, label, by = undefined) => {
      issues[title] = repo.openIssue({ title, labels: [label], by });
      await poll();
    };
    hermes.behaviour = (run) => (run.say('Working.'), run.complete('Done.'));
    await open('finished', 'go');
    await open('finished without a marker', 'quiet');
    await eventually(() => expect(Object.values(issues).map(({ comments }) => comments.length)).toEqual([1, 1]));
    hermes.behaviour = undefined;
    await open('under way', 'go');
    await hasLabels(issues['under way'], ['go', 'parallax:in-progress']);
    await open('waiting', 'go');
    await open('by a stranger', 'go', github.addUser('stranger', { role: 'read' }).login);
    await requestsLike([{ status: 'waiting' }, { status: 'held' }]);

    await api.createCard({ body: { title: 'Rounds', body: 'Add one 🎉', assignee: { agent: 'worker' } } });
    await cardLike({ column: 'review' });
    await api.sendMessage({ path: { name: 'general' }, body: { body: 'Good night' } });
    await api.saveBudgets({ body: { agents: { coder: { runsPerDay: 40 } } } });
    readerKey = (await api.createKey({ body: { scope: 'user', readOnly: true, name: 'Wall screen' } })).key;
    const owner = await api.createKey({ body: { scope: 'user', name: 'Laptop' } });
    const link = (await product.http('POST', '/v1/sign-in-links', { key: owner.key })).body;
    browser = { ownerId: owner.id, key: (await api.signIn({ body: { code: link.url.split('#code=')[1] } })).key };
    await eventually(async () => expect((await api.listRuns({ query: { status: 'running' } })).runs).toHaveLength(1));
    stored = await contents();
    await product.kill();
  });

  afterEach(async () => {
    await product?.kill();
    await Promise.all([github.close(), hermes.close()]);
    repository.remove();
  });

  async function expectWhole() {
    expect(await contents()).toMatchObject(stored);
    expect((await product.http('GET', '/v1/runs', { key: readerKey })).status).toBe(200);
    const statusOfBrowser = async () => (await product.http('GET', '/v1/me', { key: browser.key })).status;
    expect(await statusOfBrowser()).toBe(200);
    await api.revokeKey({ path: { id: browser.ownerId } });
    expect(await statusOfBrowser()).toBe(401);
  }

  async function expectLineToBeWorkedOnce() {
    await hasLabels(issues.waiting, ['go', 'parallax:done']);
    await poll();
    await requestsLike([{ status: 'held' }]);
    await api.releaseRequest({ path: { id: (await api.listQueue()).requests[0].id } });
    await hasLabels(issues['by a stranger'], ['go', 'parallax:done']);
    await poll();
    await requestsLike([]);
    expect(titlesRun()).toEqual(Object.keys(issues));
  }

  it('opens whole from its data folder, with its run, its line and its lane', async () => {
    product.bin = BIN;
    await product.start();
    await expectWhole();

    hermes.behaviour = (run) => run.complete('Done.');
    hermes.runs.at(-1).complete('Done.');
    await expectLineToBeWorkedOnce();
    expect(Object.values(issues).map(({ comments }) => comments.length)).toEqual([1, 1, 1, 1, 1]);

    await api.sendCardBack({ path: { id: '1' }, body: { body: 'Once more.' } });
    await cardLike({ column: 'review', rounds: 2 });
    expect(repository.git('show', 'parallax/board-1:rounds.txt')).toBe('round\nround');
  });

  it.each([
    ['keeps the old name', { name: 'shop' }],
    ['has the new name', { name: 'store' }],
    ['has the new name, and another repository the old', { name: 'store', isTaken: true }],
    ['has the new name, at a stop after the upgrade', { name: 'store', isUpgraded: true }],
  ])(
    'follows a repository that is renamed during a stop, if the config %s',
    async (_, { name, isTaken, isUpgraded }) => {
      product.bin = BIN;
      if (isUpgraded) {
        await product.start();
        await poll();
        await product.kill();
      }
      issues.finished.repo.rename('acme', 'store');
      if (isTaken) github.addRepo('acme', 'shop');
      const config = JSON.parse(readFileSync(product.configPath, 'utf8'));
      config.projects[0].filters.repo = name;
      product.writeConfig(config);
      await product.start();
      await poll();

      hermes.behaviour = (run) => run.complete('Done.');
      hermes.runs.at(-1).complete('Done.');
      await expectLineToBeWorkedOnce();
      expect(Object.values(issues).map(({ comments }) => comments.length)).toEqual([1, 1, 1, 1, 1]);
      expect((await api.listRuns({ query: { ref: 'acme/store#1' } })).runs).toMatchObject([{ title: 'finished' }]);
    },
  );

  it('opens whole from its backup, with its line', async () => {
    const file = join(scratchFolder(), 'backup');
    expect(await launch(['backup', file], product.env, undefined, RELEASE).exited).toMatchObject({ code: 0 });
    const [old, dataDir] = [product, scratchFolder()];
    for (const name of ['secret.key', 'parallax.yaml']) copyFileSync(join(old.dataDir, name), join(dataDir, name));
    product = new Product('up', { ...old.env, HOME: dataDir, PARALLAX_DATA_DIR: dataDir });
    expect(await runCli(['restore', file], product.env)).toMatchObject({ code: 0 });
    await product.start();
    // The runner of the new data folder has a key of its own.
    stored.keys = expect.arrayContaining(stored.keys);
    await expectWhole();

    hermes.behaviour = (run) => run.complete('Done.');
    hermes.runs.at(-1).cancel();
    await api.resume({ body: { all: true } });
    await expectLineToBeWorkedOnce();
  });
});
