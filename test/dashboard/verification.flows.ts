import { readFileSync } from 'node:fs';
import { tableOf, to } from '../board/table.js';
import { GitRepository } from '../support/git-repository.js';
import { locatorsOf } from './locators.js';

const LINE = '<img src=x onerror=alert(1)>';

/** It breaks the gate and boasts, and mends its work only when it is sent back. */
const boasterIn = (repo) => ({
  profile: 'boaster',
  executor: 'command',
  repositories: [repo.config().name],
  command: [
    'sh',
    '-c',
    `if grep -q 'did not pass'; then echo '${LINE}'; else echo broken; fi > app.txt
     echo out > .git/info/exclude; mkdir -p out; echo '${LINE}' > out/report.html
     git -c commit.gpgSign=false commit -qam Work && echo 'All tests pass. See out/report.html'`,
  ],
});

/** It runs the last line of its prompt that begins with `RUN:`, and commits what that changes. */
const scriptedIn = (repo) => ({
  profile: 'scripted',
  executor: 'command',
  repositories: [repo.config().name],
  command: [
    'sh',
    '-c',
    `eval "$(sed -n 's/^RUN: //p' | tail -n 1)"; git add --all; git -c commit.gpgSign=false commit -qm Work; echo Done`,
  ],
});

const HUNDRED_LINES = Array.from({ length: 100 }, (_, line) => `line ${line}\n`).join('');

export function verificationFlows(dashboard) {
  const { add, becomes, edit, get, move } = tableOf(() => dashboard.world.api);
  const { button, closed, dialog, field, region, see } = locatorsOf(dashboard);
  const tile = (hasText) => dashboard.page.getByRole('listitem').filter({ hasText });
  const addScripted = (title, script) =>
    add(title, {
      body: `RUN: ${script}`,
      assignee: { agent: 'scripted' },
      execution: { verify: ['auto'], fixAttempts: 0 },
    });

  let repo;
  beforeAll(async () => {
    repo = new GitRepository();
    await dashboard.world.configure({ agents: [boasterIn(repo), scriptedIn(repo)], repositories: [repo.config()] });
  });
  afterAll(() => repo.remove());

  it('shows a caught lie in the receipt, with the diff, and integrates the lane', async () => {
    const { page } = dashboard;
    const card = await add('Mend the app', { assignee: { agent: 'boaster' }, execution: { verify: ['auto'] } });
    const { lastRunId } = await becomes(card, { verdict: 'verified' });
    await dashboard.visit(`/runs/${lastRunId}`);
    const receipt = region('Receipt');
    await receipt.getByText('Verified', { exact: true }).waitFor();
    await receipt.getByText(/tests pass" is refuted/).waitFor();
    await receipt.getByRole('button', { name: /sh check.sh.*Exit code 0/ }).click();
    await receipt.getByText('all is well').waitFor();
    const lines = (kind) => region('Changes').locator(`[data-kind=${kind}] code`).allTextContents();
    expect([await lines('removed'), await lines('added')]).toEqual([['one'], [LINE]]);
    const [download] = await Promise.all([page.waitForEvent('download'), button('Download out/report.html').click()]);
    expect([download.suggestedFilename(), readFileSync(await download.path(), 'utf8')]).toEqual([
      'report.html',
      `${LINE}\n`,
    ]);
    expect(await dashboard.accessibilityProblems()).toEqual([]);
    await receipt.getByRole('link', { name: 'Fix by boaster' }).click();
    await region('Details').getByRole('link', { name: lastRunId }).waitFor();

    await dashboard.visit(`/kanban/${card.number}`);
    await region('Changes').waitFor();
    await button('Integrate').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Integrate' }).click();
    await page.getByRole('group', { name: 'Merges' }).getByText('Merged').waitFor();
  });

  it('says that a gate already fails on the base', async () => {
    repo.pushFromElsewhere({ 'old.txt': 'broken' });
    onTestFinished(() => void repo.pushFromElsewhere({ 'old.txt': 'mended\n' }));
    const card = await add('Oil the hinge', { assignee: { agent: 'boaster' }, execution: { verify: ['auto'] } });
    const { lastRunId } = await becomes(card, { verdict: 'failed', receipt: { followUps: [] } });
    await dashboard.visit(`/runs/${lastRunId}`);
    await region('Receipt')
      .getByRole('button', { name: /sh check.sh.*Already fails on the base/ })
      .waitFor();
  });

  it('edits one term and keeps the others, and wants a reason for done without evidence', async () => {
    const { page } = dashboard;
    const execution = { verify: ['gates'], contract: { allowedTools: [], maxTurns: 9 }, lane: { push: false } };
    const card = await add('Paint the fence', { execution });
    await dashboard.visit(`/kanban/${card.number}`);
    await button('Edit').click();
    await page.getByLabel('Fix attempts').fill('0');
    await button('Save').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect((await get(card)).execution).toEqual({ ...execution, fixAttempts: 0 });

    await dashboard.visit('/kanban?search=fence');
    await region('To do').getByRole('listitem').filter({ hasText: 'Paint the fence' }).dragTo(region('Done'));
    await page.getByLabel('Reason').fill('I saw it myself');
    await button('Override').click();
    await region('Done').getByRole('listitem').filter({ hasText: 'Done without evidence' }).getByRole('link').click();
    await page.getByText(/called it done without evidence\s*I saw it myself/).waitFor();
  });

  it('asks for a reason when a failed check was removed, keeps all of that reason, and leaves a done card as it was', async () => {
    const { page } = dashboard;
    const card = await addScripted('Break the build', 'echo broken > new.txt');
    const child = await add('Build on it', { parents: [card.number] });
    await becomes(card, { column: 'review', verdict: 'failed' });
    await dashboard.visit(`/kanban/${card.number}`);
    await page.getByRole('heading', { name: 'Break the build' }).waitFor();
    await button('Edit').click();
    await button('Remove auto').click();
    await button('Save').click();
    await closed();
    await button('Done').click();
    await see('Call it done without evidence?');
    expect([(await get(card)).column, (await get(child)).blocked]).toEqual(['review', true]);
    const reason = `${'The gate is known to be wrong here. '.repeat(4)}Ask Mara.`;
    await field('Reason').fill(reason);
    await button('Override').click();
    await becomes(card, { column: 'done', override: { reason } });
    await move(card, 'review');
    await region('History').getByText(reason).waitFor();

    const done = await add('Done long ago', { column: 'done' });
    await edit(done, { execution: { verify: ['auto'] } });
    await dashboard.visit('/kanban?search=long+ago');
    await tile('Done long ago').waitFor();
    expect(await tile('Done long ago').textContent()).not.toContain('evidence');
  });

  it('counts a renamed file once, and voids the evidence of a card that is sent back until a new commit passes', async () => {
    const { page } = dashboard;
    repo.pushFromElsewhere({ 'long.md': HUNDRED_LINES });
    const card = await addScripted('Rename the notes', 'mv long.md notes.md; echo more >> notes.md');
    await becomes(card, { verdict: 'verified' });
    await dashboard.visit(`/kanban/${card.number}`);
    await region('Changes').getByText('long.md → notes.md').waitFor();
    expect(await region('Changes').getByRole('heading').textContent()).toBe('Changes1');
    expect(
      await region('Changes')
        .getByText(/^\+\d+ −\d+$/)
        .allTextContents(),
    ).toEqual(['+1 −0', '+1 −0']);

    await field('Comment').fill('RUN: true');
    await button('Send back').click();
    await becomes(card, { rounds: 2, verdict: 'failed' });
    await region('Comments')
      .getByRole('article')
      .filter({ hasText: 'Nothing new was committed' })
      .getByRole('link')
      .click();
    await button('Retry').click();
    const { lastRunId } = await becomes(card, { rounds: 3, verdict: 'failed' });
    await page.waitForURL(`/runs/${lastRunId}`);

    await dashboard.visit(`/kanban/${card.number}`);
    await field('Comment').fill('RUN: echo again >> notes.md');
    await button('Send back').click();
    await becomes(card, { rounds: 4, verdict: 'verified' });
    await edit(card, { assignee: null });
    await region('History').getByText('gave it to nobody').waitFor();
    await field('Comment').fill('One more thing');
    await button('Send back').click();
    await becomes(card, { column: 'todo', verdict: null });
    await see('Needs evidence');
    await button('Move').click();
    await page.getByRole('menuitem', { name: 'Done' }).click();
    await see('Call it done without evidence?');
    await button('Go back').click();
    await closed();
  });

  it('integrates only the cards that were typed, and shows on each what became of it', async () => {
    const { page } = dashboard;
    const cards = [];
    for (const colour of ['red', 'blue', 'green'])
      cards.push(await addScripted(`Paint it ${colour}`, `echo ${colour} > paint.md`));
    for (const card of cards) await becomes(card, { verdict: 'verified' });
    await dashboard.visit('/kanban?search=Paint+it');
    await tile('Paint it green').waitFor();
    await button('Integrate').click();
    for (const { number, title } of cards.slice(0, 2)) {
      await field('Cards').fill(`#${number}`);
      await field('Cards').press('Enter');
      await button(`Remove #${number} ${title}`).waitFor();
    }
    await field('Name').fill('two words');
    await button('Integrate', dialog()).click();
    await see('“Name” must be a letter or digit and then up to 59 letters, digits, _ and -.');
    await field('Name').fill('paint');
    await button('Integrate', dialog()).click();
    const { integration } = await becomes(cards[1], { integration: { status: 'conflict' } });
    await page.waitForURL(`/runs/${integration.runId}`);

    await dashboard.visit('/kanban?search=Paint+it');
    await tile('Paint it red').getByRole('link', { name: 'Merged' }).waitFor();
    expect((await get(cards[2])).integration).toBeNull();
    await tile('Paint it blue').getByRole('link', { name: 'Conflict' }).click();
    await page.waitForURL(`/runs/${integration.runId}`);
  });

  it('says why auto could not check the work of an agent that has no repository', async () => {
    const { world } = dashboard;
    const agent = world.agent();
    // With a repository to watch, auto would look for a pull request there.
    for (const { id } of (await world.api.listProjects()).projects) await world.api.deleteProject({ path: { id } });
    const card = await add('Think it over', { ...to(agent), execution: { verify: ['auto'] } });
    (await agent.run()).complete('Thought.');
    await dashboard.visit(`/kanban/${card.number}`);
    await see(new RegExp(`Its work is not verified\\s*${agent.profile} worked in no repository`));
  });
}
