import { GUIDE_PERMISSIONS } from '#simulators';
import { eventually } from '../support/eventually.js';
import { COMMENT, hasLabels, labelAdded, labelled, useWorld } from '../support/world.js';

const world = useWorld();

const FOR_TRIAGE = { issues: 'write', pull_requests: 'write' };
const urlOf = (pull) => `${world.github.url}/${pull.repo.fullName}/pull/${pull.number}`;

const stageWith = (user, options = {}) =>
  world.stage({ ...options, project: { token: world.github.addUser('dana', user).token } });

const status = async () => (await world.product.cli('status')).stdout.replace(/\s+/g, ' ');

/** Has the stage's agent answer an issue, and returns the receipt once the issue has the marker. */
async function answered(stage, answer, { verify = ['auto'], marker = 'parallax:done' } = {}) {
  await stage.route({ match: labelled('go'), execution: { verify }, outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Mend the cart', labels: ['go'] });
  (await stage.agent.run()).complete(answer());
  await hasLabels(issue, ['go', marker]);
  expect(stage.agent.runs()).toHaveLength(1);
  const { run } = await world.api.getRun({ path: { id: (await stage.runs())[0].id } });
  return { ...run.receipt, error: run.error, comment: issue.comments[0].body };
}

function greenPull(stage) {
  const pull = stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
  pull.check({ name: 'ci', conclusion: 'success' });
  return pull;
}

describe('a token that cannot read checks', () => {
  it('leaves good work unverified under auto, and names what it lacks', async () => {
    const stage = await stageWith({ permissions: FOR_TRIAGE });
    const pull = greenPull(stage);
    const receipt = await answered(stage, () => `${urlOf(pull)}, commit ${pull.headSha}. Tests pass.`);
    expect(receipt).toMatchObject({
      verdict: 'unverified',
      claims: [{ verdict: 'confirmed' }, { verdict: 'unchecked' }, { verdict: 'unchecked' }],
      comment: expect.stringMatching(/Unverified[^]*"Contents: read"[^]*"Actions: read".*"Commit statuses: read"/),
    });
    const shown = await status();
    expect(shown).toContain('Its token lacks "Actions: read"');
    expect(shown).not.toContain(`project ${stage.id} lacks`);
  });

  it('fails a run that names pull-request-checks, without sending it back', async () => {
    const stage = await stageWith({ permissions: FOR_TRIAGE });
    const options = { verify: ['pull-request-checks'], marker: 'parallax:failed' };
    expect((await answered(stage, () => urlOf(greenPull(stage)), options)).error).toContain('"Actions: read"');
  });

  it('is a problem in status once a route waits for failed checks', async () => {
    const stage = await stageWith({ permissions: { ...GUIDE_PERMISSIONS, actions: undefined } });
    await stage.route({ type: 'check_failed' });
    await stage.poll();
    expect(await status()).toContain(`project ${stage.id} lacks "Actions: read"`);
  });
});

it('leaves a run unverified when its token loses the pull requests in mid-run', async () => {
  const { token } = world.github.addUser('dana');
  const stage = await world.stage({ project: { token } });
  const receipt = await answered(stage, () => {
    world.github.setTokenPermissions(token, { issues: 'write' });
    return urlOf(greenPull(stage));
  });
  expect(receipt).toMatchObject({
    verdict: 'unverified',
    unchecked: [expect.stringContaining('"Pull requests: read"')],
  });
});

it.each([
  ["the guide's token", {}],
  ['a classic token', { scopes: ['repo'] }],
])('verifies a green pull request beside a superseded run, with %s', async (_, user) => {
  const stage = await stageWith(user, { webhook: false });
  await stage.route({ type: 'check_failed', agent: world.agent() });
  const pull = stage.repo.openPull({ title: 'Cart', by: stage.agent.login });
  pull.check({ workflow: 'CI', name: 'test', conclusion: 'cancelled' });
  pull.check({ workflow: 'CI', name: 'all-green', conclusion: 'failure' });
  pull.startWorkflow('CI');
  for (const name of ['test', 'all-green']) pull.check({ workflow: 'CI', name, conclusion: 'success' });
  await stage.save({ token: undefined, pollSeconds: 1 });
  expect(await answered(stage, () => urlOf(pull))).toMatchObject({ verdict: 'verified' });
  await stage.settle();
  expect(await stage.runs()).toHaveLength(1);
});

it('routes the issues of a repository with pull requests turned off', async () => {
  const stage = await world.stage({ seed: (repo) => (repo.hasPullRequests = false) });
  expect(await answered(stage, () => 'Done.')).toMatchObject({
    verdict: 'unverified',
    unchecked: ['The repository has pull requests turned off.'],
  });
  expect(await stage.project()).toMatchObject({ lastError: null, missingPermissions: [] });
});

it.each(['from the start', 'later'])('loses no trigger while the owner of the token lacks push, %s', async (when) => {
  const stage = await stageWith(
    { role: when === 'later' ? 'write' : 'triage' },
    { seed: (repo) => repo.openIssue({ title: 'Old' }) },
  );
  stage.repo.setRole('dana', 'triage');
  await stage.route({ match: labelAdded('go') });
  world.hermes.behaviour = (run) => run.complete('Done.');
  const issues = [stage.repo.item(1), stage.repo.openIssue({ title: 'New' })];
  for (const issue of issues) issue.addLabel('go');
  await eventually(async () => {
    await world.api.resync();
    expect((await stage.project()).lastError).toContain(`the Write role on acme/${stage.id}`);
  });
  expect([await stage.queue(), await stage.runs()]).toEqual([[], []]);

  stage.repo.setRole('dana', 'write');
  await stage.poll();
  for (const issue of issues) await hasLabels(issue, ['go', 'parallax:done']);
  expect((await stage.project()).lastError).toBeNull();
  expect(stage.agent.runs()).toHaveLength(2);
});
