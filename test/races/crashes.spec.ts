import { BeadsSimulator } from '#simulators';
import { tableOf, to } from '../board/table.js';
import { FollowedShop } from '../pull-requests/followed-shop.js';
import { simulatedGithub } from '../sources/simulated-github.js';
import { eventually } from '../support/eventually.js';
import { Product } from '../support/product.js';
import { COMMENT, hasLabels, labelAdded, labelled, latch, Stage, World } from '../support/world.js';

const ROUTE = { match: labelAdded('go'), outcome: { ...COMMENT, labels: { add: ['reviewed'] } } };
const FINISHED = ['go', 'reviewed', 'parallax:done'];
const NEVER = latch().opened;

const bd = await BeadsSimulator.start({ version: '0.62' });
const store = bd.addStore('till');
const killed = latch();
let world;

/**
 * One kill -9 serves them all. Each begins some work, and resolves to what happens while Parallax is down and to the test
 * that follows the next start. Those that hold an answer back come last, so that no call times out before the kill.
 */
const SCENES = {
  async 'picks up the same Hermes run, keeps the line, and sees what happened meanwhile'() {
    const stage = await world.stage();
    await stage.route(ROUTE);
    const issues = ['Running', 'Waiting', 'Labelled while down'].map((title) => stage.repo.openIssue({ title }));
    issues[0].addLabel('go');
    const run = await stage.agent.run();
    issues[1].addLabel('go');
    await stage.settle();
    return {
      whileDown: () => issues[2].addLabel('go'),
      async test() {
        await stage.queueLike([{ title: 'Waiting' }, { title: 'Labelled while down' }]);
        expect(stage.agent.runs()).toHaveLength(1);

        run.complete('PARALLAX_SUMMARY: Survived.');
        for (const nth of [2, 3]) (await stage.agent.run(nth)).complete('Done.');
        for (const issue of issues) await hasLabels(issue, FINISHED);
        await stage.settle();
        await stage.runLike({ status: 'completed', hermesRunId: run.id, summary: 'Survived.' });
        expect(issues.map(({ comments }) => comments.length)).toEqual([1, 1, 1]);
        expect(stage.agent.runs()).toHaveLength(3);
      },
    };
  },

  async "gives a card its run's result once"() {
    const { add, becomes, runsOn } = tableOf(() => world.api);
    const agent = world.agent();
    const card = await add('In hand', to(agent));
    const run = await agent.run();
    return {
      whileDown: () => run.complete('Survived'),
      async test() {
        await becomes(card, { column: 'review', rounds: 1, comments: [{ body: 'Survived' }] });
        expect(await runsOn(card)).toHaveLength(1);
      },
    };
  },

  async 'gives a followed pull request one round, one reply and one merge'() {
    const forge = simulatedGithub(world.github, { name: 'followed', realGit: false });
    forge.repo.ci.addJob('test', () => ({ conclusion: 'success' }));
    const shop = await FollowedShop.open(world, forge, { pollSeconds: 1 });
    await shop.follow({ merge: 'green' }, { type: 'pr_event', match: labelAdded('go') });
    const pull = forge.repo.openPull({ title: 'Mine', files: { 'app.txt': 'one' }, by: 'ada' });
    pull.review({ state: 'commented', comments: [{ path: 'app.txt', line: 1, body: 'Two' }] }, 'bob');
    pull.addLabel('go', 'ada');
    const round = await shop.agent.run();
    return {
      whileDown() {
        pull.push(shop.agent.login, { 'app.txt': 'two' });
        round.complete('Done.');
      },
      async test() {
        await shop.pullLike(`${shop.slug}#1`, { state: 'merged', mergedBy: 'parallax', rounds: 1 });
        await shop.statusLike(pull, /Merged/);
        expect([shop.agent.runs().length, pull.threads[0].comments.length]).toEqual([1, 2]);
      },
    };
  },

  async 'rests an agent until its usage limit ends, and its ticket then goes on first, unfailed'() {
    const resetsAt = Math.floor(Date.now() / 1000) + 4 * 3600;
    const until = new Date(resetsAt * 1000).toISOString();
    const waiting = { status: 'queued', error: null, statusReason: expect.stringContaining(`rests until ${until}`) };
    const stage = await world.stage();
    const { agent } = stage;
    await stage.route({ match: labelled('go'), outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'First', labels: ['go'] });
    const first = await agent.run();
    stage.repo.openIssue({ title: 'Second', labels: ['go'] });
    await stage.queueLike([{ title: 'Second' }]);
    first.fail(`Error code: 429 - {'error': {'type': 'usage_limit_reached', 'resets_at': ${resetsAt}}}`);
    const { id } = await stage.runLike(waiting);
    return {
      async test() {
        await stage.queueLike([{ title: 'Second', waitingFor: 'agent-resting' }]);
        await stage.settle();
        const shown = (await world.api.listAgents()).agents.find(({ profile }) => profile === agent.profile);
        expect(shown).toMatchObject({ status: 'resting', rest: { until } });
        expect(await stage.runs()).toMatchObject([waiting]);
        expect([agent.runs().length, issue.comments]).toEqual([1, []]);
        await hasLabels(issue, ['go', 'parallax:in-progress']);

        await world.api.resume({ body: { agentProfile: agent.profile } });
        const again = await agent.run(2);
        expect(again.prompt).toContain(first.prompt);
        again.complete('PARALLAX_SUMMARY: Done after all.');
        await stage.runLike({ id, status: 'completed' });
        await hasLabels(issue, ['go', 'parallax:done']);
        expect(issue.comments).toMatchObject([{ body: expect.stringContaining('Done after all.') }]);
        const types = (await stage.events()).filter(({ runId }) => runId === id).map(({ type }) => type);
        expect(types.reverse()).toEqual(['run.queued', 'run.started', 'run.limited', 'run.continued', 'run.completed']);
        (await agent.run(3)).complete('Done.');
        await stage.runLike({ title: 'Second', status: 'completed' }, 2);
      },
    };
  },

  async 'verifies a run whose agent was free while its checks ran, across an outage too'() {
    const stage = await world.stage();
    await stage.route({ match: labelled('go'), execution: { verify: ['auto'] }, outcome: COMMENT });
    const issue = stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
    const run = await stage.agent.run();
    const pull = stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
    pull.check({ name: 'ci', conclusion: null });
    pull.check({ name: 'lint', conclusion: 'success' });
    world.github.faults.add({ path: '/actions/runs', status: 502, times: 1 });
    const url = `${world.github.url}/${stage.repo.fullName}/pull/${pull.number}`;
    run.complete(`PARALLAX_SUMMARY: ${url}, commit ${pull.headSha}. Tests pass.`);
    const { id } = await stage.runLike({
      isBeingChecked: true,
      verdict: 'pending',
      statusReason: expect.stringMatching(/checks on .*: ci/),
    });
    await world.api.createRun({ body: { agentProfile: stage.agent.profile, prompt: 'Meanwhile' } });
    (await stage.agent.run(2)).complete('Done.');
    return {
      async test() {
        await hasLabels(issue, ['go', 'parallax:in-progress']);
        pull.check({ name: 'ci', conclusion: 'success' });
        await hasLabels(issue, ['go', 'parallax:done']);
        expect((await world.api.getRun({ path: { id } })).run.receipt).toMatchObject({
          verdict: 'verified',
          pullRequest: { number: pull.number, headSha: pull.headSha },
          checks: ['pull-request', 'pull-request-checks'].map((name) => ({ name, passed: true })),
          claims: ['pull_request', 'commit', 'tests'].map((kind) => ({ kind, verdict: 'confirmed' })),
        });
        expect(issue.comments).toMatchObject([
          { body: expect.stringMatching(/\*\*Verified\*\*[^]*✓ pull-request-checks/) },
        ]);
      },
    };
  },

  async 'doubles no write whose answer had not come, to Hermes or to GitHub'() {
    const [creating, commenting] = [await world.stage(), await world.stage()];
    await Promise.all([creating.route(ROUTE), commenting.route(ROUTE)]);
    const commented = commenting.repo.openIssue({ title: 'Killed in its comment', labels: ['go'] });
    const finishing = await commenting.agent.run();
    world.github.faults.add({ method: 'POST', path: '/comments', holdReply: NEVER });
    world.hermes.faults.add({ method: 'POST', path: '/v1/runs', holdReply: NEVER });
    const created = creating.repo.openIssue({ title: 'Killed in its create', labels: ['go'] });
    const run = await creating.agent.run();
    finishing.complete('Done.');
    await eventually(() => expect(commented.comments).toHaveLength(1));
    return {
      whileDown: () => run.complete('Finished while nobody watched.'),
      async test() {
        for (const [stage, issue] of [
          [creating, created],
          [commenting, commented],
        ]) {
          await hasLabels(issue, FINISHED);
          await stage.settle();
          expect(issue.comments).toHaveLength(1);
          expect(stage.agent.runs()).toHaveLength(1);
        }
      },
    };
  },

  async 'claims a bead once, although the claim had not been recorded'() {
    const stage = new Stage(world, 'till');
    const bead = store.add({ title: 'Fix the till' });
    const project = { id: 'till', provider: 'beads', filters: { store: 'till' }, pollSeconds: 3600 };
    await world.api.saveProject({ body: project });
    await stage.polledAfter();
    const claimed = latch();
    bd.faults = [{ match: /--claim/, after: () => (claimed.open(), killed.opened) }];
    await stage.route();
    await claimed.opened;
    let runsAtTheKill;
    return {
      whileDown: () => (runsAtTheKill = [...stage.agent.runs()]),
      async test() {
        expect(runsAtTheKill).toEqual([]);
        (await stage.agent.run()).complete('Done.');
        await eventually(() => expect(bead).toMatchObject({ status: 'closed', labels: ['parallax:done'] }));
        expect(bd.calls.filter((argv) => argv.includes(bead.id) && argv.includes('--claim'))).toHaveLength(1);
        expect([(await stage.runs()).length, bd.overlaps]).toEqual([1, 0]);
      },
    };
  },
};

describe('after kill -9, Parallax', () => {
  const begun = {};

  beforeAll(async () => {
    const beads = [{ name: 'till', path: store.path, command: bd.command }];
    world = await World.start({ product: Product, idleAgents: 8, config: { beads } });
    for (const [name, begin] of Object.entries(SCENES)) begun[name] = await begin();
    await world.product.kill();
    killed.open();
    world.expectNoFault();
    for (const { whileDown } of Object.values(begun)) whileDown?.();
    await world.product.start();
  });
  afterEach(() => world.expectNoFault());
  afterAll(() => Promise.all([world?.close(), bd.close()]));

  for (const name of Object.keys(SCENES)) it(name, () => begun[name].test());
});
