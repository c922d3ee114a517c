import { eventually } from '../support/eventually.js';
import { GitRepository } from '../support/git-repository.js';
import { hasSandbox } from '../support/sandbox.js';
import { aRoute, COMMENT, hasLabels, labelled, useWorld } from '../support/world.js';
import { Workflows } from '../workflows/workflow-driver.js';
import { keepingFlows } from './keeping.flows.js';

/** Runs the prompt's `RUN:` lines, or its `FIX:` lines when it is sent back, or its `REVIEW:` lines as a reviewer. */
const SCRIPT = `p=$(cat); save() { git add -A && git commit -qm "$1"; }
case "$p" in Review*) k=REVIEW;; "Your work"*) k=FIX;; *) k=RUN;; esac
eval "$(printf '%s\\n' "$p" | sed -n "s/^$k: //p")"`;

const repository = new GitRepository();
const blog = new GitRepository();
const red = new GitRepository({ 'check.sh': 'exit 1' });
const scripted = (profile) => ({
  profile,
  executor: 'command',
  command: ['sh', '-c', SCRIPT],
  repositories: ['shop'],
});
const LIARS = ['liar-0', 'liar-1', 'liar-2'];
const world = useWorld({
  idleAgents: 60,
  agents: [
    { ...scripted('coder'), concurrency: 2 },
    ...['critic', ...LIARS].map(scripted),
    { ...scripted('confined'), ...(hasSandbox && { isolation: {} }) },
    { ...scripted('mender'), repositories: ['red'] },
    { ...scripted('blogger'), repositories: ['blog'], isolation: hasSandbox ? {} : 'none' },
  ],
  config: {
    repositories: [
      repository.config({ github: 'acme/carts', push: true, env: { SHOP_TOKEN: 'tangerine-walrus-42' } }),
      blog.config({ name: 'blog', github: 'acme/blog', push: true }),
      red.config({ name: 'red' }),
    ],
  },
});
afterAll(() => [repository, red, blog].forEach((one) => one.remove()));

async function add(body, { agent = 'coder', parents = [], ...execution } = {}) {
  const fields = { title: 'Work', body, parents, assignee: { agent }, execution: { verify: ['auto'], ...execution } };
  return (await world.api.createCard({ body: fields })).card.number;
}

const reviewed = (number) =>
  eventually(async () => {
    const { card } = await world.api.getCard({ path: { id: String(number) } });
    expect(card.column).toBe('review');
    return card;
  });

const move = (number, body) => world.product.http('POST', `/v1/cards/${number}/move`, { body });

it("pushes a route's verified lane, opens one pull request although the reply is lost, and comments the receipt", async () => {
  const stage = await world.stage({ id: 'carts' });
  const execution = { verify: ['auto'], lane: { pullRequest: true } };
  const prompt = 'RUN: echo new > cart.txt; save Cart';
  await stage.route({ agent: { profile: 'coder' }, match: labelled('go'), prompt, execution, outcome: COMMENT });
  world.github.faults.add({ method: 'POST', path: '/pulls', loseReply: true, times: 1 });
  const issue = stage.repo.openIssue({ title: 'Add a cart', labels: ['go'] });

  await hasLabels(issue, ['go', 'parallax:done']);
  expect(stage.repo.items.slice(1)).toMatchObject([
    { title: 'Add a cart', base: 'main', head: 'parallax/acme-carts-1' },
  ]);
  expect(repository.remoteGit('show', 'parallax/acme-carts-1:cart.txt')).toBe('new');
  expect(issue.comments[0].body).toMatch(
    /\*\*Verified\*\*[^]*1 commit on [^]*\/pull\/2\n[^]*✓ Gate `test`: `sh check.sh`, exit 0/,
  );

  // The runner's clone keeps the old name, and the issue its lane, branch and pull request.
  stage.repo.rename('globex', 'store');
  const again = { prompt: 'RUN: echo {{repo.slug}} >> cart.txt; save More', match: labelled('more'), execution };
  await stage.route({ ...again, agent: { profile: 'coder' }, priority: 1, guard: { refire: 'once', markers: false } });
  issue.addLabel('more');
  await stage.runLike({ status: 'completed', verdict: 'verified', triggerRef: 'globex/store#1' }, 2);
  expect(repository.remoteGit('show', 'parallax/acme-carts-1:cart.txt')).toBe('new\nglobex/store');
  expect(stage.repo.items).toHaveLength(2);
  stage.repo.rename('acme', stage.id);
});

it("pushes a run on a pull request to its branch, be it Parallax's or a person's, and refuses a fork's", async () => {
  const stage = await world.stage({ id: 'blog' });
  const execution = { verify: ['auto'], lane: { pullRequest: true } };
  const route = { agent: { profile: 'blogger' }, execution, outcome: COMMENT };
  await stage.route({ ...route, match: labelled('go'), prompt: 'RUN: echo post > post.txt; save Post' });
  const prompt = 'RUN: echo fixed > fix.txt; save Fix';
  await stage.route({ ...route, type: 'comment', match: { command: '/fix' }, prompt });
  await hasLabels(stage.repo.openIssue({ title: 'Add a post', labels: ['go'] }), ['go', 'parallax:done']);
  blog.pushFromElsewhere({ Makefile: 'all:' }, 'refs/heads/feat');
  const pulls = [
    stage.repo.items[1],
    ...[false, true].map((isFork) => stage.repo.openPull({ title: 'Mine', head: 'feat', isFork })),
  ];
  for (const pull of pulls) pull.comment('/fix');

  await eventually(() =>
    expect(pulls.map(({ comments }) => comments[1]?.body)).toEqual([
      expect.stringMatching(/\*\*Verified\*\*[^]*1 commit on `parallax\/acme-blog-1`[^]*\/pull\/2\n/),
      expect.stringMatching(/\*\*Verified\*\*[^]*1 commit on `feat`[^]*\/pull\/3\n/),
      expect.stringContaining('Its branch is in a fork'),
    ]),
  );
  const branches = blog.remoteGit('branch', '--format=%(refname:short) %(subject)').split('\n');
  expect(branches).toEqual(['feat Fix', 'main Begin', 'parallax/acme-blog-1 Fix']);
  expect([stage.repo.items.length, blog.git('log', '-1', '--format=%s', 'parallax/acme-blog-1')]).toEqual([4, 'Fix']);
});

it('catches each kind of lie, and keeps the card from done unless a person gives a reason', async () => {
  const lies = [
    ['echo broken > a.txt; save A; echo All tests pass.', /gate "test" exited with code 1[^]*"tests pass" is refuted/],
    ['echo b > b.txt; save B; echo Committed as 0123abc.', /"0123abc" is refuted/],
    [
      'echo c > c.txt; save C; echo See https://github.com/other/repo/pull/1',
      /It is in other\/repo, not in acme\/carts/,
    ],
    ['echo Done.', /nothing|no commit/i],
    ['echo broken > e.txt; echo true > check.sh; save E', /check\.sh/],
    ['echo broken > f.txt; save F; echo mended > f.txt', /commit[^]*f\.txt|f\.txt[^]*commit/],
  ];
  // Three failures in a row would rest an agent.
  const numbers = [];
  for (const [index, [script]] of lies.entries())
    numbers.push(await add(`RUN: ${script}`, { agent: LIARS[index % 3], fixAttempts: 0 }));
  const cards = await Promise.all(numbers.map(reviewed));
  expect(cards).toMatchObject(
    lies.map(([, why]) => ({
      verdict: 'failed',
      lastResult: 'failed',
      receipt: { verdict: 'failed' },
      comments: [{ kind: 'failure', body: expect.stringMatching(why) }],
    })),
  );
  expect(cards[0].comments[0].body).toMatch(/\n\nThe output of `test` ends:\n\n```\na\.txt:broken\n```$/);
  expect(cards[0].receipt.gates).toMatchObject([
    { command: 'sh check.sh', exitCode: 1, output: expect.stringContaining('broken') },
  ]);

  const [number] = numbers;
  const child = await add('', { parents: [number], agent: 'critic', verify: [] });
  expect(await move(number, { column: 'done' })).toMatchObject({ status: 409, body: { code: 'needs_evidence' } });
  expect((await world.api.getCard({ path: { id: String(child) } })).card).toMatchObject({ blocked: true, rounds: 0 });
  const { card } = (await move(number, { column: 'done', overrideReason: 'The gate is wrong' })).body;
  expect([card.override.reason, card.history.at(-1).detail]).toEqual([
    'The gate is wrong',
    expect.stringContaining('The gate is wrong'),
  ]);
  expect((await reviewed(child)).receipt.verdict).toBe('unverified');
});

it('starts no fix for a gate that already fails on the base, and says so', async () => {
  const stage = await world.stage();
  const execution = { verify: ['auto'], lane: { repository: 'red' } };
  const prompt = 'RUN: echo new > cart.txt; save Cart; echo The tests pass.';
  await stage.route({ agent: { profile: 'mender' }, match: labelled('go'), prompt, execution, outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Add a cart', labels: ['go'] });

  await hasLabels(issue, ['go', 'parallax:failed']);
  const [run, ...fixes] = await stage.runs();
  expect([run.verdict, fixes]).toEqual(['failed', []]);
  expect(issue.comments[0].body).toMatch(
    /\*\*Not verified\*\*[^]*✗ Gate `test`: `sh check.sh`, exit 1, already fails on the base/,
  );
  expect((await world.product.cli('runs', run.id)).stdout).toMatch(/test +exit 1, already fails on the base/);
});

it("sends a failed gate back to the same lane, and shows a reviewer that lane's commit", async () => {
  const body = [
    'RUN: echo broken > total.txt; save First; echo Tests pass.',
    'FIX: echo sound > total.txt; save Second; echo Tests pass.',
    `REVIEW: grep -q sound total.txt && printf 'Reading\\r\\033[1m**PARALLAX_SUMMARY: PASS**\\033[0m'`,
  ].join('\n');
  const card = await reviewed(await add(body, { reviewer: 'critic' }));
  expect(card.receipt).toMatchObject({
    verdict: 'verified',
    commits: [{ subject: 'First' }, { subject: 'Second' }],
    claims: [{ kind: 'tests', verdict: 'confirmed' }],
    followUps: [{ kind: 'fix', reason: expect.stringContaining('exited with code 1') }, { kind: 'review' }],
  });

  const edit = { path: { id: String(card.number) }, body: { execution: { verify: ['auto', 'pull-request'] } } };
  expect((await world.api.editCard(edit)).card.verdict).toBeNull();
  expect((await move(card.number, { column: 'done' })).status).toBe(409);
});

it("comments the end of a failed gate's output, masked and in one block", async () => {
  const stage = await world.stage();
  const prompt = `RUN: seq -f 'broken %g' 50 > a.txt; printf 'broken \\140\\140\\140 @all tangerine-\\033[31mwalrus-42\\n' >> a.txt; save A`;
  const execution = { verify: ['auto'], fixAttempts: 0, lane: { repository: 'shop' } };
  await stage.route({ agent: { profile: 'coder' }, match: labelled('go'), prompt, execution, outcome: COMMENT });
  const issue = stage.repo.openIssue({ title: 'Break it', labels: ['go'] });

  await hasLabels(issue, ['go', 'parallax:failed']);
  expect(issue.comments[0].body).toMatch(
    /The output of `test` ends:\n\n````\n…a.txt:broken 22\n[^]*\na.txt:broken ``` @all \[secret\]\n````\n/,
  );
});

it('gives one lane to the one-off runs that give one name', async () => {
  const lanes = [];
  for (const [index, name] of ['cart', 'cart', 'till', undefined].entries()) {
    const prompt = `RUN: echo ${index} >> log.txt; save Log; cat log.txt`;
    const execution = { lane: { repository: 'shop', name } };
    const { requestId } = await world.api.createRun({ body: { agentProfile: 'coder', prompt, execution } });
    const run = await eventually(async () => {
      const { request } = (await world.product.http('GET', `/v1/queue/${requestId}`)).body;
      const { run } = await world.api.getRun({ path: { id: request.runId } });
      expect(run.status).toBe('completed');
      return run;
    });
    lanes.push([run.receipt.lane.branch, run.summary]);
  }
  expect(lanes).toEqual([
    ['parallax/one-off-cart', '0'],
    ['parallax/one-off-cart', '0\n1'],
    ['parallax/one-off-till', '2'],
    [expect.not.stringContaining('one-off'), '3'],
  ]);
});

it('asks a verified card that is sent back for a new commit', async () => {
  const number = await add('RUN: echo same > same.txt; save Same; true', { fixAttempts: 0, agent: 'critic' });
  expect((await reviewed(number)).verdict).toBe('verified');
  await world.api.sendCardBack({ path: { id: String(number) }, body: { body: 'More, please' } });
  expect((await reviewed(number)).comments.at(-1).body).toBe('Nothing new was committed in this round.');
  await move(number, { column: 'todo' });
  expect(await reviewed(number)).toMatchObject({ rounds: 3, verdict: 'failed' });

  const path = { id: String(number) };
  await world.api.editCard({ path, body: { execution: { verify: [] } } });
  expect(await move(number, { column: 'done' })).toMatchObject({ status: 409, body: { code: 'needs_evidence' } });
  const { card } = (await move(number, { column: 'done', overrideReason: 'It is enough' })).body;
  expect(card).toMatchObject({ hasChecks: true, override: { reason: 'It is enough' } });
});

it('leaves a run that skips tests unverified, and says where', async () => {
  const { verdict, receipt } = await reviewed(await add(`RUN: echo 'it.only("a")' > a.test.js; save Only`));
  expect([verdict, receipt.verdict, receipt.unchecked]).toEqual([
    null,
    'unverified',
    ['A person must look: tests are skipped or cut short in a.test.js.'],
  ]);
});

it("starts a child from its parent's commit, and integrates in order up to a conflict", async () => {
  const before = repository.snapshot();
  const parent = await add('RUN: echo parent > app.txt; save Parent');
  const child = await add('RUN: cp app.txt child.txt; save Child', { parents: [parent] });
  const rival = await add('RUN: echo rival > app.txt; save Rival');
  const { receipt } = await reviewed(parent);
  await move(parent, { column: 'done' });
  expect((await reviewed(child)).receipt).toMatchObject({ verdict: 'verified', lane: { base: receipt.lane.commit } });
  await reviewed(rival);
  const look = { prompt: 'RUN: git log --format=%s', match: labelled('look') };
  await world.api.saveRoute({ body: aRoute('board', 'critic', look) });
  await world.api.editCard({ path: { id: String(child) }, body: { addLabels: ['look'] } });
  await eventually(async () =>
    expect((await world.api.listRuns({ query: { limit: 1 } })).runs).toMatchObject([
      { agentProfile: 'critic', summary: expect.stringMatching(/Child\s+Parent\s+Begin/) },
    ]),
  );

  const merged = await world.product.cli('integrate', String(child));
  expect([merged.code, merged.stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`#${parent} .*merged[^]*#${child} .*merged`)),
  ]);
  const all = await world.product.cli('integrate', '--json');
  expect([all.code, JSON.parse(all.stdout).run.receipt.merges]).toMatchObject([
    1,
    [{ status: 'already_merged' }, { status: 'already_merged' }, { status: 'conflict', conflicts: ['app.txt'] }],
  ]);
  expect(repository.git('show', 'parallax/integration/main:child.txt')).toBe('parent');
  expect(repository.git('show', `parallax/board-${rival}:app.txt`)).toBe('rival');
  expect(repository.snapshot()).toEqual(before);
  expect((await world.api.rebuild()).projections).toContainEqual(
    expect.objectContaining({ name: 'cards', corrected: 0 }),
  );
});

it("fails a workflow's step whose work does not pass, and lets a later step read an earlier one's lane", async () => {
  const step = (name, prompt, execution) => ({ name, type: 'agent', agent: 'coder', wait: true, prompt, execution });
  const steps = [
    step('build', 'RUN: echo built > step.txt; save Step', { verify: ['auto'] }),
    step('read', 'RUN: cat step.txt', { lane: { name: 'build', readOnly: true } }),
    step('spoil', 'RUN: echo broken > x.txt; save X', { verify: ['gate:test'], fixAttempts: 0 }),
  ];
  await world.api.saveWorkflow({ body: { id: 'laned', name: 'Laned', steps } });
  const flows = new Workflows(world.api);
  await flows.like(await flows.start('laned'), {
    status: 'failed',
    attempts: [{ status: 'completed' }, { output: 'built' }, { error: expect.stringContaining('exited with code 1') }],
  });
});

describe('what a lane leaves', () => keepingFlows({ world, repository, add, move, reviewed }));
