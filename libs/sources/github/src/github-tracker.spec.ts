import { readFileSync } from 'node:fs';
import { GithubSimulator, GUIDE_PERMISSIONS } from '#simulators';
import { DIRECT_CLIENT } from '#sources/port';
import { checkProjectAccess } from '#sources/registry';
import { wholePoll } from '../../../../test/support/whole-poll.js';
import { permissionNamedBy } from './github-refusals.js';
import { GithubTracker } from './github-tracker.js';

const FOR_TRIAGE = { issues: 'write', pull_requests: 'write' };
const interests = new Set(['check_failed']);
let github, repo;

beforeEach(async () => {
  github = await GithubSimulator.start();
  repo = github.addRepo('acme', 'shop');
});

afterEach(() => github.close());

function connect(credential, cursor = null) {
  const project = {
    id: 'shop',
    provider: 'github',
    apiUrl: github.url,
    filters: { owner: 'acme', repo: 'shop' },
    ...credential,
  };
  const tracker = new GithubTracker(project, DIRECT_CLIENT);
  async function poll() {
    const openPulls = repo.items.flatMap(({ number, headSha }) =>
      headSha ? { key: `acme/shop#${number}`, headSha } : [],
    );
    const result = await wholePoll(tracker, cursor, { distrustCache: false, interests, openPulls });
    ({ cursor } = result);
    return result;
  }
  const missing = async () => (await poll()).missingPermissions.map(({ permission }) => permission);
  return { project, tracker, poll, missing };
}

const asUser = (user = {}) => connect({ token: github.addUser('ada', user).token });
const asApp = (permissions = undefined) => connect({ app: github.addApp({ slug: 'bot', permissions }) });

async function costOf(act) {
  const before = github.quotaUsed;
  await act();
  return github.quotaUsed - before;
}

it("gives the tests' default token exactly the permissions that getting started asks for", () => {
  const guide = readFileSync('docs/getting-started.md', 'utf8');
  const asked = [...guide.matchAll(/^ *\| \*\*(.+?)\*\* +\| (Read and write|Read) +\|/gm)];
  expect(asked.map(([, name, level]) => `${name}: ${level.toLowerCase()}`).sort()).toEqual(
    Object.entries(GUIDE_PERMISSIONS)
      .map(([id, level]) => permissionNamedBy(`${id}=${level}`))
      .sort(),
  );
});

describe('permissions', () => {
  it.each([
    ["the guide's token", () => asUser(), []],
    ['a classic token', () => asUser({ scopes: ['repo'] }), []],
    ['an App', () => asApp(), []],
    ['an App without Checks', () => asApp(GUIDE_PERMISSIONS), ['Checks: read']],
    ['an App with Checks for Actions', () => asApp({ ...GUIDE_PERMISSIONS, actions: undefined, checks: 'read' }), []],
    [
      'a token for triage',
      () => asUser({ permissions: FOR_TRIAGE }),
      ['Contents: read', 'Commit statuses: read', 'Actions: read'],
    ],
    ['that on a public repository', () => ((repo.isPrivate = false), asUser({ permissions: FOR_TRIAGE })), []],
  ])('finds what %s lacks, in a poll and in preflight', async (_, make, lacking) => {
    const { project, missing } = make();
    const { readOnlyBecause, missingPermissions = [] } = await checkProjectAccess(project);
    expect([readOnlyBecause, missingPermissions.map(({ permission }) => permission)]).toEqual([undefined, lacking]);
    expect([await missing(), repo.items]).toEqual([lacking, []]);
  });

  it('finds that a classic token has no scope, although it can read a public repository', async () => {
    repo.isPrivate = false;
    expect((await checkProjectAccess(asUser({ scopes: [] }).project)).readOnlyBecause).toContain('the scope "repo"');
  });

  it('asks once in five minutes for what was refused, and notices the mended token', async () => {
    for (let count = 0; count < 21; count++)
      repo.openPull({ title: 'Red' }).check({ name: 'ci', conclusion: 'failure' });
    github.advanceClock(120);
    const { project, poll, missing } = asUser({ permissions: FOR_TRIAGE });
    await poll();
    expect(await costOf(poll)).toBe(0);
    github.advanceClock(301);
    expect(await costOf(() => poll().then(poll).then(poll))).toBe(4);

    github.setTokenPermissions(project.token, GUIDE_PERMISSIONS);
    github.advanceClock(301);
    expect((await poll()).alsoRead).toHaveLength(21);
    expect(await missing()).toEqual([]);
    expect(await costOf(poll)).toBe(0);
  });

  it("notices an App's new permission before its token ends", async () => {
    const { project, poll, missing } = asApp(GUIDE_PERMISSIONS);
    await poll();
    github.setAppPermissions(project.app.appId, { ...GUIDE_PERMISSIONS, checks: 'read' });
    github.advanceClock(301);
    await poll();
    expect(await missing()).toEqual([]);
  });

  it('does not try a good token again after a restart', async () => {
    const { project, poll } = asUser();
    const { cursor } = await poll();
    expect(await costOf(connect(project, cursor).poll)).toBe(0);
  });

  it('names a permission that polling needs, and does not ask for it at each poll', async () => {
    const { project, poll } = asUser({ permissions: { ...GUIDE_PERMISSIONS, issues: undefined } });
    const refused = () => expect(poll()).rejects.toThrow('lacks the permission "Issues: read"');
    await refused();
    expect(await costOf(refused)).toBe(0);
    github.setTokenPermissions(project.token, GUIDE_PERMISSIONS);
    github.advanceClock(301);
    expect((await poll()).missingPermissions).toEqual([]);
  });

  it('names the permission for a write, and for opening a pull request', async () => {
    repo.openIssue({ title: 'Bug' });
    const { tracker } = asUser({ permissions: { issues: 'read', pull_requests: 'write' } });
    await expect(tracker.setState('acme/shop#1', 'closed')).rejects.toThrow(
      '"Issues: read and write, or Pull requests: read and write"',
    );
    await expect(tracker.code.openPullRequest({ branch: 'fix', base: 'main', title: 'Fix', body: '' })).rejects.toThrow(
      '"Contents: read"',
    );
  });

  it('polls on while Actions is down', async () => {
    repo.openIssue({ title: 'Bug' });
    github.faults.add({ path: '/actions/runs', status: 503 });
    const { poll, missing } = asUser({ permissions: FOR_TRIAGE });
    expect((await poll()).fetchedItems).toHaveLength(1);
    expect(await missing()).toContain('Actions: read');
  });

  it('calls nobody a stranger when it may not read roles', async () => {
    const { tracker, poll } = asUser({ role: 'triage' });
    await expect(tracker.vetting.isTrusted('maintainer')).rejects.toMatchObject({ status: 403 });
    expect((await poll()).refusal.message).toContain('the Write role on acme/shop');
    expect(await costOf(() => expect(poll()).rejects.toThrow('the Write role'))).toBe(0);
  });
});

it('polls for free while pull requests are off, and finds them when they are back', async () => {
  repo.openIssue({ title: 'Bug' });
  const { poll } = asUser();
  await poll();
  repo.hasPullRequests = false;
  await poll();
  expect(await costOf(poll)).toBe(0);
  repo.hasPullRequests = true;
  repo.openPull({ title: 'Fix' });
  expect((await poll()).fetchedItems.map(({ item }) => item.kind)).toContain('pull_request');

  github.faults.add({ path: '/pulls', status: 404 });
  await expect(poll()).rejects.toMatchObject({ status: 404 });
});

describe.each([
  ["Actions' runs", {}],
  ['check runs', { scopes: ['repo'] }],
])('checks, read as %s', (_, user) => {
  /** A step is a job's `workflow name conclusion`, or `workflow event`, which starts another run. */
  it.each([
    ['a cancelled run waits', ['CI test cancelled'], ['pending'], []],
    ['a cancelled run yields', ['CI test cancelled', 'CI push', 'CI test success'], ['passed'], []],
    ['its successor can fail', ['CI test cancelled', 'CI push', 'CI test failure'], ['failed'], ['test']],
    ['a failure yields to a queued run', ['CI test cancelled', 'CI gate failure', 'CI pull_request'], ['pending'], []],
    ['a failure yields to a passed run', ['CI title failure', 'CI pull_request', 'CI title success'], ['passed'], []],
    [
      'a skipped run hides nothing',
      ['CI test failure', 'CI pull_request', 'CI test skipped'],
      ['failed', 'passed'],
      ['test'],
    ],
    [
      'another event hides no failure',
      ['CI test failure', 'CI push', 'CI test success'],
      ['failed', 'passed'],
      ['test'],
    ],
    ['another workflow hides no failure', ['A test failure', 'B test success'], ['failed', 'passed'], ['test']],
    ['another workflow ends no wait', ['A test cancelled', 'B test success'], ['passed', 'pending'], []],
  ])('%s', async (_, steps, statuses, failures) => {
    const pull = repo.openPull({ title: 'Fix' });
    for (const [workflow, name, conclusion] of steps.map((step) => step.split(' '))) {
      if (conclusion) pull.check({ workflow, name, conclusion });
      else pull.startWorkflow(workflow, name);
    }
    const { tracker } = asUser(user);
    const { checks } = await tracker.code.checksOn(pull);
    const fetched = await tracker.read({ key: 'acme/shop#1', kind: 'pull_request' });
    const failed = await tracker.occurrences(fetched, { since: new Date(0), interests, effectIds: [] });
    expect([checks.map(({ status }) => status).sort(), failed.map(({ label }) => label)]).toEqual([statuses, failures]);
  });
});

it("lets a cancelled check run yield to a later one of its name, when Actions' runs cannot be read", async () => {
  const pull = repo.openPull({ title: 'Fix' });
  pull.check({ name: 'test', conclusion: 'cancelled' });
  pull.startWorkflow('test');
  pull.check({ name: 'test', conclusion: 'success' });
  const { tracker } = asApp({ checks: 'read', statuses: 'read' });
  expect((await tracker.code.checksOn(pull)).checks).toMatchObject([{ name: 'test', status: 'passed' }]);
});

it("learns from the merge state of another App's check, which the guide's token cannot read", async () => {
  const pull = repo.openPull({ title: 'Fix' });
  pull.check({ name: 'ci', conclusion: 'success' });
  pull.check({ name: 'coverage', app: 'codecov', conclusion: 'failure' });
  const { code } = asUser().tracker;
  expect(await code.checksOn(pull)).toMatchObject({ checks: [{ name: 'ci' }], others: 'not-passing' });
  pull.check({ name: 'coverage', app: 'codecov', conclusion: 'success' });
  expect((await code.checksOn(pull)).others).toBe('passing');
});
