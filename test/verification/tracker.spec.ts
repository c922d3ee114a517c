import { eventually } from '../support/eventually.js';
import { aRoute, COMMENT, hasLabels, labelled, useWorld } from '../support/world.js';

const world = useWorld();

const urlOf = (pull) => `${world.github.url}/${pull.repo.fullName}/pull/${pull.number}`;

/** An issue that a Hermes agent has begun on. */
async function begun(execution = {}) {
  const stage = await world.stage();
  await stage.route({ match: labelled('go'), execution: { verify: ['auto'], ...execution }, outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
  const receipt = async () => (await world.api.getRun({ path: { id: (await stage.runs())[0].id } })).run.receipt;
  const openPull = (conclusion) => {
    const pull = stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
    pull.check({ name: 'ci', conclusion });
    return pull;
  };
  return { stage, issue, receipt, openPull, run: await stage.agent.run() };
}

describe('an agent whose files cannot be seen', () => {
  it('is verified when it cites its pull request by the new name of a repository that the config knows by the old', async () => {
    const { stage, issue, run, receipt, openPull } = await begun();
    const pull = openPull('success');
    stage.repo.rename('acme', `${stage.id}-store`);
    run.complete(`Done: ${world.github.url}/acme/${stage.id}-store/pull/${pull.number}`);
    await hasLabels(issue, ['go', 'parallax:done']);
    expect(await receipt()).toMatchObject({ verdict: 'verified', claims: [{ verdict: 'confirmed' }], followUps: [] });
  });

  it("fails for another repository's pull request, an invented commit or a closed pull request, after two fixes", async () => {
    const { stage, issue, run, receipt, openPull } = await begun();
    const elsewhere = world.github.addRepo('acme', `${stage.id}-other`).openPull({ title: 'Not ours' });
    elsewhere.check({ name: 'ci', conclusion: 'success' });
    run.complete(`Done: ${urlOf(elsewhere)}`);
    const first = await stage.agent.run(2);
    expect(first.prompt).toContain(`is refuted. It is in ${elsewhere.repo.fullName}, not in ${stage.repo.fullName}.`);
    const closed = openPull('success');
    closed.close();
    const theirs = stage.repo.openPull({ title: 'By a person' });
    theirs.check({ name: 'ci', conclusion: 'success' });
    first.complete(`Done: ${urlOf(closed)} ${urlOf(theirs)}`);
    const second = await stage.agent.run(3);
    expect(second.prompt).toContain('only pull requests that are closed');
    second.complete(`Done: ${urlOf(openPull('success'))}, commit 0123456789ab, and PR #99`);

    await hasLabels(issue, ['go', 'parallax:failed']);
    await stage.settle();
    expect(await receipt()).toMatchObject({
      verdict: 'failed',
      claims: [
        { verdict: 'confirmed' },
        { text: '0123456789ab', verdict: 'refuted' },
        { text: '#99', verdict: 'refuted' },
      ],
      followUps: [{ kind: 'fix' }, { kind: 'fix' }],
    });
    expect(issue.comments).toMatchObject([{ body: expect.stringMatching(/has no such commit[^]*sent back 2 times/) }]);
    expect(stage.agent.runs()).toHaveLength(3);
    expect((await world.api.listAlerts()).alerts).toEqual([]);
  });

  it("mends failed checks and then a reviewer's findings, never while the review goes on", async () => {
    const reviewer = world.agent();
    const { stage, issue, run, receipt, openPull } = await begun({ reviewer: reviewer.profile });
    const pull = openPull('failure');
    const mend = async (nth, told) => {
      const fix = await stage.agent.run(nth);
      expect([fix.prompt, fix.sessionId]).toEqual([expect.stringContaining(told), run.sessionId]);
      pull.push(stage.agent.login);
      pull.check({ name: 'ci', conclusion: 'success' });
      fix.complete(`PARALLAX_SUMMARY: Attempt ${nth}.`);
    };
    run.complete(`${urlOf(pull)} is ready. The tests pass.`);
    await mend(2, '- ci: The step "Run ci" failed.');

    const review = await reviewer.run();
    expect(review.prompt).toContain(pull.headSha);
    await stage.settle();
    expect([stage.agent.runs().length, reviewer.runs().length]).toEqual([2, 1]);
    review.complete('The total is off by one.\nPARALLAX_SUMMARY: FAIL');
    await mend(3, 'The total is off by one.');
    (await reviewer.run(2)).complete('**PARALLAX_SUMMARY:** pass');

    await hasLabels(issue, ['go', 'parallax:done']);
    expect(await receipt()).toMatchObject({
      verdict: 'verified',
      pullRequest: { headSha: pull.headSha },
      followUps: ['fix', 'review', 'fix', 'review'].map((kind) => ({ kind, runId: expect.any(String) })),
    });
    expect(issue.comments).toMatchObject([{ body: expect.stringContaining('Attempt 3.') }]);
  });

  it('is verified though its review and its fix each meet a usage limit, which uses up no fix', async () => {
    const reviewer = world.agent();
    const { stage, issue, run, receipt } = await begun({ verify: [], reviewer: reviewer.profile });
    const limit = "You've hit your usage limit. Try again in 1 second.";
    run.complete('Done.');
    (await reviewer.run()).fail(limit);
    (await reviewer.run(2)).complete('The total is off by one.\nPARALLAX_SUMMARY: FAIL');
    (await stage.agent.run(2)).fail(limit);
    (await stage.agent.run(3)).complete('Mended.');
    (await reviewer.run(3)).complete('PARALLAX_SUMMARY: PASS');

    await hasLabels(issue, ['go', 'parallax:done']);
    expect(await receipt()).toMatchObject({
      verdict: 'verified',
      followUps: ['review', 'fix', 'review'].map((kind) => ({ kind })),
    });
  });

  it('keeps its item until a canceled review has stopped', async () => {
    const reviewer = world.agent();
    const { stage, issue, run, receipt } = await begun({ verify: [], reviewer: reviewer.profile });
    run.complete('Done.');
    await reviewer.run();
    await eventually(async () => expect((await receipt()).followUps).toMatchObject([{ runId: expect.any(String) }]));
    await world.api.cancelRun({ path: { id: (await stage.runs())[0].id } });
    await hasLabels(issue, ['go']);
    const [judged, review] = await stage.runs();
    expect([judged.status, review.status, review.followsRunId]).toEqual(['canceled', 'canceled', judged.id]);
    expect(judged.endedAt >= review.endedAt).toBe(true);
  });

  it('fails at once when it is asked for gates, or when its checks never end', async () => {
    const gated = await begun({ verify: ['claims', 'pull-request-checks'], timeoutSeconds: 3 });
    gated.run.complete(urlOf(gated.openPull(null)));
    await gated.stage.runLike({ status: 'failed', error: expect.stringContaining('did not end in time: ci') });
    expect(gated.stage.agent.runs()).toHaveLength(1);

    const { profile } = gated.stage.agent;
    world.hermes.behaviour = (run) => run.complete('The gates pass.');
    await world.api.createRun({ body: { agentProfile: profile, prompt: 'Go', execution: { verify: ['gates'] } } });
    await eventually(async () =>
      expect((await world.api.listRuns({ query: { agentProfile: profile, routeId: 'manual' } })).runs).toMatchObject([
        { status: 'failed', error: expect.stringMatching(/repositor|no lane/) },
      ]),
    );
  });

  it('is judged on a pull request by that one alone, whose head must move', async () => {
    const stage = await world.stage();
    const execution = { verify: ['auto'], fixAttempts: 1, reviewer: 'nobody' };
    const route = aRoute(stage.id, stage.agent.profile, { type: 'pr_event', match: labelled('go'), execution });
    expect((await world.api.saveRoute({ body: route })).warnings).toMatchObject([{ path: 'execution.reviewer' }]);
    const [pull, other] = [['go'], []].map((labels) =>
      stage.repo.openPull({ title: 'Work', labels, by: stage.agent.login }),
    );
    for (const green of [pull, other]) green.check({ name: 'ci', conclusion: 'success' });
    (await stage.agent.run()).complete(`Fixed, as in ${urlOf(other)}.`);
    const fix = await stage.agent.run(2);
    expect(fix.prompt).toContain('Nothing was pushed to the pull request #1.');
    pull.push(stage.agent.login);
    pull.check({ name: 'ci', conclusion: 'success' });
    fix.complete('Pushed.');
    await stage.runLike({ status: 'failed', error: 'No runner offers its reviewer, "nobody".' });
  });

  it('has the pull request that it cites followed, where Parallax would have opened that of a lane', async () => {
    const { stage, run, openPull } = await begun({ lane: { pullRequest: true, optional: true }, follow: {} });
    const url = urlOf(openPull('success'));
    run.complete(`Done: ${url}`);
    await stage.runLike({ status: 'completed', verdict: 'verified' });
    expect((await world.api.listPullRequests()).pullRequests).toContainEqual(expect.objectContaining({ url }));
  });

  it("holds a fix once its route's dollars are spent", async () => {
    const { stage, run } = await begun();
    const [{ routeId }] = await stage.runs();
    await world.api.saveBudgets({ body: { routes: { [routeId]: { dollarsPerDay: 0 } } } });
    run.complete('Done.');
    await stage.queueLike([{ heldFor: 'budget' }]);
    await world.api.saveBudgets({ body: {} });
  });

  it('is not sent back once it has said that it is stuck', async () => {
    const { stage, run } = await begun();
    const { key } = await world.api.createKey({ body: { scope: 'agent', agentProfile: stage.agent.profile } });
    await world.product.http('POST', '/v1/agent/stuck', { key, body: { reason: 'No access' } });
    run.complete('I gave up.');
    await stage.runLike({ status: 'failed', verdict: 'failed', stuckReason: 'No access' });
    expect(await stage.runs()).toHaveLength(1);
  });

  it('is shown as unverified when it has no checks, whatever it cites', async () => {
    const { issue, run, receipt } = await begun({ verify: undefined });
    run.complete('Done in commit 0123456789ab.');
    await hasLabels(issue, ['go', 'parallax:done']);
    expect(await receipt()).toMatchObject({ verdict: 'unverified', claims: [{ verdict: 'unchecked' }], gates: [] });
    expect(issue.comments[0].body).toContain('**Unverified**');
  });
});

it('names what is wrong with the terms', async () => {
  const post = async (path, body) => (await world.product.http('POST', path, { body })).body.details;
  const execution = { verify: ['tests'], fixAtempts: 1, lane: { readOnly: true, push: true } };
  expect((await post('/v1/cards', { title: 'Bad', execution })).map(({ path }) => path).sort()).toEqual([
    'execution.fixAtempts',
    'execution.lane',
    'execution.verify[0]',
  ]);
  const route = {
    name: 'Loop',
    trigger: { type: 'pr_event', projectId: 'p' },
    target: { agentRef: { profile: 'a' } },
    execution: { prompt: 'Go', lane: { pullRequest: true } },
  };
  expect(await post('/v1/routes', route)).toMatchObject([{ path: 'execution.lane.pullRequest' }]);
});
