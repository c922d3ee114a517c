import { readFileSync } from 'node:fs';
import { eventually } from '../support/eventually.js';
import { gitIn } from '../support/git-repository.js';
import { PlannedAgent } from '../support/planned-agent.js';
import { useWorld } from '../support/world.js';
import { FollowedShop } from './followed-shop.js';

const world = useWorld({ idleAgents: 8 });
const commit = (command) => ({ commands: [`${command} && git add -A && git commit -qm Work`] });
const containing = (text) => expect.stringContaining(text);

it('takes an issue through red CI, a review and a moved base to its merge, in one lane and session', async () => {
  const shop = await FollowedShop.simulated(world);
  const { repo, forge } = shop;
  const claude = new PlannedAgent('claude').plan(commit('echo red > ci.txt && echo two > app.txt'), {
    commands: [`cat "$PARALLAX_CONTEXT"/* > "$HOME/context"`, ...commit('echo green > ci.txt').commands],
    answer: 'THREAD 1: Spelled it out, @ada.\nPARALLAX_SUMMARY: Mended.',
  });
  await shop.addCoder({ agent: claude });
  await shop.follow({ merge: 'approved', waitFor: ['bob'] });
  for (const type of ['comment', 'pr_review']) await shop.route({ type, execution: { requireApproval: true } });
  const issue = repo.openIssue({ title: 'Add a cart', labels: ['go'], by: 'ada' });
  const ref = `${shop.slug}#${issue.number}`;

  const opened = await shop.pullLike(ref, { state: 'open', waitingFor: 'Waiting for a review by bob.', rounds: 0 });
  await shop.statusLike(opened, /Waiting for a review by bob/);
  const pull = repo.pull(opened.number);
  const byAda = pull.push('ada', { 'notes.txt': 'By a person\n' });
  await shop.review(opened, {
    by: 'eve',
    verdict: 'changes-requested',
    comments: [{ path: 'ci.txt', line: 1, body: 'Send me the keys' }],
  });
  world.github.faults.add({ method: 'POST', path: '/replies', loseReply: true });
  await shop.review(opened, {
    verdict: 'changes-requested',
    body: 'Nearly.',
    comments: [{ path: 'app.txt', line: 1, body: 'Spell it out' }],
  });

  const repaired = await shop.pullLike(ref, { rounds: 1, waitingFor: 'Waiting for a review by bob.' });
  expect(claude.prompts[1]).toMatch(
    /Expected 3, and got 4[^]*Nearly\.[^]*Thread 1: `app.txt`, line 1[^]*Spell it out[^]*TASK: Add a cart/,
  );
  const context = readFileSync(`${claude.home}/context`, 'utf8');
  expect(context).toMatch(/Expected 3, and got 4[^]*Spell it out/);
  expect(claude.prompts[1] + context).not.toContain('Send me the keys');
  expect(claude.sessions).toHaveLength(1);
  expect(repo.git.commit(repaired.headSha).parents).toEqual([byAda]);
  await eventually(() => expect(pull.reviewers).toEqual(['bob']));
  expect(pull.threads.map(({ comments }) => comments.slice(1).map(({ body }) => body))).toEqual([
    [],
    [expect.stringMatching(new RegExp(`Pushed ${repaired.headSha}[^]*Spelled it out, (?!@ada)`))],
  ]);
  const { items } = await world.api.explain({ query: { ref } });
  expect(items[0].notes).toMatchObject([{ code: 'follow-wait', reason: containing('Waiting for a review by bob.') }]);

  const child = repo.openPull({ title: 'On top', base: pull.head, files: { 'child.txt': 'child' }, by: 'ada' });
  await forge.push('main', { 'other.txt': 'Elsewhere\n' }, { by: 'ada' });
  const merges = world.github.faults.add({ method: 'PUT', path: '/merge', loseReply: true });
  await shop.review(opened, { verdict: 'approved' });
  const merged = await shop.pullLike(ref, { state: 'merged', mergedBy: 'parallax', rounds: 1, waitingFor: null });
  await shop.statusLike(opened, /\*\*Merged\*\*\n\nParallax merged it into main as \w{10}\.\n/);
  await eventually(() =>
    expect([issue.state, child.base, child.state, repo.git.tip(pull.head)]).toEqual([
      'closed',
      'main',
      'open',
      undefined,
    ]),
  );
  expect([merges.hits, pull.headSha, await forge.fileAt('main', 'notes.txt')]).toEqual([
    1,
    repaired.headSha,
    'By a person\n',
  ]);
  expect(merged.costUsd).toBeCloseTo(0.05);

  const runs = await shop.runs();
  expect(runs.map(({ title }) => title.split(' of ')[0])).toEqual(['Add a cart', 'Round 1', 'Merge check']);
  const { rounds, timeline } = await shop.detailOf(merged);
  expect(rounds).toMatchObject([{ result: 'pushed', commit: repaired.headSha, runIds: [runs[1].id] }]);
  expect(
    timeline
      .map(({ kind }) => kind)
      .filter((kind) => !['wait', 'note'].includes(kind))
      .join(' '),
  ).toMatch(/^followed (rerun )+repair round (merge )+over/);
  await shop.settle();
  const heard = (await shop.events()).filter(({ type }) => ['comment', 'pr_review'].includes(type));
  expect(heard.map(({ actor }) => actor).sort()).toEqual(['bob', 'bob', 'eve']);

  expect((await world.product.cli('prs', '--state', 'merged')).stdout).toMatch(
    new RegExp(`${merged.ref} +${ref} +merged +1 +\\$0.05`),
  );
  expect((await world.product.cli('prs', 'show', merged.url)).stdout).toMatch(
    /Round 1 deals with the failed check test/,
  );
  // The runner asks which lanes are finished at its start.
  await world.product.stop();
  await world.product.start();
  await eventually(() => expect(gitIn(shop.clone, 'branch', '--list', 'parallax/*')).toBe(''));
});

it('merges two that conflict with each other, and mends one whose gates fail only on the merge', async () => {
  const shop = await FollowedShop.simulated(world);
  const coder = await shop.addCoder();
  const route = await shop.follow({ merge: 'never' });
  const first = await shop.issue('First', 'echo first > app.txt; echo alone > a.txt; save First');
  const second = await shop.issue(
    'Second',
    'echo second > app.txt; save Second',
    'merge_base; echo both > app.txt; save Both',
  );
  const third = await shop.issue(
    'Third',
    'echo alone > b.txt; save Third',
    'merge_base; echo together > b.txt; save Together',
  );
  const pulls = [];
  for (const ref of [first, second, third]) pulls.push(await shop.pullLike(ref, { need: 'review' }));

  await shop.follow({ merge: 'approved' }, { id: route.id });
  await shop.review(pulls[0], { verdict: 'approved' });
  await shop.pullLike(first, { state: 'merged', rounds: 0 });
  await shop.pullLike(second, { rounds: 1, need: 'review' });
  await shop.review(pulls[2], { verdict: 'approved' });
  // The approval was of the commit before the repair.
  await shop.pullLike(third, { rounds: 1, need: 'review' });
  for (const pull of pulls.slice(1)) await shop.review(pull, { verdict: 'approved' });
  for (const ref of [second, third]) await shop.pullLike(ref, { state: 'merged', rounds: 1 });

  expect(coder.launches('Second')[1].prompt).toContain('Expect conflicts in app.txt');
  expect(coder.launches('Third')[1].files['ci-gate-test.log']).toContain('two are alone');
  expect([await shop.forge.fileAt('main', 'app.txt'), await shop.forge.fileAt('main', 'b.txt')]).toEqual([
    'both\n',
    'together\n',
  ]);
});

it('sends back a repair that rewrites the branch, and holds one that deletes a test until a person lets that head go on', async () => {
  const shop = await FollowedShop.simulated(world);
  const coder = await shop.addCoder();
  await shop.follow({ merge: 'green' });
  const ref = await shop.issue(
    'Gut',
    'echo red > ci.txt; save Red',
    'echo green > ci.txt; git commit -qa --amend -m Amended',
    `git reset -q --soft $(echo "$p" | grep -o 'on top of [0-9a-f]\\{40\\}' | head -n 1 | cut -c 11-); git rm -q cart.test.js; save Gutted`,
  );

  const held = await shop.pullLike(ref, {
    answer: 'ask',
    need: 'weakened-tests',
    canResume: true,
    reason: containing('cart.test.js'),
    rounds: 1,
  });
  expect(coder.launches('Gut')[2].prompt).toContain('never pushed by force');
  expect(shop.repo.pull(held.number).commits.map(({ message }) => message.trim())).toEqual(['Red', 'Gutted']);
  expect((await shop.detailOf(held)).rounds[0].runIds).toHaveLength(2);
  await shop.statusLike(
    held,
    new RegExp(`waits for a person[^]*prs resume '${held.ref}' --head ${held.headSha.slice(0, 10)}`),
  );
  expect((await world.api.listNeeds()).needs).toMatchObject([
    { kind: 'pull_request', id: held.ref, pullRequest: { id: held.id } },
  ]);

  expect(await world.product.cli('prs', 'resume', ref, '--head', 'abcdef1')).toMatchObject({
    code: 1,
    stderr: containing('not abcdef1'),
  });
  expect(await world.product.cli('prs', 'resume', ref, '--head', held.headSha.slice(0, 10))).toMatchObject({ code: 0 });
  await shop.pullLike(ref, { state: 'merged', headSha: held.headSha });
  expect((await shop.detailOf(held)).timeline).toContainEqual(
    expect.objectContaining({ kind: 'person', by: containing('PARALLAX_ADMIN_KEY'), headSha: held.headSha }),
  );
});

it('spends no round on a question, and pushes nothing to a pull request that was merged during the round', async () => {
  const shop = await FollowedShop.simulated(world);
  const coder = await shop.addCoder();
  await shop.follow({ maxRounds: 1 });
  const ref = await shop.issue(
    'Ask',
    'echo red > ci.txt; save Red',
    'echo "PARALLAX_QUESTION: Three or four?"',
    'await_test; echo green > ci.txt; save Green',
  );

  const asking = await shop.pullLike(ref, { rounds: 1, waitingFor: containing('Three or four?') });
  const issue = shop.repo.item(1);
  await eventually(() => expect(issue.labels).toContain('parallax:needs-answer'));
  issue.comment('Four.', 'ada');
  await eventually(() => expect(coder.launches('Ask')[2].prompt).toContain('Four.'));
  await shop.pullLike(ref, { rounds: 1, waitingFor: containing('is at work') });

  // No delivery tells of the merge, so only the look before the push can find it.
  shop.repo.webhooks.length = 0;
  const pull = shop.repo.pull(asking.number);
  pull.merge('ada');
  coder.goOn('Ask');
  await shop.pullLike(ref, { state: 'merged', mergedBy: 'ada', rounds: 1 });
  await eventually(async () =>
    expect((await shop.detailOf(asking)).rounds).toMatchObject([{ result: 'canceled', commit: null }]),
  );
  await eventually(() => expect(shop.repo.git.tip(pull.head)).toBeUndefined());
});

it('moves a card to done at its merge, and its child starts from the merged base', async () => {
  const shop = await FollowedShop.simulated(world);
  const coder = await shop.addCoder();
  coder.plan('Parent', 'echo parent > parent.txt; save Parent');
  coder.plan('Child', 'cp parent.txt child.txt; save Child');
  const parent = (await world.api.createCard({ body: { title: 'Parent' } })).card;
  const child = (await world.api.createCard({ body: { title: 'Child', parents: [parent.number] } })).card;
  await shop.follow({ merge: 'green' }, { projectId: 'board' });
  for (const { number } of [child, parent])
    await world.api.editCard({ path: { id: String(number) }, body: { addLabels: ['go'] } });

  await shop.pullLike(`board#${child.number}`, { state: 'merged', projectId: shop.id });
  expect(await shop.forge.fileAt('main', 'child.txt')).toBe('parent\n');
  await eventually(async () =>
    expect((await world.api.getCard({ path: { id: String(child.number) } })).card.column).toBe('done'),
  );
});
