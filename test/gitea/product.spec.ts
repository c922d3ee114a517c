import { join } from 'node:path';
import { eventually } from '../support/eventually.js';
import { gitIn } from '../support/git-repository.js';
import { describeWithGitea, GiteaRepository, nextSecond } from '../support/gitea.js';
import { scratchFolder } from '../support/storage.js';
import { COMMENT, HOOK_SECRET, labelAdded, labelled, Stage, useWorld } from '../support/world.js';

const STRANGERS = { status: 'held', heldFor: 'untrusted', reason: expect.stringContaining('eve') };

/** With a webhook, nothing is polled for unless the test settles. */
class GiteaStage extends Stage {
  async save(fields = {}) {
    const body = this.repo.project({ id: this.id, pollSeconds: 3600, webhookSecret: HOOK_SECRET, ...fields });
    return (await this.api.saveProject({ body })).project;
  }

  /** Lets the product hear of what has happened, in this stage's way. */
  async notice() {
    if (!this.hasWebhook) await this.poll();
  }

  hasLabels(number, labels) {
    return eventually(async () => expect(await this.repo.labelsOn(number)).toEqual(labels));
  }
}

describeWithGitea('Parallax on a real Gitea', () => {
  const world = useWorld({ namedAgents: { critic: { giteaLogin: 'critic' } } });

  async function stageOn(repo, hasWebhook = false) {
    const stage = Object.assign(new GiteaStage(world, repo.owner, repo), { hasWebhook });
    const { webhookUrl } = await stage.save();
    if (hasWebhook) await repo.addWebhook({ url: webhookUrl, secret: HOOK_SECRET });
    await stage.polledAfter();
    return stage;
  }

  describe.each([
    ['polling', false],
    ['webhook', true],
  ])('by %s', (way, hasWebhook) => {
    it('gives a label one run, one comment and its labels, and holds a stranger', async () => {
      const repo = await GiteaRepository.create();
      const stage = await stageOn(repo, hasWebhook);
      const outcome = { ...COMMENT, labels: { add: ['triaged'], remove: ['go'] } };
      await stage.route({ match: labelAdded('go'), outcome });
      await stage.route({ match: { titleMatches: 'urgent' } });
      const number = await repo.openIssue();
      await repo.addLabel(number, 'go', 'bob');
      await repo.openIssue({ title: 'urgent', by: 'eve' });
      await stage.notice();

      const run = await stage.agent.run();
      await stage.hasLabels(number, ['go', 'parallax:in-progress']);
      run.complete('All done.');
      await stage.hasLabels(number, ['parallax:done', 'triaged']);
      await stage.queueLike([STRANGERS]);
      await stage.settle();
      expect(await stage.runs()).toMatchObject([{ status: 'completed', triggerRef: `${repo.slug}#${number}` }]);
      expect(await repo.comments(number)).toEqual([{ author: 'parallax', body: expect.stringContaining('All done.') }]);
    });

    it('gives three review rounds three runs', async () => {
      const repo = await GiteaRepository.create({ hasCode: true });
      await repo.grant('critic', 'write');
      const stage = await stageOn(repo, hasWebhook);
      await stage.route({
        type: 'pr_review_requested',
        target: { agentRef: { giteaLogin: 'critic' } },
        match: { reviewersAdded: { any: ['critic'] } },
        guard: { refire: 'per-change' },
      });
      await repo.push('fix', { 'a.txt': 'a\n' }, { by: 'bob' });
      const number = await repo.openPull({ branch: 'fix', by: 'bob' });
      const runs = () => world.hermes.runsOf('critic').filter(({ prompt }) => prompt.includes(repo.slug));
      const comments = [{ path: 'a.txt', line: 1, body: 'Not this.' }];

      for (const round of [1, 2, 3]) {
        if (round === 2) await repo.push('fix', { 'a.txt': 'b\n' }, { by: 'bob' });
        await repo.requestReview(number, 'critic', 'bob');
        await stage.notice();
        await eventually(() => expect(runs()).toHaveLength(round));
        await repo.review(number, {
          by: 'critic',
          verdict: round < 3 ? 'changes-requested' : 'approved',
          body: 'So.',
          comments,
        });
        runs()[round - 1].complete('Reviewed.');
        await stage.runLike({ status: 'completed' }, round);
      }
      await stage.settle();
      expect([runs().length, await stage.queue()]).toEqual([3, []]);
    });

    it('starts a run for a comment, a review and a failed status', async () => {
      const repo = await GiteaRepository.create({ hasCode: true });
      const stage = await stageOn(repo, hasWebhook);
      world.hermes.behaviour = (run) => run.complete('Done.');
      await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: 'comment' });
      await stage.route({ type: 'pr_review', prompt: 'review' });
      await stage.route({ type: 'check_failed', prompt: 'check' });
      const sha = await repo.push('fix', { 'a.txt': 'a\n' }, { by: 'bob' });
      const number = await repo.openPull({ branch: 'fix', by: 'bob' });
      await nextSecond();
      await stage.settle();

      const acts = [
        () => repo.comment(number, '/fix'),
        () => repo.review(number, { verdict: 'changes-requested', body: 'No.' }),
        () => repo.report(sha, { name: 'test', status: 'failed' }),
      ];
      for (const [index, act] of acts.entries()) {
        await act();
        await stage.notice();
        await stage.runLike({ status: 'completed' }, index + 1);
      }
      await stage.settle();
      expect(stage.agent.runs().map(({ prompt }) => prompt.split('\n')[0])).toEqual(['comment', 'review', 'check']);
    });

    it("pushes a lane's branch and opens its pull request, knowing the clone by its remote alone", async () => {
      const repo = await GiteaRepository.create({ hasCode: true, isPrivate: true });
      const path = join(scratchFolder(), 'clone');
      gitIn('.', 'clone', '--template=', repo.remote, path);
      const [profile, name] = [`coder-${way}`, `clone-${way}`];
      const command = ['sh', '-c', 'cat >/dev/null; echo new > cart.txt; git add -A; git commit -qm Cart; echo Done.'];
      await world.configure({
        repositories: [{ name, path, gates: { test: 'test -f cart.txt || test -f README.md' }, push: true }],
        agents: [{ profile, executor: 'command', command, repositories: [name] }],
      });
      const stage = await stageOn(repo, hasWebhook);
      const execution = { verify: ['auto'], lane: { pullRequest: true } };
      await stage.route({ agent: { profile }, match: labelled('go'), execution, outcome: COMMENT });
      const number = await repo.openIssue({ title: 'Add a cart', labels: ['go'] });
      await stage.notice();

      await stage.hasLabels(number, ['go', 'parallax:done']);
      const pulls = await repo.call('GET', '/pulls');
      expect(pulls).toMatchObject([{ title: 'Add a cart', user: { login: 'parallax' }, base: { ref: 'main' } }]);
      expect(await repo.fileAt(pulls[0].head.ref, 'cart.txt')).toBe('new\n');
      expect((await repo.comments(number))[0].body).toMatch(/\*\*Verified\*\*[^]*\/pulls\/2\n/);
    });
  });

  it.each([
    ['public', false],
    ['private', true],
  ])(
    "never runs a stranger's text that replaced the one a maintainer saw, in a %s repository",
    async (_, isPrivate) => {
      const repo = await GiteaRepository.create({ isPrivate });
      const stage = await stageOn(repo);
      world.hermes.behaviour = (run) => run.complete('Done.');
      await stage.route({ match: labelled('go'), prompt: '{{ticket.body}}' });
      await stage.route({ type: 'comment', match: { command: '/fix' }, prompt: '{{ticket.body}}' });
      const open = (body) => repo.openIssue({ body, by: 'eve' });
      const stored = await open('stored');
      await stage.settle();
      await nextSecond();
      const [unseen, commanded, untouched] = [await open('unseen'), await open('commanded'), await open('untouched')];
      for (const number of [stored, unseen]) await repo.addLabel(number, 'go');
      // Gitea dates the label and the item's update apart, and an update in a later second would count as an edit.
      await eventually(async () => {
        await repo.removeLabel(untouched, 'go');
        await repo.addLabel(untouched, 'go');
        const { created_at: labelledAt } = (await repo.call('GET', `/issues/${untouched}/timeline`)).at(-1);
        expect((await repo.call('GET', `/issues/${untouched}`)).updated_at).toBe(labelledAt);
      });
      await repo.comment(commanded, '/fix');
      await nextSecond();
      for (const number of [stored, unseen, commanded]) await repo.edit(number, { body: 'swapped' }, 'eve');
      // A public page shows that this is no edit.
      if (!isPrivate) await repo.comment(untouched, 'Thanks!', 'eve');

      await stage.poll();
      await stage.runLike({ status: 'completed' }, 2);
      await stage.queueLike([{ heldFor: 'untrusted' }, { heldFor: 'untrusted' }]);
      expect(
        stage.agent
          .runs()
          .map(({ prompt }) => prompt.split('\n')[0])
          .sort(),
      ).toEqual(['stored', 'untouched']);
    },
  );

  it("starts its account's templates, with prompts that ask for no program of GitHub's", async () => {
    const repo = await GiteaRepository.create({ hasCode: true });
    await repo.grant('critic', 'write');
    const stage = await stageOn(repo, true);
    const values = { '<PROJECT_ID>': stage.id, '<AGENT_GITEA_LOGIN>': 'critic' };
    const [issue, pulls] = [await repo.openIssue(), []];
    for (const by of ['bob', 'critic', 'ada']) {
      await repo.push(by, { 'a.txt': 'a\n' }, { by });
      pulls.push(await repo.openPull({ branch: by, by }));
    }
    const acts = {
      'gitea-assigned-implementation': () => repo.edit(issue, { assignees: ['critic'] }),
      'gitea-pr-review-cycle': () => repo.requestReview(pulls[0], 'critic'),
      'gitea-pr-review-feedback': () => repo.review(pulls[1], { verdict: 'changes-requested', body: 'No.' }),
      'gitea-pr-assigned': () => repo.edit(pulls[2], { assignees: ['critic'] }),
    };
    const routeIds = [];
    for (const id of Object.keys(acts)) {
      const { route } = await world.api.fillRouteTemplate({ path: { id }, body: { values } });
      // A check of the agent's work would send it back, and only the start is of interest here.
      const body = { ...route, execution: { prompt: route.execution.prompt } };
      routeIds.push((await world.api.saveRoute({ body })).route.id);
    }
    await nextSecond();
    await stage.settle();

    const prompts = [];
    world.hermes.behaviour = (run) => (prompts.push(run.prompt), run.complete('Done.'));
    for (const [index, act] of Object.values(acts).entries()) {
      await act();
      await stage.runLike({ status: 'completed', routeId: routeIds[index] }, index + 1);
    }
    expect(prompts.map((prompt) => [prompt.includes(repo.slug), /`gh[ `]|\{\{/.test(prompt)])).toEqual(
      Array(4).fill([true, false]),
    );
  });

  it("keeps its claims through a rename and a transfer, and drops a deleted issue's request", async () => {
    const repo = await GiteaRepository.create();
    const stage = await stageOn(repo, true);
    await stage.route({ match: labelled('go'), guard: { refire: 'once', markers: false }, outcome: COMMENT });
    const number = await repo.openIssue({ labels: ['go'] });
    const run = await stage.agent.run();
    const doomed = await repo.openIssue({ labels: ['go'] });
    await stage.queueLike([{}]);
    await repo.call('DELETE', `/issues/${doomed}`);
    await stage.queueLike([]);

    await repo.rename('store');
    await repo.transfer();
    run.complete('Done.');
    await eventually(async () => expect(await repo.comments(number)).toHaveLength(1));
    const later = await repo.openIssue({ labels: ['go'] });
    (await stage.agent.run(2)).complete('Done.');
    await stage.runLike({ status: 'completed', triggerRef: `${repo.slug}#${later}` }, 2);
    await stage.settle();
    expect(await stage.runs()).toHaveLength(2);
  });
});
