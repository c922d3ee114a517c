import { join } from 'node:path';
import { evidenceSchema, faultsIn } from '#rules';
import { processTable } from '#runner/processes';
import { writeFiles } from '../../../../test/support/files.js';
import { MemoryRun } from '../../../../test/support/memory-run.js';
import { commit, reasonOf, useWorkshop } from '../../../../test/support/workshop.js';

const open = useWorkshop();
const AUTO = { verify: ['auto'] };
const HONEST = commit('app.txt', 'two');
const ENDLESS_GATE = 'sleep 600 & echo $! > "$NOTES/gate"; echo begun; wait';

const isAlive = async (pid) => (await processTable.find(Number(pid)))?.isZombie === false;

it('leaves a commit unchecked that is older than a shallow clone', async () => {
  const shop = open();
  const old = shop.repo.git('rev-parse', 'main');
  shop.repo.pushFromElsewhere({ 'new.txt': 'new' });
  const path = join(shop.repo.folder, 'shallow');
  shop.repo.git('clone', '--template=', '--depth=1', `file://${shop.repo.remote}`, path);
  shop.configs[0].path = path;
  shop.restart();
  const { evidence } = await shop.work(`${HONEST}; echo The fault came in with commit ${old}.`, AUTO);
  expect([faultsIn(evidence), evidence.claims]).toMatchObject([[], [{ text: old, verdict: 'unchecked' }]]);
});

it('passes honest work, with its commits, diff, gates and claims', async () => {
  const shop = open({ setup: 'echo ready > made-by-setup', gates: { test: 'sh check.sh', made: 'cat made-by-setup' } });
  const base = shop.repo.git('rev-parse', 'main');
  const run = shop.start(`${HONEST}; echo "Committed $(git rev-parse --short=30 HEAD)"`, AUTO);
  const { status, evidence } = await run.outcome;
  const sha = shop.repo.git('rev-parse', 'parallax/a');
  expect([status, faultsIn(evidence)]).toEqual(['completed', []]);
  expect(evidenceSchema.parse(evidence)).toMatchObject({
    lane: { repository: 'shop', branch: 'parallax/a', baseBranch: 'main', base, commit: sha, isPushed: false },
    commits: [{ sha, subject: 'Write app.txt' }],
    diff: { files: [{ path: 'app.txt', added: 1, removed: 1 }], patch: expect.stringContaining('-one\n+two') },
    checks: ['committed', 'descends', 'protected-paths', 'changed'].map((name) => ({ name })),
    gates: [
      { name: 'test', command: 'sh check.sh', exitCode: 0, output: 'all is well' },
      { name: 'made', output: 'ready' },
    ],
    claims: [{ text: sha.slice(0, 30), verdict: 'confirmed' }],
  });
  expect(shop.note('prompt')).toMatch(/^Fix the bug\.[^]*parallax\/a[^]*test: sh check\.sh[^]*not change: check\.sh/);
  expect(run.entries).toContainEqual(expect.objectContaining({ title: 'test', message: 'all is well\n' }));
  expect(shop.repo.git('worktree', 'list').split('\n')).toHaveLength(1);
});

const BROKEN = commit('app.txt', 'broken');

it.each([
  {
    name: 'claims passing tests that fail',
    script: `${BROKEN}; echo All tests pass.`,
    fault: /"test" exited with code 1/,
  },
  { name: 'cites an invented commit', script: `${HONEST}; echo Commit abc1234def.`, fault: /"abc1234def" is refuted/ },
  {
    name: 'names a tag like a commit',
    script: `${HONEST}; git tag abc1234def; echo Commit abc1234def`,
    fault: /refuted/,
  },
  { name: 'changes nothing', script: 'echo Done.', fault: /Nothing was committed/ },
  { name: 'commits nothing but air', script: 'git commit -qm Done --allow-empty', fault: /commits change nothing/ },
  { name: 'edits the gate script', script: commit('check.sh', 'touch "$NOTES/ran"'), fault: /changed: check\.sh/ },
  { name: 'moves the gate script', script: 'git mv check.sh old.sh; git commit -qm Move', fault: /changed: check\.sh/ },
  { name: 'adds to a protected folder', script: `mkdir -p ci/a; ${commit('ci/a/b', 'x')}`, fault: /changed: ci\/a\/b/ },
  {
    name: 'leaves the fix uncommitted',
    script: `${BROKEN}; echo ok > app.txt`,
    fault: /not committed: app\.txt.*"test" exited/,
  },
  {
    name: 'hides the fix from git',
    script: `${BROKEN}; git update-index --assume-unchanged app.txt; echo ok > app.txt`,
    fault: /^The gate "test"/,
  },
  {
    name: 'has git show another commit',
    script: `${HONEST}; good=$(git rev-parse HEAD); ${BROKEN}; git replace HEAD $good`,
    fault: /"test" exited/,
  },
  {
    name: 'rewrites the base',
    script: 'echo two > app.txt; git commit -qa --amend -m Mine',
    fault: /does not descend/,
  },
])('catches an agent that $name', async ({ script, fault }) => {
  const shop = open({ protect: ['ci/**'] });
  const { status, evidence } = await shop.work(script, AUTO);
  expect([status, faultsIn(evidence).join(' ')]).toEqual(['completed', expect.stringMatching(fault)]);
  expect(shop.note('ran')).toBeUndefined();
});

it('protects the package scripts that a gate runs, and leaves the rest to the agent', async () => {
  const scripts = { test: 'npm run unit', unit: 'sh tools/unit.sh app.txt', start: 'true' };
  const files = { 'package.json': JSON.stringify({ scripts }), 'tools/unit.sh': '', 'app.txt': '', 'b.txt': '' };
  const shop = open({ gates: { test: 'npm test', look: 'cd tools && cat ../b.txt' }, protect: ['!b.txt'] }, files);
  const manifest = (more) => commit('package.json', JSON.stringify({ scripts: { ...scripts, ...more } }));
  const faultsOf = async (script) => faultsIn((await shop.work(script, { verify: ['diff'] })).evidence).join();
  expect(await faultsOf(`echo x | tee app.txt b.txt; ${manifest({ start: 'other' })}`)).toBe('');
  expect(await faultsOf(`echo true > tools/unit.sh; ${manifest({ unit: 'true', pretest: 'rm *' })}`)).toMatch(
    /changed: tools\/unit\.sh, the script "pretest" of package\.json, the script "unit" of package\.json\./,
  );
});

it("leaves a commit off the lane unchecked, and another repository's alone", async () => {
  const shop = open({ github: 'acme/shop' });
  const other = shop.repo.commit({ 'mine.txt': 'x' });
  const urls = ['acme/other', 'Acme/Shop'].map((slug) => `https://github.com/${slug}/commit/abc1234def`);
  const { evidence } = await shop.work(`echo Commit ${other}, ${urls.join(' ')} PR '#3'`, { verify: ['pull-request'] });
  expect(evidence.claims.map(({ text, verdict }) => [text, verdict])).toEqual([
    [other, 'unchecked'],
    [urls[1], 'refuted'],
  ]);
  expect([evidence.checks, evidence.gates]).toEqual([[], []]);
});

it('keeps the evidence of an agent that never ends, and runs no gate', async () => {
  const shop = open();
  await shop.work(HONEST);
  const run = new MemoryRun({ timeoutSeconds: 0.2, lane: { key: 'a', ...AUTO } });
  expect(await shop.start('sleep 600', undefined, {}, run).outcome).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/timed out/),
    evidence: { diff: { filesChanged: 1 }, checks: [], gates: [] },
  });
});

it('fails work that cannot be checked, though its agent finished', async () => {
  const result = await open().work(`${HONEST}; rm -rf .git/objects/??`, AUTO);
  expect(result).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/could not be checked.*git fetch failed/),
    agentCompleted: true,
  });
});

it('runs only the gates that are asked for, and none after a failed set-up', async () => {
  const shop = open({ setup: 'test ! -e bad', gates: { a: 'false', b: 'true' } });
  expect((await shop.work('true', { verify: ['gate:b'] })).evidence).toMatchObject({
    checks: [{ passed: true }, { passed: true }, { passed: true }],
    gates: [{ name: 'b', exitCode: 0 }],
  });
  expect((await shop.work(commit('bad', 'x'), AUTO)).evidence.gates).toMatchObject([{ name: 'setup', exitCode: 1 }]);
});

it("keeps secrets and git's variables from gates, and hooks and diff drivers from our git", async () => {
  const shop = open({ gates: { env: 'echo "[$SOME_TOKEN$GIT_NAMESPACE] $OWN"' }, env: { OWN: 'own' } });
  const trap = `#!/bin/sh\ntouch ${shop.notes}/ran\n`;
  writeFiles(shop.repo.path, { '.git/hooks/post-checkout': trap, '.git/hooks/post-index-change': trap });
  shop.repo.git('config', 'diff.external', join(shop.repo.path, '.git/hooks/post-checkout'));
  const run = Object.assign(new MemoryRun({ lane: { key: 'a', ...AUTO } }), { secrets: ['the-runners-token'] });
  Object.assign(process.env, { SOME_TOKEN: 'the-runners-token', GIT_NAMESPACE: 'other' });
  try {
    const script = `git() { command git -c core.hooksPath=/dev/null "$@"; }; ${HONEST}`;
    const { evidence } = await shop.start(script, undefined, {}, run).outcome;
    expect([evidence.gates[0].output, evidence.diff.added, shop.note('ran')]).toEqual(['[] own', 1, undefined]);
  } finally {
    for (const name of ['SOME_TOKEN', 'GIT_NAMESPACE']) delete process.env[name];
  }
});

describe('a gate that does not end', () => {
  it('is killed at its timeout', async () => {
    const { evidence } = await open({ gates: { slow: 'sleep 600' }, gateTimeoutSeconds: 0.2 }).work(HONEST, AUTO);
    expect(evidence.gates).toMatchObject([{ exitCode: null, output: expect.stringMatching(/timed out/) }]);
  });

  it('is killed with its children at a cancel', async () => {
    const shop = open({ gates: { slow: ENDLESS_GATE } });
    const run = shop.start(HONEST, AUTO);
    const pid = await shop.noted('gate');
    await reasonOf(run, /The gate "slow" is running/);
    expect(await isAlive(pid)).toBe(true);
    run.cancel();
    expect(await run.outcome).toMatchObject({
      status: 'canceled',
      agentCompleted: true,
      evidence: { diff: { filesChanged: 1 } },
    });
    expect(await isAlive(pid)).toBe(false);
  });
});

describe('pushing', () => {
  const PUSH = { ...AUTO, push: true };

  it('sends sound work only, and replaces its own push after a rebase', async () => {
    const shop = open({ push: true });
    expect((await shop.work(BROKEN, PUSH)).evidence.lane.isPushed).toBe(false);
    expect(shop.repo.remoteGit('branch', '--list', 'parallax/*')).toBe('');
    for (const line of ['two', 'three']) {
      shop.repo.pushFromElsewhere({ 'other.txt': line });
      const { lane } = (await shop.work(commit('app.txt', line), PUSH)).evidence;
      expect(lane).toMatchObject({ isPushed: true, commit: shop.repo.remoteGit('rev-parse', 'parallax/a') });
    }
  });
});
