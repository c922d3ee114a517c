import { readFileSync } from 'node:fs';
import { tableOf } from '../board/table.js';
import { GitRepository } from '../support/git-repository.js';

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

export function verificationFlows(dashboard) {
  const { add, becomes, get } = tableOf(() => dashboard.world.api);
  const button = (name) => dashboard.page.getByRole('button', { name, exact: true });
  const region = (name) => dashboard.page.getByRole('region', { name, exact: true });

  let repo;
  beforeAll(async () => {
    repo = new GitRepository();
    await dashboard.world.configure({ agents: [boasterIn(repo)], repositories: [repo.config()] });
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
}
