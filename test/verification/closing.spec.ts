import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { LinearSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { writeFiles } from '../support/files.js';
import { GitRepository } from '../support/git-repository.js';
import { hasSandbox } from '../support/sandbox.js';
import { aRoute, COMMENT, hasLabels, labelled, Stage, useWorld } from '../support/world.js';

const repository = new GitRepository();
const notes = join(repository.folder, 'notes');
mkdirSync(notes);

/** The prompt is a name. The agent commits a file of that name, says so, and works until the test lets it end. */
const SCRIPT = `read -r name; echo done > $name.txt; git add -A; git commit -qm $name; touch ${notes}/$name
until [ -e ${notes}/$name-may-end ]; do sleep 0.05; done`;
const confined = (isolation) => hasSandbox && { isolation };
const closer = { profile: 'closer', executor: 'command', command: ['sh', '-c', SCRIPT], repositories: ['closing'] };
const world = useWorld({
  agents: [{ ...closer, ...confined({ write: [notes] }) }],
  config: {
    repositories: [repository.config({ name: 'closing', github: 'acme/closing', push: true, ...confined({}) })],
  },
});
afterAll(() => repository.remove());

const OUTCOME = { ...COMMENT, labels: { add: ['in-review'] }, onFailure: { labels: { add: ['broken'] } } };
const stoppedSince = (why) => ({ status: 'canceled', verdict: 'unverified', error: `Stopped, since ${why}.` });

/** An issue that a Hermes agent has begun on. */
async function begun({ webhook = true, open = 'openIssue', ...route } = {}) {
  const stage = await world.stage({ webhook });
  await stage.route({ match: labelled('go'), outcome: OUTCOME, ...route });
  const item = stage.repo[open]({ title: 'Mend the cart', labels: ['go'] });
  if (!webhook) await stage.poll();
  const run = await stage.agent.run();
  await hasLabels(item, ['go', 'parallax:in-progress']);
  await stage.settle();
  return { stage, item, run, ref: `${stage.repo.fullName}#1` };
}

describe('an item that a person closes', () => {
  it('gets no push and no pull request, although no poll has seen the close, and gets both once it is reopened', async () => {
    const stage = new Stage(world, 'closing', world.github.addRepo('acme', 'closing'));
    await stage.save();
    await stage.polledAfter();
    const execution = { verify: ['gates'], lane: { pullRequest: true } };
    const agent = { profile: 'closer' };
    await stage.route({ agent, match: labelled('go'), prompt: '{{ticket.title}}', execution, outcome: OUTCOME });
    const issue = stage.repo.openIssue({ title: 'cart', labels: ['go'] });
    await stage.poll();
    await eventually(() => expect(existsSync(join(notes, 'cart'))).toBe(true));
    await hasLabels(issue, ['go', 'parallax:in-progress']);

    issue.closeAs('not_planned');
    writeFiles(notes, { 'cart-may-end': '' });
    await stage.runLike(stoppedSince('maintainer closed acme/closing#1'));
    await hasLabels(issue, ['go']);
    expect(repository.remoteGit('branch', '--list', 'parallax/*')).toBe('');
    expect(repository.git('show', 'parallax/acme-closing-1:cart.txt')).toBe('done');
    expect([stage.repo.items.length, issue.comments, (await stage.runs()).length]).toEqual([1, [], 1]);

    issue.reopen();
    await stage.poll();
    await hasLabels(issue, ['go', 'in-review', 'parallax:done']);
    expect(repository.remoteGit('show', 'parallax/acme-closing-1:cart.txt')).toBe('done');
    expect(stage.repo.items[1]).toMatchObject({ head: 'parallax/acme-closing-1' });
  });

  it.each([
    ['an issue', { open: 'openIssue' }, 'close', 'closed'],
    ['a pull request', { open: 'openPull', type: 'pr_event' }, 'merge', 'merged'],
  ])('has its agent stopped, when it is %s', async (_, route, act, verb) => {
    const { stage, item, run, ref } = await begun(route);
    item[act]();
    await stage.runLike(stoppedSince(`maintainer ${verb} ${ref}`));
    await hasLabels(item, ['go']);
    expect([run.active, item.comments]).toEqual([false, []]);
  });

  it.each([
    ['fix', { execution: { verify: ['pull-request'] } }],
    ['review', { execution: { reviewer: 'closer' } }],
    ['new state', { outcome: { state: 'open' } }],
  ])('gets no %s when its agent ends before a poll has seen the close', async (_, route) => {
    const { stage, item, run, ref } = await begun({ webhook: false, ...route });
    item.close();
    run.complete('Done.');
    await stage.runLike(stoppedSince(`maintainer closed ${ref}`));
    await hasLabels(item, ['go']);
    expect([item.state, (await stage.runs()).length]).toEqual(['closed', 1]);
  });

  it('has a fix that is under way stopped', async () => {
    const { stage, item, run, ref } = await begun({ execution: { verify: ['pull-request'] } });
    run.complete('Done.');
    await stage.agent.run(2);
    item.close();
    for (const nth of [1, 2]) await stage.runLike(stoppedSince(`maintainer closed ${ref}`), nth);
    await hasLabels(item, ['go']);
  });

  it('has the workflow that a route started stopped', async () => {
    const stage = await world.stage();
    const steps = ['first', 'second'].map((name) => ({
      name,
      type: 'agent',
      agent: stage.agent.profile,
      prompt: name,
      wait: true,
    }));
    await world.api.saveWorkflow({ body: { id: 'closing', name: 'Closing', steps } });
    await stage.route({ match: labelled('go'), target: { workflowId: 'closing' }, outcome: OUTCOME });
    const issue = stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
    await stage.agent.run();
    issue.close();
    for (const nth of [1, 2]) await stage.runLike(stoppedSince(`maintainer closed ${stage.repo.fullName}#1`), nth);
    await hasLabels(issue, ['go']);
    expect(stage.agent.runs().map(({ active }) => active)).toEqual([false]);
  });

  it.each(['Canceled', 'Done'])('has its agent stopped, when it is moved to %s on Linear', async (state) => {
    const linear = await LinearSimulator.start();
    try {
      const [team, ada] = [linear.addTeam('ENG'), linear.addUser('Ada')];
      const stage = new Stage(world, `linear-${state.toLowerCase()}`);
      const project = { id: stage.id, provider: 'linear', apiUrl: linear.url, token: ada.token, pollSeconds: 3600 };
      await world.api.saveProject({ body: { ...project, filters: { team: 'ENG' } } });
      await stage.polledAfter();
      await stage.route({ match: labelled('go') });
      const issue = team.openIssue({ title: 'Mend the cart', labels: ['go'] });
      await stage.poll();
      await hasLabels(issue, ['go', 'parallax:in-progress']);
      await stage.agent.run();
      linear.advanceClock(600);
      issue.setState(state, ada.id);
      await stage.poll();
      await stage.runLike(stoppedSince(`Ada closed ENG-1 as ${state}`));
      await hasLabels(issue, ['go']);
    } finally {
      await linear.close();
    }
  });

  it.each([
    ['archive', undefined, 'archived REF'],
    ['move', { column: 'done' }, 'closed REF as done'],
  ])("has a route's run stopped, when it is a card that they %s", async (verb, body, deed) => {
    const agent = world.agent();
    await world.api.saveRoute({ body: aRoute('board', agent.profile, { match: labelled(verb) }) });
    const { card } = await world.api.createCard({ body: { title: 'Mend the cart', labels: [verb] } });
    await agent.run();
    await world.product.http('POST', `/v1/cards/${card.number}/${verb}`, { body });
    await eventually(async () =>
      expect((await world.api.listRuns({ query: { ref: card.ref } })).runs).toMatchObject([
        stoppedSince(`${card.author} ${deed.replace('REF', card.ref)}`),
      ]),
    );
  });
});

describe('a close that stops nothing', () => {
  async function endsWell({ stage, item, run }) {
    await stage.settle();
    run.complete('Done.');
    await stage.runLike({ status: 'completed' });
    await hasLabels(item, ['go', 'in-review', 'parallax:done']);
  }

  it("is one by the agent's own account", async () => {
    const work = await begun();
    work.item.close(work.stage.agent.login);
    await endsWell(work);
  });

  it('is one under a route that names the closed state', async () => {
    const work = await begun({ match: { ...labelled('go'), state: { any: ['open', 'closed'] } } });
    work.item.close();
    await endsWell(work);
  });

  it("is the merge of the run's own pull request, at a head that its agent pushed", async () => {
    const work = await begun({ open: 'openPull', type: 'pr_event' });
    work.item.push(work.stage.agent.login);
    await work.stage.settle();
    work.item.merge();
    await endsWell(work);
  });

  it('is the merge of a pull request that the agent has opened in this run', async () => {
    const work = await begun();
    const pull = work.stage.repo.openPull({ title: 'Cart', by: work.stage.agent.login });
    await work.stage.settle();
    pull.merge();
    work.item.close();
    await endsWell(work);
  });

  it('is the merge of the pull request whose checks the run waits for', async () => {
    const { stage, item, run } = await begun({ webhook: false, execution: { verify: ['auto'] } });
    const pull = stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
    pull.check({ name: 'ci', conclusion: null });
    pull.check({ name: 'lint', conclusion: 'success' });
    run.complete(`Opened PR #${pull.number}.`);
    await stage.runLike({ statusReason: expect.stringMatching(/Waiting for the checks/) });
    pull.merge();
    item.close();
    pull.check({ name: 'ci', conclusion: 'success' });
    await stage.runLike({ status: 'completed', verdict: 'verified' });
    await hasLabels(item, ['go', 'in-review', 'parallax:done']);
  });
});
