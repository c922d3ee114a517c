import { LinearSimulator } from '#simulators';
import { eventually } from '../support/eventually.js';
import { GitRepository } from '../support/git-repository.js';
import { labelled, useWorld } from '../support/world.js';

/** Runs the prompt's `RUN:` lines, or its `FIX:` lines when it is sent back, or its `REVIEW:` lines as a reviewer. */
const SCRIPT = `p=$(cat); save() { git add -A && git commit -qm "$1"; }
case "$p" in Review*) k=REVIEW;; "Your work"*) k=FIX;; *) k=RUN;; esac
eval "$(printf '%s\\n' "$p" | sed -n "s/^$k: //p")"`;

const repository = new GitRepository();
repository.git('push', 'origin', 'main:release');
const NAMES = ['text', 'later', 'links'];
const repositories = [...NAMES, 'release'];
const world = useWorld({
  agents: ['coder', 'critic'].map((profile) => ({
    profile,
    executor: 'command',
    command: ['sh', '-c', SCRIPT],
    repositories,
  })),
  config: {
    repositories: [
      ...NAMES.map((name) => repository.config({ name, github: `acme/${name}`, push: true })),
      repository.config({ name: 'release', github: 'acme/links', base: 'release', push: true }),
    ],
  },
});
afterAll(() => repository.remove());

const coder = { profile: 'coder' };
const shown = ({ body }) => body.replace(/<!-- \/?parallax-section.*?-->\s*/g, '').trim();
const hasEnded = (stage, nth = 1) => stage.runLike({ status: 'completed', verdict: 'verified' }, nth);

it("has the agent's title, the link, the changes, the gates, the reviews and the route's settings", async () => {
  const stage = await world.stage({ id: 'text' });
  world.github.addUser('ann');
  const prompt = [
    'RUN: echo 1 > cart.txt; save Cart; echo "**PARALLAX_TITLE: Add a cart, fixes #1**"; echo "PARALLAX_SUMMARY: First."',
    'FIX: echo 2 > cart.txt; save Two; echo "PARALLAX_SUMMARY: Adds a cart. Closes #7, ask @bob."; echo "PARALLAX_TITLE: Other"',
    'REVIEW: if grep -q 2 cart.txt; then echo "Tidy, says @eve."; echo "PARALLAX_SUMMARY: PASS"; else echo "Off by one. Fixes #8"; echo "PARALLAX_SUMMARY: FAIL"; fi',
  ].join('\n');
  const pullRequest = { draft: true, labels: ['by-agent'], reviewers: ['@ann'] };
  const execution = { verify: ['auto'], reviewer: 'critic', lane: { pullRequest } };
  await stage.route({ agent: coder, match: labelled('go'), prompt, execution });
  // The edit that adds the first review fails once.
  world.github.faults.add({ method: 'PATCH', path: '/pulls/2', status: 502, times: 1 });
  stage.repo.openIssue({ title: 'We need a cart', labels: ['go'] });

  const { id } = await hasEnded(stage);
  const pull = stage.repo.items[1];
  const commit = repository.remoteGit('rev-parse', 'parallax/acme-text-1').slice(0, 10);
  expect(pull).toMatchObject({ title: 'Add a cart, fixes #1', draft: true, labels: ['by-agent'], reviewers: ['ann'] });
  expect(
    shown(pull)
      .replace(/in [\d.]+ s/, 'in 1 s')
      .split('\n\n'),
  ).toEqual([
    'Closes #1.',
    'Adds a cart. `Closes` #7, ask `@bob`.',
    '### What changed',
    '2 commits, 1 file, +1 −0',
    '- `cart.txt` +1 −0',
    `Made by \`coder\` in run \`${id}\`.`,
    `### Gates on \`${commit}\``,
    'Parallax ran these on a clean checkout of that commit.',
    '- ✓ `test`: `sh check.sh` passed, in 1 s',
    '### Review by the agent `critic`',
    `✓ It passed \`${commit}\`.`,
    '> Tidy, says `@eve`.',
    'Its earlier findings, which went back to the agent:',
    '> Off by one. `Fixes` #8',
  ]);
});

it('is brought up to date by later runs on its branch, around what a person wrote', async () => {
  const stage = await world.stage({ id: 'later' });
  const work = (name) => `RUN: echo ${name} > ${name}.txt; save ${name}; echo "PARALLAX_SUMMARY: Adds ${name}."`;
  const route = (name, fields, execution) =>
    stage.route({ name, agent: coder, prompt: work(name), execution, ...fields });
  await route('one', { match: labelled('go') }, { verify: ['auto'], lane: { pullRequest: true } });
  await route('two', { type: 'comment', match: { command: '/two' } }, { verify: ['auto'], lane: { push: true } });
  await route('three', { type: 'comment', match: { command: '/three' } }, { lane: { push: true } });
  const issue = stage.repo.openIssue({ title: 'Count', labels: ['go'] });
  await hasEnded(stage);
  const pull = stage.repo.items[1];
  const edited = `Read this first.\n\n${pull.body.replace('Adds one.', 'Adds one, by hand.')}\n\nAnd this last.`;
  pull.edit({ title: 'Mine', body: edited.replaceAll('\n', '\r\n') });
  const head = () => repository.remoteGit('rev-parse', 'parallax/acme-later-1').slice(0, 10);

  issue.comment('/two');
  await hasEnded(stage, 2);
  expect(shown(pull)).toMatch(
    new RegExp(
      `^Read this first[^]*Adds one, by hand[^]*Update, up to \`${head()}\`\\s+Adds two[^]*Gates on \`${head()}\`[^]*passed[^]*And this last.$`,
    ),
  );

  pull.comment('/three');
  await stage.runLike({ status: 'completed' }, 3);
  expect(shown(pull)).toMatch(
    new RegExp(
      `by hand[^]*Adds two[^]*Adds three[^]*Gates on \`${head()}\`\\s+No gate was run on that commit.\\s+And this last.$`,
    ),
  );
  expect([pull.title, shown(pull).match(/Gates on/g).length]).toEqual(['Mine', 1]);
});

it('closes an issue only where the keyword works', async () => {
  const [stage, other] = [await world.stage({ id: 'links' }), await world.stage()];
  const linear = await LinearSimulator.start();
  onTestFinished(() => linear.close());
  const team = linear.addTeam('ENG');
  const filters = { team: 'ENG', repository: 'acme/links' };
  const access = { apiUrl: linear.url, token: linear.maintainer.token, pollSeconds: 3600 };
  const prompt = 'RUN: echo x > x.txt; save X; echo "PARALLAX_SUMMARY: Fixes {{ticket.ref}}"';
  const executionIn = (repository) => ({ verify: ['auto'], lane: { repository, pullRequest: true } });
  const textOf = (title) =>
    eventually(() => shown(stage.repo.openPulls.find((pull) => pull.title === title)).split('\n\n', 2));

  await stage.route({ agent: coder, match: labelled('go'), prompt, execution: executionIn('release') });
  stage.repo.openIssue({ title: 'Into another branch', labels: ['go'] });
  expect(await textOf('Into another branch')).toEqual(['For #1.', '`Fixes` acme/links#1']);

  await other.route({ agent: coder, match: labelled('go'), prompt, execution: executionIn('links') });
  other.repo.openIssue({ title: 'From another repository', labels: ['go'] });
  expect((await textOf('From another repository'))[0]).toBe(`Closes ${other.repo.fullName}#1.`);

  const trigger = { type: 'ticket', projectId: 'eng' };
  await stage.route({ agent: coder, trigger, match: labelled('go'), prompt, execution: executionIn('links') });
  team.openIssue({ title: 'From Linear', labels: ['go'] });
  await world.api.saveProject({ body: { id: 'eng', provider: 'linear', filters, ...access } });
  expect(await textOf('From Linear')).toEqual([
    expect.stringMatching(/^For \[`ENG-1`\]\(<http.*>\)\.$/),
    '`Fixes` ENG-1',
  ]);

  const card = ['card', 'add', 'From a card', '--body', prompt, '--agent', 'coder', '--repository', 'links'];
  expect(await world.product.cli(...card, '--pr-label', 'carded')).toMatchObject({ code: 0 });
  expect((await textOf('From a card'))[0]).toMatch(/^For \[?`board#1`/);
  await eventually(async () => {
    expect((await world.api.listRuns()).runs.filter(({ status }) => status !== 'completed')).toEqual([]);
  });
  expect(stage.repo.items.at(-1).labels).toEqual(['carded']);
});

it('names the setting that is wrong', async () => {
  const problemsOf = async (pullRequest) =>
    (await world.product.http('POST', '/v1/cards', { body: { title: 'Bad', execution: { lane: { pullRequest } } } }))
      .body.details;
  expect(await problemsOf({ labels: ['parallax:done'] })).toMatchObject([
    { path: 'execution.lane.pullRequest.labels[0]' },
  ]);
  expect(await problemsOf('yes')).toMatchObject([{ message: expect.stringContaining('draft, labels or reviewers') }]);
});
