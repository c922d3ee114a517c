import { FOLLOW_PERMISSIONS, GithubSimulator, GUIDE_PERMISSIONS } from '#simulators';
import { DIRECT_CLIENT, MAX_LOG_LENGTH } from '#sources/port';
import { checkProjectAccess } from '#sources/registry';
import { eventually } from '../support/eventually.js';
import { gitIn } from '../support/git-repository.js';
import { writeFiles } from '../support/files.js';
import { describeForge } from './forge-conformance.js';
import { GithubDescription, recorder } from './github-openapi.js';
import { simulatedGithub } from './simulated-github.js';

const CLASSIC = { scopes: ['repo'] };
const { exchanges, send } = recorder();
const description = process.env.TEST_GITHUB_OPENAPI && new GithubDescription(process.env.TEST_GITHUB_OPENAPI);
let github;

beforeAll(async () => void (github = await GithubSimulator.start()));
afterAll(() => github.close());
afterEach(() => {
  github.faults.clear();
  const made = exchanges.splice(0);
  if (description) expect([...new Set(made.flatMap((exchange) => description.problemsIn(exchange)))]).toEqual([]);
});

describeForge('the GitHub simulator', () => simulatedGithub(github), send);

/** A repository in memory, with one pull request. */
function stage(credential = undefined) {
  const driver = simulatedGithub(github, { credential, realGit: false });
  const { repo } = driver;
  const pull = repo.openPull({ title: 'Fix', head: 'fix', files: { 'a.txt': 'a\n' }, by: 'parallax' });
  return {
    ...driver,
    forge: driver.connect({ ...DIRECT_CLIENT, fetch: send }).forge,
    pull,
    pinned: { number: pull.number, headSha: pull.headSha, baseBranch: 'main' },
  };
}

async function costOf(act) {
  const [requests, points] = [github.quotaUsed, github.pointsUsed];
  await act();
  return { requests: github.quotaUsed - requests, points: github.pointsUsed - points };
}

/** Holds a request back until `act` has been done. */
async function racing(rule, request, act) {
  let release;
  const fault = github.faults.add({ ...rule, holdRequest: new Promise((resolve) => (release = resolve)) });
  const result = request();
  await eventually(() => expect(fault.hits).toBe(1));
  act();
  release();
  return result;
}

it.skipIf(!description)("finds what departs from GitHub's OpenAPI description", () => {
  const merge = {
    method: 'put',
    path: '/repos/a/b/pulls/1/merge',
    query: {},
    body: { sha: 'a' },
    status: 200,
    answer: {},
  };
  const departures = [
    { path: '/repos/a/b/pulls/1/merged' },
    { query: { force: '1' } },
    { body: { head: 'a' } },
    { body: { merge_method: 'fast-forward' } },
    { status: 201 },
    { answer: { merged: 'yes' } },
    { answer: { commit: 'a' } },
  ];
  expect(description.problemsIn(merge)).toEqual([]);
  for (const departure of departures) expect(description.problemsIn({ ...merge, ...departure })).toHaveLength(1);
});

describe('quota', () => {
  it('follows 200 quiet pull requests on under a tenth of an hour’s 5,000, polling every 30 seconds', async () => {
    const { repo, forge, pull, settle } = stage();
    const pulls = [pull, ...Array.from({ length: 199 }, () => repo.openPull({ title: 'Quiet' }))];
    for (const one of pulls) {
      one.check({ name: 'test', conclusion: one.number % 2 ? 'success' : 'failure' });
      one.review({ state: 'commented', comments: [{ path: 'a.txt', body: 'Why?' }] }, 'ada');
    }
    await settle();
    const poll = () => forge.summaries(pulls.map(({ number }) => number));
    const before = await poll();

    const cost = await costOf(async () => expect(await poll()).toEqual(before));
    expect(cost).toEqual({ requests: 0, points: 3 });
    expect(cost.points * 120).toBeLessThan(500);

    pulls[150].threads[0].reply('Because.', 'bob');
    const baseSha = repo.push('main', { 'b.txt': 'b\n' });
    const after = [...(await poll())];
    const changed = after.filter(([number, { fingerprint }]) => fingerprint !== before.get(number).fingerprint);
    expect(changed.map(([number]) => number)).toEqual([pulls[150].number]);
    expect(after.filter(([, summary]) => summary.baseSha === baseSha)).toHaveLength(200);
  });

  it.each([
    ['a fine-grained token', undefined],
    ['a classic token', CLASSIC],
  ])('reads an unchanged pull request again for one point, with %s', async (_, credential) => {
    const { forge, pull } = stage(credential);
    pull.check({ name: 'test', conclusion: 'success' });
    const read = async () => expect((await forge.snapshot(1)).checks.checks).toMatchObject([{ name: 'test' }]);
    await read();
    expect(await costOf(read)).toEqual({ requests: 0, points: 1 });
  });

  it('halves a batch that GitHub cannot answer in time, and gives up in an outage', async () => {
    const { repo, forge } = stage();
    const numbers = Array.from({ length: 30 }, () => repo.openPull({ title: 'Quiet' }).number);
    github.faults.add({ path: '/graphql', status: 502 });
    expect((await forge.summaries(numbers)).size).toBe(30);
    const outage = github.faults.add({ path: '/graphql', status: 502, times: Infinity });
    await expect(forge.summaries(numbers)).rejects.toMatchObject({ kind: 'transient' });
    expect(outage.hits).toBe(3);
  });

  it('waits for the reset once the points are spent, and goes on with REST', async () => {
    const small = await GithubSimulator.start({ hourlyQuota: 4 });
    onTestFinished(() => small.close());
    const { forge } = simulatedGithub(small, { realGit: false }).connect(DIRECT_CLIENT);
    for (let count = 0; count < 4; count++) await forge.summaries([1]);
    for (let count = 0; count < 2; count++)
      await expect(forge.summaries([1])).rejects.toMatchObject({ kind: 'limited' });
    expect(small.requests.filter(({ path }) => path === '/graphql')).toHaveLength(5);
    expect(await forge.branchTip('main')).toMatch(/^[\da-f]{40}$/);
  });
});

describe('snapshots', () => {
  it('calls mergeability unknown until GitHub has worked it out, and while the head lags behind its branch', async () => {
    const { repo, forge, pull, pinned } = stage();
    repo.push('main', { 'b.txt': 'b\n' });
    expect(await forge.merge(pinned)).toEqual({ outcome: 'undecided' });
    repo.push('main', { 'c.txt': 'c\n' });
    expect([(await forge.snapshot(1)).mergeability, (await forge.snapshot(1)).mergeability]).toEqual([
      'unknown',
      'clean',
    ]);

    const headTip = pull.push('bob');
    pull.headSha = pinned.headSha;
    expect(await forge.snapshot(1)).toMatchObject({ headSha: pinned.headSha, headTip, mergeability: 'unknown' });
    expect(await forge.merge(pinned)).toEqual({ outcome: 'head-moved' });
  });

  it('starts again when a push lands in the middle of the read', async () => {
    const { forge, pull } = stage();
    const snapshot = await racing(
      { path: '/files' },
      () => forge.snapshot(1),
      () => pull.push('bob', { 'b.txt': 'b\n' }),
    );
    expect(snapshot).toMatchObject({ headSha: pull.headSha, commits: [{}, { pushedBy: 'bob' }], files: [{}, {}] });
  });

  it('credits nobody with a commit whose push is not on record', async () => {
    const { repo, forge, pull } = stage();
    pull.push('bob');
    pull.push('parallax');
    repo.git.activity.splice(0, 2);
    expect((await forge.snapshot(1)).commits.map(({ pushedBy }) => pushedBy)).toEqual([null, null, 'parallax']);
  });

  it('reads past the first hundred of everything, and knows a bot', async () => {
    const { forge, pull } = stage();
    const comments = Array.from({ length: 101 }, () => ({ path: 'a.txt', line: 1, body: 'Hm.' }));
    pull.review({ state: 'commented', comments }, 'rabbit[bot]');
    for (let count = 0; count < 101; count++) {
      pull.threads[100].reply('Yes.', 'ada');
      pull.comment('Hello.', 'ada');
    }
    const snapshot = await forge.snapshot(1);
    expect(
      [snapshot.threads, snapshot.threads[100].comments, snapshot.reviews, snapshot.comments].map(
        ({ length }) => length,
      ),
    ).toEqual([101, 102, 102, 101]);
    expect(snapshot.reviews[0]).toMatchObject({ author: 'rabbit[bot]', isBot: true });
  });

  it('sees a file that is added after a full page', async () => {
    const { forge, pull } = stage();
    pull.push('bob', Object.fromEntries(Array.from({ length: 99 }, (_, index) => [`b${index}.txt`, 'b\n'])));
    await forge.snapshot(1);
    pull.push('bob', { 'z.txt': 'z\n' });
    expect((await forge.snapshot(1)).files).toHaveLength(101);
  });

  it('throws when the repository or a permission is lost, and never calls that an absence', async () => {
    const { repo, forge, project } = stage();
    await forge.summaries([1]);
    github.setTokenPermissions(project.token, { issues: 'write' });
    await expect(forge.summaries([1])).rejects.toMatchObject({ kind: 'permanent', status: 403 });
    repo.setRole('parallax', 'none');
    const reply = { key: 'k', markdown: 'Done.' };
    for (const read of [
      () => forge.snapshot(1),
      () => forge.branchTip('main'),
      () => forge.replyToThread(1, 'N_0', reply),
    ])
      await expect(read()).rejects.toMatchObject({ kind: 'permanent', status: 404 });
  });
});

describe('checks', () => {
  it("learns of another App's check, which a fine-grained token cannot read, from the rollup", async () => {
    const { repo, forge, pull } = stage();
    repo.protect('main', { kind: 'ruleset', checks: ['test', 'coverage'], upToDate: true });
    pull.check({ name: 'test', workflow: 'CI', conclusion: 'success' });
    expect(await forge.snapshot(1)).toMatchObject({ missingChecks: ['coverage'], mustBeUpToDate: true });
    pull.check({ name: 'coverage', app: 'codecov', conclusion: 'failure' });
    expect(await forge.snapshot(1)).toMatchObject({ missingChecks: ['coverage'], checks: { others: 'not-passing' } });
    pull.check({ name: 'coverage', app: 'codecov', conclusion: 'success' });
    expect(await forge.snapshot(1)).toMatchObject({ missingChecks: [], checks: { others: 'passing' } });
  });

  it('waits for a workflow that has no job yet, and has the pull request read again meanwhile', async () => {
    const { forge, pull, settle } = stage(CLASSIC);
    pull.check({ name: 'lint', conclusion: 'success' });
    pull.startWorkflow('Tests');
    await settle();
    const { checks, fingerprint } = await forge.snapshot(1);
    expect(checks.checks).toMatchObject([{ status: 'passed' }, { name: 'Tests', status: 'pending' }]);
    expect((await forge.summaries([1])).get(1).fingerprint).not.toBe(fingerprint);
  });

  it('notices a result with a token that is refused the rollup', async () => {
    const { forge, pull, settle } = stage({ permissions: { ...FOLLOW_PERMISSIONS, statuses: undefined } });
    await settle();
    const fingerprint = async () => (await forge.summaries([1])).get(1).fingerprint;
    const before = await forge.snapshot(1);
    expect([before.fingerprint, before.checks.others]).toEqual([await fingerprint(), 'unknown']);
    pull.check({ name: 'test', conclusion: 'failure' });
    expect(await fingerprint()).not.toBe(before.fingerprint);
  });

  it("gives the failed step of a job's log as plain text, and only the end of a long one", async () => {
    const { forge, pull } = stage();
    const logOf = async (log) => {
      pull.check({ name: 'test', conclusion: 'failure', log });
      return forge.checkLog((await forge.checksOf(pull.headSha)).checks[0]);
    };
    expect(await logOf('\x1B[31mFAIL\x1B[0m cart\0')).toEqual({
      text: '##[group]Run test\n##[endgroup]\nFAIL cart\uFFFD\n##[error]Process completed with exit code 1.',
      isCut: false,
    });
    const { text, isCut } = await logOf(`${`${'x'.repeat(9999)}\n`.repeat(600)}the last words`);
    expect([text.length, isCut, text.includes('the last words')]).toEqual([MAX_LOG_LENGTH, true, true]);
    const downloads = github.requests.filter(({ path }) => path.startsWith('/storage/job-'));
    expect(new Set(downloads.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  });

  it("falls back on another App's output, and on a status's description", async () => {
    const { forge, pull } = stage(CLASSIC);
    const annotations = [{ path: 'a.txt', line: 1, message: 'Not covered' }];
    pull.check({
      name: 'coverage',
      app: 'codecov',
      conclusion: 'failure',
      title: '80%',
      summary: 'Down 3%',
      annotations,
    });
    pull.status({ context: 'deploy', state: 'error', description: 'No space left' });
    const { checks } = await forge.checksOf(pull.headSha);
    expect((await forge.checkLog(checks[0])).text).toBe('80%\n\nDown 3%\n\na.txt:1: Not covered');
    expect((await forge.checkLog(checks[1])).text).toMatch(/^No space left http/);
    for (const check of checks)
      expect([check.canRerun, (await forge.rerunCheck(check)).outcome]).toEqual([false, 'refused']);
  });

  it('re-runs a flaky job once its workflow has ended', async () => {
    const { repo, forge, pull } = stage();
    let finish;
    repo.ci.addJob('slow', () => new Promise((resolve) => (finish = resolve)), { workflow: 'CI' });
    repo.ci.addJob('flaky', ({ attempt }) => ({ conclusion: attempt > 1 ? 'success' : 'failure' }), { workflow: 'CI' });
    const sha = pull.push('bob');
    const flaky = async () => (await forge.checksOf(sha)).checks.find(({ name }) => name === 'flaky');
    const failed = await flaky();
    expect([failed.status, await forge.rerunCheck(failed)]).toEqual(['failed', { outcome: 'busy' }]);
    finish({ conclusion: 'success' });
    expect([await forge.rerunCheck(failed), (await flaky()).status]).toEqual([{ outcome: 'started' }, 'passed']);
  });
});

describe('merging', () => {
  it("does not use an administrator's right to pass over the protection", async () => {
    const { repo, forge, pull, pinned } = stage();
    repo.setRole('parallax', 'admin');
    repo.protect('main', { approvals: 1 });
    expect([(await forge.merge(pinned)).outcome, pull.merged]).toEqual(['refused', null]);
  });

  it.each([
    ['a merge', { path: '/merge' }, 'merge', {}],
    ['a place in the queue', { requestMatches: /mutation Enqueue/ }, 'merge', { mergeQueue: true }],
    ['an update', { path: '/update-branch' }, 'updateBranch', {}],
  ])('loses %s to a push that comes after the last read', async (_, rule, write, protection) => {
    const { repo, forge, pull, pinned, settle } = stage();
    repo.protect('main', protection);
    repo.push('main', { 'b.txt': 'b\n' });
    await settle();
    expect(
      await racing(
        rule,
        () => forge[write](pinned),
        () => pull.push('bob'),
      ),
    ).toEqual({ outcome: 'head-moved' });
    expect([pull.state, repo.mergeQueue.has(pull), pull.commits.length]).toEqual(['open', false, 2]);
  });

  it.each([
    [['merge', 'squash'], {}, undefined, /^Merge pull request/],
    [['merge', 'squash'], {}, 'squash', /^Fix \(#1\)$/],
    [['rebase'], {}, 'squash', /^Update fix$/],
    [['merge', 'squash'], { linearHistory: true }, undefined, /^Fix \(#1\)$/],
    [['merge', 'rebase'], { linearHistory: true, kind: 'ruleset' }, 'merge', /^Update fix$/],
  ])('picks among %j under %j, wishing for %s', async (methods, protection, method, message) => {
    const { repo, forge, pinned } = stage();
    repo.mergeMethods = methods;
    repo.protect('main', protection);
    const { sha } = await forge.merge({ ...pinned, method });
    expect([repo.git.commit(sha).message, repo.git.read(repo.git.tip('main'), 'a.txt')]).toEqual([
      expect.stringMatching(message),
      'a\n',
    ]);
  });

  it('goes through the queue, which drops a pull request that fails beside the one before it', async () => {
    const { repo, forge } = stage();
    repo.protect('main', { kind: 'ruleset', mergeQueue: true, checks: ['test'] });
    repo.ci.addJob('test', ({ read }) => ({ conclusion: read('x.txt') && read('y.txt') ? 'failure' : 'success' }));
    const [first, second, third] = ['x', 'y', 'z'].map((name) => {
      const { number, headSha } = repo.openPull({ title: name, files: { [`${name}.txt`]: name } });
      return { number, headSha, baseBranch: 'main' };
    });
    const resume = repo.mergeQueue.pause();
    github.faults.add({ requestMatches: /mutation Enqueue/, loseReply: true });
    await expect(forge.merge(first)).rejects.toMatchObject({ kind: 'transient' });
    for (const pull of [first, second, third]) expect(await forge.merge(pull)).toEqual({ outcome: 'queued' });
    expect(await forge.snapshot(first.number)).toMatchObject({ state: 'open', mergeQueue: { isQueued: true } });
    for (let count = 0; count < 2; count++) await forge.leaveMergeQueue(third.number);

    resume();
    await eventually(async () =>
      expect(await Promise.all([first, second, third].map(({ number }) => forge.snapshot(number)))).toMatchObject([
        { state: 'merged', merge: { sha: repo.git.tip('main') }, mergeQueue: { isQueued: false, lastRemoval: null } },
        { state: 'open', mergeQueue: { isQueued: false, lastRemoval: { reason: 'failed_checks' } } },
        { state: 'open', mergeQueue: { isQueued: false, lastRemoval: { reason: 'manual' } } },
      ]),
    );
  });

  it("names what the guide's token lacks for following, and is refused each such write", async () => {
    const { repo, forge, pull, pinned, settle } = stage({ permissions: GUIDE_PERMISSIONS });
    expect(await forge.missingPermissions({ merges: true })).toMatchObject([
      { permission: 'Contents: read and write', blocksRoutes: true },
      { permission: 'Actions: read and write', blocksRoutes: false },
    ]);
    expect((await forge.missingPermissions({ merges: false })).some(({ blocksRoutes }) => blocksRoutes)).toBe(false);

    pull.check({ name: 'test', conclusion: 'failure' });
    pull.review({ state: 'commented', comments: [{ path: 'a.txt', body: 'Why?' }] }, 'ada');
    repo.push('main', { 'b.txt': 'b\n' });
    await settle();
    const { checks, threads } = await forge.snapshot(1);
    expect((await forge.merge(pinned)).reason).toContain('"Contents: read and write"');
    expect((await forge.rerunCheck(checks.checks[0])).reason).toContain('"Actions: read and write"');
    expect((await forge.updateBranch(pinned)).outcome).toBe('refused');
    await expect(forge.resolveThread(1, threads[0].id)).rejects.toThrow('"Contents: read and write');
  });
});

it('asks in preflight for what following needs, only when a route follows', async () => {
  const { project } = stage({ permissions: { ...GUIDE_PERMISSIONS, statuses: undefined } });
  const missing = async (following) =>
    (await checkProjectAccess(project, new Set(), following)).missingPermissions
      .map(({ permission, blocksRoutes }) => [permission, blocksRoutes])
      .sort();
  expect(await missing(undefined)).toEqual([['Commit statuses: read', false]]);
  expect(await missing({ merges: true })).toEqual([
    ['Actions: read and write', false],
    ['Commit statuses: read', true],
    ['Contents: read and write', true],
  ]);
});

it('takes a real push through scripted CI and a scripted reviewer to a real merge commit', async () => {
  const { repo, remote, connect, dispose } = simulatedGithub(github);
  onTestFinished(dispose);
  const { code, forge } = connect(DIRECT_CLIENT);
  repo.ci.addJob('test', ({ read }) => ({ conclusion: read('app.txt') === 'broken' ? 'failure' : 'success' }));
  repo.reviewers.set('ada', (pull) => pull.review({ state: 'approved' }, 'ada'));
  repo.protect('main', { checks: ['test'], approvals: 1 });
  const issue = repo.openIssue({ title: 'Bug' });
  const clone = `${remote}-clone`;
  gitIn(remote, 'clone', '--template=', remote, clone);
  const push = (text) => {
    writeFiles(clone, { 'app.txt': text });
    for (const args of [
      ['add', '--all'],
      ['commit', '--message', text],
      ['push', 'origin', 'HEAD:refs/heads/fix'],
    ])
      gitIn(clone, ...args);
    return gitIn(clone, 'rev-parse', 'HEAD');
  };

  push('broken');
  const { number } = await code.openPullRequest({
    branch: 'fix',
    base: 'main',
    title: 'Fix',
    body: 'Closes #1',
    reviewers: ['ada'],
  });
  expect(await forge.snapshot(number)).toMatchObject({
    lacksApprovals: false,
    checks: { checks: [{ status: 'failed' }] },
  });
  const headSha = push('mended');
  await eventually(() => expect(repo.checks.resultOf(headSha, 'test')).toBe('passed'));
  expect((await forge.snapshot(number)).commits).toMatchObject([
    { pushedBy: 'parallax' },
    { sha: headSha, pushedBy: 'parallax' },
  ]);

  const { sha } = await forge.merge({ number, headSha, baseBranch: 'main' });
  expect(gitIn(remote, 'rev-parse', 'main', 'main^2', `refs/pull/${number}/head`).split('\n')).toEqual([
    sha,
    headSha,
    headSha,
  ]);
  expect([gitIn(remote, 'show', 'main:app.txt'), gitIn(remote, 'fsck', '--no-dangling'), issue.state]).toEqual([
    'mended',
    '',
    'closed',
  ]);
});
